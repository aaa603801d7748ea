// Short names for the API's replies, from the types that are generated for the TypeScript client.

import type { operations } from "../../../../clients/typescript/src/schema.js";

type Body<Response> = Response extends { content: { "application/json": infer Json } } ? Json : never;
type Responses<Id extends keyof operations> = operations[Id]["responses"];
type Reply<Id extends keyof operations> = Body<Responses<Id>[keyof Responses<Id> & (200 | 201)]>;

export type Counts = Reply<"count-search">;
export type FeedList = Reply<"list-feeds">;
export type Feed = FeedList["feeds"][number];
export type ItemPage = Reply<"read-feed">;
export type Item = ItemPage["items"][number];
export type ListPage = Reply<"get-list">;
export type ListsPage = Reply<"list-lists">;
export type ListSummary = Reply<"patch-list">;
export type Member = Reply<"get-member">;
export type NewKey = Reply<"create-key">;
export type PostList = Reply<"get-items">;
export type RankingList = Reply<"list-rankings">;
export type RuleResult = Reply<"change-rules">;
export type Site = Reply<"put-site">;
export type SiteList = Reply<"list-sites">;
export type Source = Reply<"get-source">;
export type Stats = Reply<"get-stats">;
export type Stream = Reply<"get-stream">;
export type StreamList = Reply<"list-streams">;
export type Trial = Reply<"try-rule">;
export type Webhook = Reply<"get-webhook">;

type RulesProblem = Responses<"change-rules">[422]["content"]["application/problem+json"];
export type BadRule = NonNullable<RulesProblem["errors"]>[number];

/** What main.js gives a page. The signal ends when the page is left. */
export interface Visit {
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
}
