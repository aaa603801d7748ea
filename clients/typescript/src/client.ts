import { type LiveOptions, LiveReader } from "./live.js";
import { batchesOf, randomId, withId } from "./posts.js";
import { type Prepared, prepare } from "./request.js";
import type {
  EventOf,
  ItemOf,
  ItemsPath,
  Last,
  LivePath,
  Method,
  Options,
  PagedPath,
  Path,
  ReadOptions,
  Reply,
} from "./routes.js";
import type { LineError, NewPost, Result } from "./schema.js";
import { type Settings, Transport } from "./transport.js";

/** Paging goes back in time from `cursor`. To hear of what is new, use {@link Millrace.events}. */
type PageOptions<P extends PagedPath> = Omit<ReadOptions<P>, "after">;

/** The most rejected posts, and the most warnings, that an ingest reports. */
const mostReported = 1_000;

/** A client of one server. Routes are named by their paths, as `/openapi.json` and the manual write them. */
export class Millrace {
  /** The server's URL, without a slash at its end. */
  readonly url: string;
  readonly #transport: Transport;

  constructor(settings: Settings) {
    this.url = new URL(settings.url).href.replace(/\/+$/, "");
    this.#transport = new Transport({ ...settings, url: this.url });
  }

  get<P extends Path<"get">>(path: P, ...[options]: Last<ReadOptions<P>>): Promise<Reply<"get", P>> {
    return this.#call(prepare("get", path, options));
  }

  post<P extends Path<"post">>(path: P, ...[options]: Last<Options<"post", P>>): Promise<Reply<"post", P>> {
    const request = prepare("post", path, options);
    return this.#call(path === "/v1/posts" ? this.#madeRepeatable(request, options) : request);
  }

  put<P extends Path<"put">>(path: P, ...[options]: Last<Options<"put", P>>): Promise<Reply<"put", P>> {
    return this.#call(prepare("put", path, options));
  }

  patch<P extends Path<"patch">>(path: P, ...[options]: Last<Options<"patch", P>>): Promise<Reply<"patch", P>> {
    return this.#call(prepare("patch", path, options));
  }

  delete<P extends Path<"delete">>(path: P, ...[options]: Last<Options<"delete", P>>): Promise<Reply<"delete", P>> {
    return this.#call(prepare("delete", path, options));
  }

  /** Makes a request, and gives its response unread: for its status or headers, or a list in another `format`. */
  response<M extends Method, P extends Path<M>>(
    method: M,
    path: P,
    ...[options]: Last<Options<M, P>>
  ): Promise<Response> {
    return this.#transport.retrying(prepare(method, path, options), async (response) => response);
  }

  /** Gives a list's pages in turn. Each is fetched when it is asked for. */
  async *pages<P extends PagedPath>(
    path: P,
    ...[options]: Last<PageOptions<P>>
  ): AsyncGenerator<Reply<"get", P>, void> {
    let later = {};
    for (;;) {
      const page = await this.#call<Reply<"get", P> & { next?: string }>(
        prepare("get", path, { ...options, ...later }),
      );
      yield page;
      if (!page.next) {
        return;
      }
      later = { cursor: page.next };
    }
  }

  /** Gives the items of all a list's pages. */
  async *items<P extends ItemsPath>(path: P, ...options: Last<PageOptions<P>>): AsyncGenerator<ItemOf<P>, void> {
    for await (const page of this.pages(path, ...options)) {
      yield* (page as { items: ItemOf<P>[] }).items;
    }
  }

  /**
   * Gives the events of a stream, a live timeline or a user's screen, each once and in order. It connects again after
   * any failure that may pass, for as long as it is read. Leave the loop, or abort the `signal`, to close it.
   */
  events<P extends LivePath>(
    path: P,
    options: Options<"get", P> & LiveOptions,
  ): AsyncGenerator<EventOf<P> & { type: string }, void> {
    const { onRetry, ...request } = options;
    const follow = !("follow" in request && request.follow === false);
    return new LiveReader<EventOf<P> & { type: string }>(this.#transport, prepare("get", path, request)).read(follow, {
      onRetry,
    });
  }

  /**
   * Sends any number of posts in bulk, and returns once all are on disk. They go in batches, and one that fails is sent
   * again, so its posts may count as `repeats`. An error's `line` is its post's place among all, from 1.
   */
  async ingest(
    posts: Iterable<NewPost> | AsyncIterable<NewPost>,
    options: Pick<Options<"post", "/v1/ingest">, "source" | "import" | "signal"> = {},
  ): Promise<Result> {
    const total: Result = { accepted: 0, repeats: 0, skipped: 0, rejected: 0, errors: [] };
    for await (const { lines, offset } of batchesOf(posts)) {
      const request = prepare("post", "/v1/ingest", { ...options, body: lines });
      const result = await this.#call<Result>({ ...request, repeatable: true });
      addTo(total, result, offset);
    }
    return total;
  }

  /** A post may be sent twice if it has an id. With a token it cannot have one, so the server derives one from a header. */
  #madeRepeatable(request: Prepared, options: unknown): Prepared {
    const { body } = options as { body: NewPost };
    if (this.#transport.hasToken) {
      return { ...request, headers: { "Idempotency-Key": randomId() }, repeatable: true };
    }
    return { ...request, body: JSON.stringify(withId(body)), repeatable: true };
  }

  #call<T>(request: Prepared): Promise<T> {
    return this.#transport.retrying(request, parse) as Promise<T>;
  }
}

async function parse(response: Response): Promise<unknown> {
  const type = response.headers.get("Content-Type");
  if (type === null) {
    return undefined;
  }
  return type.startsWith("application/json") ? response.json() : response;
}

function addTo(total: Result, batch: Result, offset: number): void {
  const joined = (earlier: LineError[], later: LineError[]) =>
    [...earlier, ...later.map((error) => ({ ...error, line: error.line + offset }))].slice(0, mostReported);
  total.accepted += batch.accepted;
  total.repeats += batch.repeats;
  total.skipped += batch.skipped;
  total.rejected += batch.rejected;
  total.errors = joined(total.errors, batch.errors);
  if (batch.warnings) {
    total.warnings = joined(total.warnings ?? [], batch.warnings);
  }
  if (batch.ignored_fields) {
    total.ignored_fields = [...new Set([...(total.ignored_fields ?? []), ...batch.ignored_fields])];
  }
}
