import type { Item, Trial } from "../replies.js";
import type { Child } from "./dom.js";

type ShownPost = Trial["posts"][number];

export function homeOf(user: string): string;
export function ruleLink(stream: string, rule?: string): string;
export function excerptsOf(post: Item["post"], highlights?: Item["highlights"]): ShownPost["excerpts"];
export function postView(
  post: Pick<ShownPost, "author" | "created_at" | "excerpts" | "repost_of">,
  key: string,
  ...footer: Child[]
): HTMLElement;
