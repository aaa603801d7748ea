// These types read a route's parameters, body and reply from the generated description.
import type { paths } from "./schema.js";

export type Method = "get" | "post" | "put" | "patch" | "delete";

/** The paths that take a method. */
export type Path<M extends Method> = {
  [P in keyof paths]: paths[P] extends Record<M, object> ? P : never;
}[keyof paths];

type Operation<M extends Method, P extends keyof paths> = NonNullable<paths[P][M]>;

type ParametersIn<O, Place extends string> = O extends { parameters: { [_ in Place]?: infer Found } }
  ? [NonNullable<Found>] extends [never]
    ? unknown
    : Loose<NonNullable<Found>>
  : unknown;

/** An optional parameter may also be undefined, which leaves it out. */
type Loose<T> = { [Name in keyof T]: T[Name] | (undefined extends T[Name] ? undefined : never) };

/** What is sent to a route that takes CSV, JSON lines or a form. */
export type RawBody = string | Blob | URLSearchParams;

type BodyIn<Content> = Content extends { "application/json": infer Body }
  ? Body
  : Content extends { "application/merge-patch+json": infer Patch }
    ? Patch
    : RawBody;

type BodyOf<O> = O extends { requestBody?: never }
  ? unknown
  : O extends { requestBody: { content: infer Content } }
    ? { body: BodyIn<Content> }
    : O extends { requestBody?: { content: infer Content } }
      ? { body?: BodyIn<Content> }
      : unknown;

/** A request: the parameters of its path and its query by name, its `body`, and a `signal` that cancels it. */
export type Options<M extends Method, P extends keyof paths> = ParametersIn<Operation<M, P>, "path"> &
  ParametersIn<Operation<M, P>, "query"> &
  BodyOf<Operation<M, P>> & { signal?: AbortSignal | undefined };

/** The options of a GET whose reply is to be parsed. `format` would make that something other than its type says. */
export type ReadOptions<P extends keyof paths> = Omit<Options<"get", P>, "format">;

/** The options as a function's last argument, which may be left out if none is required. */
export type Last<O> = Partial<O> extends O ? [options?: O] : [options: O];

type Successes<O> = O extends { responses: infer All } ? All[keyof All & (200 | 201 | 202 | 204)] : never;

type Parsed<Success> = Success extends { content: { "application/json": infer Body } }
  ? Body
  : Success extends { content: object }
    ? Response
    : undefined;

/** What a route answers with: its JSON, nothing, or for any other content the response itself. */
export type Reply<M extends Method, P extends keyof paths> = Parsed<Successes<Operation<M, P>>>;

/** The lists that come in pages. */
export type PagedPath = {
  [P in Path<"get">]: "next" extends keyof Reply<"get", P> ? P : never;
}[Path<"get">];

/** Those whose pages have `items`. */
export type ItemsPath = {
  [P in PagedPath]: Reply<"get", P> extends { items: unknown[] } ? P : never;
}[PagedPath];

export type ItemOf<P extends ItemsPath> = Reply<"get", P> extends { items: (infer Item)[] } ? Item : never;

type EventIn<Success> = Success extends { content: { "text/event-stream": infer Event } } ? Event : never;

/** The routes that stay open and send events. */
export type LivePath = {
  [P in Path<"get">]: [EventIn<Successes<Operation<"get", P>>>] extends [never] ? never : P;
}[Path<"get">];

/** An event of such a route. An `error` event is thrown instead. */
export type EventOf<P extends LivePath> = Exclude<EventIn<Successes<Operation<"get", P>>>, { type: "error" }>;
