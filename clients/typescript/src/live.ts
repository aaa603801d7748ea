import { EventSourceParserStream } from "eventsource-parser/stream";
import { ConnectionError, MillraceError } from "./errors.js";
import type { Prepared } from "./request.js";
import { delayAfter, isOutage, isOverload, sleep } from "./retry.js";
import type { ErrorEvent } from "./schema.js";
import { overConnection, type Transport } from "./transport.js";

/** The server sends a checkpoint after ten quiet seconds, so a connection that is silent for this long is dead. */
const longestSilence = 30_000;

export interface LiveOptions {
  /** Called with each failure after which the reader will connect again. */
  onRetry?: ((error: unknown) => void) | undefined;
}

/** Reads a route's events across connections, each of which resumes after the last event of the one before. */
export class LiveReader<Event extends { type: string }> {
  readonly #transport: Transport;
  readonly #request: Prepared;
  #cursor: string | undefined;
  #failures = 0;

  constructor(transport: Transport, request: Prepared) {
    this.#transport = transport;
    this.#request = request;
  }

  /** Gives the events. If the reader does not follow, they end with the first reply that is complete. */
  async *read(follow: boolean, { onRetry }: LiveOptions): AsyncGenerator<Event, void> {
    for (;;) {
      let failure: unknown;
      try {
        yield* this.#connect();
        if (!follow) {
          return;
        }
        failure = new ConnectionError("The server ended the stream.");
      } catch (error) {
        if (!isOutage(error) && !isOverload(error)) {
          throw error;
        }
        failure = error;
      }
      onRetry?.(failure);
      await sleep(delayAfter(failure, this.#failures++), this.#request.signal);
    }
  }

  async *#connect(): AsyncGenerator<Event, void> {
    const given = this.#request.signal;
    const connection = new AbortController();
    const close = () => connection.abort();
    // Only the time spent waiting for the server counts, and not the time that the caller takes over an event.
    const unlessSilent = <T>(step: Promise<T>) => {
      const timer = setTimeout(close, longestSilence);
      return step.finally(() => clearTimeout(timer));
    };
    given?.throwIfAborted();
    given?.addEventListener("abort", close);
    try {
      const response = await unlessSilent(this.#open(connection.signal));
      this.#cursor ??= response.headers.get("Millrace-Cursor") ?? undefined;
      const text = response.body?.pipeThrough(new TextDecoderStream());
      const messages = text?.pipeThrough(new EventSourceParserStream()).getReader();
      while (messages) {
        const { done, value } = await unlessSilent(overConnection(messages.read(), given));
        if (done) {
          return;
        }
        const event: Event | ErrorEvent = JSON.parse(value.data);
        this.#failures = 0;
        this.#cursor = value.id ?? this.#cursor;
        if (isError(event)) {
          throw this.#errorOf(event);
        }
        yield event;
      }
    } finally {
      given?.removeEventListener("abort", close);
      close();
    }
  }

  async #open(signal: AbortSignal): Promise<Response> {
    const headers: Record<string, string> = { Accept: "text/event-stream" };
    if (this.#cursor) {
      headers["Last-Event-ID"] = this.#cursor;
    }
    try {
      return await this.#transport.once({ ...this.#request, headers, signal });
    } catch (error) {
      this.#request.signal?.throwIfAborted();
      throw signal.aborted ? new ConnectionError(error) : error;
    }
  }

  #errorOf({ code, detail }: ErrorEvent): Error {
    const error = new MillraceError({ status: 200, code, detail });
    return this.#transport.canRenew(error) ? new ConnectionError(error) : error;
  }
}

function isError(event: { type: string }): event is ErrorEvent {
  return event.type === "error";
}
