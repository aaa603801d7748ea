import { ConnectionError, errorOf, MillraceError } from "./errors.js";
import type { Prepared } from "./request.js";
import { delayAfter, isOutage, isOverload, sleep } from "./retry.js";

export interface Settings {
  /** Where the server is, such as `http://127.0.0.1:8750`. */
  url: string;
  /** An API key. It belongs on your server, and never in a page or an app. */
  key?: string | undefined;
  /** A user token, or a function that gets one from your server. That is called again when its token has expired. */
  token?: string | (() => Promise<string>) | undefined;
  /** The most seconds that a request may spend waiting to be tried again. The default is 60, and 0 never retries. */
  retrySeconds?: number;
  /** Used in place of the global `fetch`. */
  fetch?: typeof fetch;
}

/** Sends requests with the client's credentials. */
export class Transport {
  readonly #settings: Settings;
  /** Requests that start together share one token. */
  #token: Promise<string> | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Sends a request and reads its reply. It tries both again after a failure that may pass, where that is safe. */
  async retrying<T>(request: Prepared, read: (response: Response) => Promise<T>): Promise<T> {
    let budget = (this.#settings.retrySeconds ?? 60) * 1000;
    for (let failures = 0; ; failures++) {
      try {
        const response = await this.once(request);
        return await overConnection(read(response), request.signal);
      } catch (error) {
        const delay = delayAfter(error, failures);
        const mayRetry = isOverload(error) || (isOutage(error) && request.repeatable);
        if (!mayRetry || delay > budget) {
          throw error;
        }
        budget -= delay;
        await sleep(delay, request.signal);
      }
    }
  }

  /** Sends a request, and only repeats it if it had an expired token that can be renewed. */
  async once(request: Prepared): Promise<Response> {
    const credential = this.#credential();
    try {
      return await this.#send(request, await credential);
    } catch (error) {
      if (!this.canRenew(error)) {
        throw error;
      }
      if (this.#token === credential) {
        this.#token = undefined;
      }
      return this.#send(request, await this.#credential());
    }
  }

  get hasToken(): boolean {
    return this.#settings.token !== undefined;
  }

  canRenew(error: unknown): boolean {
    const hasExpired = error instanceof MillraceError && error.code === "token_expired";
    return hasExpired && typeof this.#settings.token === "function";
  }

  #credential(): Promise<string> | string | undefined {
    const { key, token } = this.#settings;
    if (typeof token !== "function") {
      return token ?? key;
    }
    this.#token ??= token().catch((error: unknown) => {
      this.#token = undefined;
      throw error instanceof TypeError ? new ConnectionError(error) : error; // fetch fails with a TypeError
    });
    return this.#token;
  }

  async #send({ method, target, body, headers, signal }: Prepared, credential: string | undefined): Promise<Response> {
    const send = this.#settings.fetch ?? fetch;
    const all = new Headers(headers);
    if (credential) {
      all.set("Authorization", `Bearer ${credential}`);
    }
    const response = await overConnection(
      send(this.#settings.url + target, { method, body, headers: all, signal }),
      signal,
    );
    if (!response.ok) {
      throw await overConnection(errorOf(response), signal);
    }
    return response;
  }
}

/** Waits for a step on the network, and tells its failure from the caller's cancelling it. */
export async function overConnection<T>(step: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  try {
    return await step;
  } catch (error) {
    signal?.throwIfAborted();
    throw new ConnectionError(error);
  }
}
