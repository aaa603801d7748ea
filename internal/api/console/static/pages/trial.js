import { call, get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, percent, whole } from "../lib/format.js";
import { itemView } from "../lib/items.js";
import { postView } from "../lib/post.js";
import { volume, widths } from "../lib/volume.js";
import { searchLink } from "./search.js";

/** @import {Counts, ItemPage, ListsPage, Stream, Trial} from "../replies.js" */

const shownPosts = 3;

/** Returns nothing if no stored post matches. @param {string} q @param {AbortSignal} signal */
async function tryOnSearch(q, signal) {
  const start = Date.now() - 7 * widths.day;
  const query = { q, since: new Date(start).toISOString(), wait: true };
  /** @type {[Counts, ItemPage]} */
  const [counts, { items }] = await Promise.all([
    get("/v1/search/counts", query, signal),
    get("/v1/search", { ...query, highlight: true, limit: shownPosts }, signal),
  ]);
  if (!counts.total) return undefined;
  const total = [counts.complete ? "" : "at least ", h("b", count(counts.total, "stored post"))];
  return [
    h(
      "p.notice",
      h("span", "It matches ", total, " of the last 7 days."),
      h("a", { href: searchLink(q, "7d") }, "See them all"),
    ),
    volume(counts, "hour", start),
    h(
      "div.posts",
      items.map((item) => itemView(item)),
    ),
  ];
}

/** @param {string} value @param {Stream} stream @param {AbortSignal} signal */
async function tryOnLog(value, stream, signal) {
  /** @type {Trial} */
  const trial = await call("POST", "/v1/insight/try", { value, stream: stream.name, limit: shownPosts }, signal);
  const { sample, matches, posts } = trial;
  if (!sample.posts) return h("p.notice", "There are no recent posts to try it on.");
  const share = matches > 0 && ` (${percent(matches / sample.posts)})`;
  const how = stream.enrich?.length ? ", with their links expanded." : ".";
  return [
    h(
      "p.notice",
      h("span", "It matches ", h("b", whole(matches)), ` of the last ${count(sample.posts, "post")}`, share, how),
    ),
    h(
      "div.posts",
      posts.map((post) => postView(post, post.id)),
    ),
  ];
}

/** Search knows neither where links lead nor a stream's own lists. @param {string} value @param {Stream} stream */
async function isSearchable(value, stream) {
  if (stream.enrich?.length) return false;
  /** @type {ListsPage} */
  const { lists } = await get(path`/v1/streams/${stream.name}/lists`);
  return !lists.some((list) => value.includes(list.name));
}

/**
 * Shows what a rule would have matched in a stream. The log also has the posts that are not stored.
 * @param {string} value
 * @param {Stream} stream
 * @param {AbortSignal} signal
 */
export async function tryRule(value, stream, signal) {
  const stored = (await isSearchable(value, stream)) && (await tryOnSearch(value, signal));
  return stored || tryOnLog(value, stream, signal);
}
