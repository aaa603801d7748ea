import { count } from "./format.js";
import { chip } from "./parts.js";
import { excerptsOf, postView } from "./post.js";

/** @import {Child} from "./dom.js" */
/** @import {Item} from "../replies.js" */

/** @param {Item["reasons"][number]} reason */
const describe = ({ type, user, feed }) =>
  ({ author: "", repost: `reposted by ${user}`, feed: `from ${feed}`, mention: "mention" })[type];

/** @param {Item["counts"]} counts */
const tally = ({ replies, reposts, quotes, reactions }) => [
  replies > 0 && count(replies, "reply", "replies"),
  reposts > 0 && count(reposts, "repost"),
  quotes > 0 && count(quotes, "quote"),
  ...Object.entries(reactions).map(([kind, n]) => count(n, kind, kind === "like" ? "likes" : kind)),
];

/**
 * Shows an item of a timeline, a feed or a search.
 * @param {Pick<Item, "post" | "counts" | "unavailable"> & Partial<Item>} item
 * @param {Child} [actions]
 */
export function itemView({ cursor, post, reasons = [], counts, highlights, unavailable }, actions) {
  const notes = [
    ...reasons.slice(0, 4).map(describe),
    post.reply_to && "reply",
    post.visibility === "followers" && "followers only",
    unavailable && "the archive could not be read",
    ...tally(counts),
  ];
  const original = typeof post.repost_of === "object" ? post.repost_of.id : post.repost_of;
  const shown = { ...post, repost_of: original, excerpts: excerptsOf(post, highlights) };
  return postView(
    shown,
    cursor ?? post.id,
    notes.map((note) => note && chip(note)),
    actions,
  );
}
