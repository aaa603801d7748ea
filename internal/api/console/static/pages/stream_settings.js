import { call, get, path, reread, search } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, percent, when, whole, words } from "../lib/format.js";
import { field, input, select } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { button, card, toast } from "../lib/parts.js";
import { askForChanges, facts, numberField, numberIn, optional, sideBySide, textIn } from "../lib/settings.js";
import { feedLink } from "./feeds.js";

/** @import {Stream} from "../replies.js" */
/** @typedef {NonNullable<Stream["state"]>} State */

const formats = { native: "Native", original: "As it came in", as1: "Activity Streams 1", as2: "Activity Streams 2" };
const deletes = { none: "None", matched: "Of the posts that it delivered", all: "Of every public post" };

/** The fields that a new stream and an edited one share. @param {Partial<Stream>} stream */
export const deliveryFields = (stream) => [
  sideBySide(
    field("Format", select("format", Object.entries(formats), stream.format)),
    field("Deletes", select("deletes", Object.entries(deletes), stream.deletes)),
  ),
  sideBySide(
    field(optional("Dedupe"), input("dedupe", { value: stream.dedupe }), "Leaves out copies for a time, such as 1h."),
    field(optional("Feed"), input("feed", { value: stream.feed }), "Its matches are filed there."),
  ),
];

/** @param {FormData} data */
export const readDelivery = (data) => ({
  format: textIn(data, "format"),
  deletes: textIn(data, "deletes"),
  dedupe: textIn(data, "dedupe") || undefined,
  feed: textIn(data, "feed") || null,
});

/** @param {Stream} stream @param {() => Promise<unknown>} saved */
function edit(stream, saved) {
  const address = path`/v1/streams/${stream.name}`;
  const { kind, limits } = stream;
  askForChanges({
    title: `Settings of ${stream.name}`,
    fields: [
      kind === "sample" && numberField("Percent", "percent", stream.percent),
      kind === "mentions" &&
        field(
          "Users",
          input("users", { required: true, value: stream.users?.join(" ") }),
          "Separated by spaces or commas.",
        ),
      deliveryFields(stream),
      kind === "rules" &&
        sideBySide(
          numberField(optional("Most rules"), "rules", limits?.rules),
          numberField(optional("Most terms"), "terms", limits?.terms),
        ),
      numberField(optional("Most matches a day"), "matches_per_day", limits?.matches_per_day, "Days are those of UTC."),
    ],
    read: (data) => ({
      ...readDelivery(data),
      percent: numberIn(data, "percent"),
      users: words(textIn(data, "users")),
      limits: {
        rules: numberIn(data, "rules"),
        terms: numberIn(data, "terms"),
        matches_per_day: numberIn(data, "matches_per_day"),
      },
    }),
    async save(changes) {
      await call("PUT", address, { ...(await reread(address, stream)), ...changes });
      toast("The settings are saved.");
      await saved();
    },
  });
}

/** @param {number} used @param {number | null | undefined} limit */
const ofLimit = (used, limit) => `${whole(used)}${limit ? ` of ${whole(limit)}` : ", with no limit set"}`;

/** @param {Stream} stream @param {State} state */
const settingsOf = ({ name, kind, format, deletes: sent, dedupe, feed, limits }, state) =>
  facts([
    ["Format", formats[format ?? "native"]],
    ["Deletes", deletes[sent ?? "none"]],
    ["Dedupe", dedupe ? `Copies within ${dedupe} are left out` : "Off"],
    ["Feed", feed ? h("a", { href: feedLink(feed) }, h("bdi", feed)) : "None"],
    ["Rules", kind === "rules" && ofLimit(state.rules, limits?.rules)],
    ["Terms", kind === "rules" && ofLimit(state.terms, limits?.terms)],
    ["Matches today", ofLimit(state.today.matches, limits?.matches_per_day)],
    ["Lists", kind === "rules" && h("a", { href: `#/lists${search({ stream: name })}` }, "Its own lists")],
  ]);

/** @param {State} state */
function usageOf({ today, total }) {
  /** @type {[string, (usage: State["today"]) => string][]} */
  const rows = [
    ["Matches", (usage) => whole(usage.matches)],
    ["Over the daily limit", (usage) => whole(usage.left_out)],
    ["Duplicates left out", (usage) => whole(usage.duplicates)],
    ["Events delivered", (usage) => whole(usage.deliveries)],
    ["Share of matching", (usage) => percent(usage.matching_share)],
  ];
  return h(
    "table.figures",
    h(
      "thead",
      h(
        "tr",
        ["Usage", "Today (UTC)", "In all"].map((label) => h("th", { scope: "col" }, label)),
      ),
    ),
    h(
      "tbody",
      rows.map(([label, show]) =>
        h("tr", h("th", { scope: "row" }, label), h("td", show(today)), h("td", show(total))),
      ),
    ),
  );
}

/** @param {State} state */
const noticesOf = ({ throttled, indexing, lag_seconds, backfill }) => [
  throttled &&
    h(
      "p.notice.warn",
      `It costs more than its share, so it is matched apart, ${duration(lag_seconds)} behind. The live tail has none of those matches.`,
    ),
  indexing && h("p.notice.info", "It is taking in a large change to its rules."),
  backfill &&
    h(
      "p.notice.info",
      h(
        "span",
        `A backfill has found ${count(backfill.posts, "post")}, and has reached those of `,
        when(backfill.through),
        backfill.queued > 0 && `, with ${whole(backfill.queued)} more to come`,
        backfill.paused ? `. It is held up: ${backfill.paused.replaceAll("_", " ")}.` : ".",
      ),
    ),
];

/** @param {AbortSignal} signal @param {Stream} seen @param {() => Promise<unknown>} changed */
export function settingsCard(signal, seen, changed) {
  const address = path`/v1/streams/${seen.name}`;
  const body = live(signal, {
    every: 3000,
    load: () => /** @type {Promise<Stream>} */ (get(address)),
    render: ({ state, ...stream }) =>
      state && [noticesOf(state), h("div.columns", settingsOf({ state, ...stream }, state), usageOf(state))],
  });
  const open = async () => edit(await reread(address, seen), () => Promise.all([body.refresh(), changed()]));
  return card({ id: "settings", title: "Settings and usage", actions: button("Edit settings", open, "small") }, body);
}
