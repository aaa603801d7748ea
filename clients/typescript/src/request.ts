import type { Method, RawBody } from "./routes.js";

/** A request that is ready to send, as often as need be. */
export interface Prepared {
  method: string;
  /** The path and the query. */
  target: string;
  body?: RawBody | undefined;
  headers?: Record<string, string>;
  signal?: AbortSignal | undefined;
  /** Sending it twice does no more than sending it once. */
  repeatable: boolean;
}

/** Fills a path's parameters in from the options, and puts the others in the query. */
export function prepare(method: Method, path: string, options: object = {}): Prepared {
  const { body, signal, ...named } = options as { body?: unknown; signal?: AbortSignal };
  const parameters = new Map<string, unknown>(Object.entries(named));
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const segment = segmentOf(name, parameters.get(name));
    parameters.delete(name);
    return segment;
  });
  const query = new URLSearchParams();
  for (const [name, given] of parameters) {
    for (const value of [given].flat()) {
      if (value !== undefined) {
        query.append(name, String(value));
      }
    }
  }
  return {
    method: method.toUpperCase(),
    target: query.size > 0 ? `${filled}?${query}` : filled,
    body: body === undefined || isRaw(body) ? body : JSON.stringify(body),
    signal,
    repeatable: method !== "post" && method !== "patch",
  };
}

function segmentOf(name: string, value: unknown): string {
  const text = String(value ?? "");
  // fetch resolves dots however they are escaped, and the request would go to another route.
  if (["", ".", ".."].includes(text)) {
    throw new TypeError(`The path's ${name} cannot be "${text}".`);
  }
  return encodeURIComponent(text);
}

function isRaw(body: unknown): body is RawBody {
  return typeof body === "string" || body instanceof Blob || body instanceof URLSearchParams;
}
