import { call, create, get, Problem, path, search } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, sentence } from "../lib/format.js";
import { ask, field, input, nameField, only, select } from "../lib/forms.js";
import { itemView } from "../lib/items.js";
import { live, pager } from "../lib/live.js";
import { button, card, empty, heading, toast } from "../lib/parts.js";
import { ruleLink } from "../lib/post.js";
import { optional, textIn } from "../lib/settings.js";
import { volume, widths } from "../lib/volume.js";

/** @import {Interval} from "../lib/volume.js" */
/** @import {Counts, ItemPage, RuleResult, StreamList, Visit} from "../replies.js" */
/** @typedef {{name: string, label: string, length?: number, interval: Interval}} Period */

/** @type {Period} */
const day = { name: "24h", label: "The last 24 hours", length: widths.day, interval: "hour" };
/** @type {Period[]} */
const periods = [
  { name: "1h", label: "The last hour", length: widths.hour, interval: "minute" },
  day,
  { name: "7d", label: "The last 7 days", length: 7 * widths.day, interval: "hour" },
  { name: "30d", label: "The last 30 days", length: 30 * widths.day, interval: "day" },
  { name: "all", label: "All time", interval: "day" },
];

const examples = ["otter -zoo", '"sea lion" OR seal', "#news lang:en", "from:ada has:links"];

/** @param {string} q @param {string} [period] */
export const searchLink = (q, period) => `#/search${search({ q, period })}`;

/** @param {string} value @param {Period} period */
async function makeRule(value, period) {
  /** @type {StreamList} */
  const { streams } = await get("/v1/streams");
  const names = streams.filter((stream) => stream.kind === "rules").map((stream) => stream.name);
  /** @type {[string, string][]} */
  const backfills = periods.filter((each) => each.length).map((each) => [each.name, each.label]);
  /** @type {string | undefined} */
  let made;
  ask({
    title: "Make this search a rule",
    action: "Add the rule",
    fields: [
      h("p", h("code", value)),
      field("Stream", select("stream", [...names.map((name) => [name, name]), ["", "A new stream…"]])),
      only((data) => data.get("stream") === "", nameField()),
      field(optional("Tag"), input("tag"), "Sent with each match."),
      field(
        "Backfill",
        select("backfill", [["", "None"], ...backfills], period.length ? period.name : ""),
        "The stream also gets the stored matches of this period.",
      ),
    ],
    async submit(data) {
      const name = textIn(data, "stream") || textIn(data, "name");
      // A second try, after the rule was refused, finds the new stream there.
      if (data.has("name") && made !== name) {
        await create(path`/v1/streams/${name}`, {});
        made = name;
      }
      /** @type {RuleResult} */
      const { added } = await call("POST", path`/v1/streams/${name}/rules`, {
        add: [{ value, tag: textIn(data, "tag") }],
        backfill: textIn(data, "backfill") || undefined,
      });
      const warning = added[0]?.warnings?.[0];
      toast(warning ? `The rule is saved, but ${warning}.` : "The rule is saved.");
      location.hash = ruleLink(name, added[0]?.id);
    },
  });
}

/** Says what is wrong with a rule, where the server's own summary would speak of a list of them. @param {unknown} error */
function explained(error) {
  const [fault] = error instanceof Problem && error.code === "invalid_rule" ? (error.errors ?? []) : [];
  if (!fault) return error;
  const where = fault.position ? ` (character ${fault.position})` : "";
  const hint = fault.hint ? ` ${sentence(fault.hint)}.` : "";
  return new Problem({ code: "invalid_rule", detail: `${sentence(fault.message)}${where}.${hint}` });
}

/** @param {AbortSignal} signal @param {string} q @param {Period} period */
function results(signal, q, period) {
  const start = period.length && Date.now() - period.length;
  const query = { q, since: start && new Date(start).toISOString(), wait: true };
  /** @type {Counts | undefined} */
  let counts;
  const pages = pager(() => found.refresh().then(() => scrollTo(0, 0)), ["Newer", "Older"]);
  const found = live(signal, {
    async load() {
      try {
        /** @type {[Counts, ItemPage]} */
        const replies = await Promise.all([
          counts ?? get("/v1/search/counts", { ...query, interval: period.interval }, signal),
          get("/v1/search", { ...query, highlight: true, limit: 20, cursor: pages.cursor }, signal),
        ]);
        counts = replies[0];
        return replies;
      } catch (error) {
        throw explained(error);
      }
    },
    render: ([counted, { items, next }]) => [
      card(
        {
          id: "volume",
          title: `${counted.complete ? "" : "At least "}${count(counted.total, "post")}`,
          about: counted.complete ? period.label : "The count ran out of time, so it has only the newest posts",
          actions: button("Make it a rule", () => makeRule(q, period)),
        },
        counted.total > 0 && volume(counted, period.interval, start),
      ),
      h(
        "section.card",
        { id: "results" },
        items.length > 0 &&
          h(
            "div.posts",
            items.map((item) => itemView(item)),
          ),
        !items.length && next && empty("Nothing so far", "The search ran out of time. Older goes on from here."),
        !items.length && !next && empty("No posts found", "Search covers the public posts that are stored."),
        pages.buttons(next),
      ),
    ],
  });
  return found;
}

/** @param {Visit} visit */
export function searchPage({ query, signal }) {
  const q = query.get("q") ?? "";
  const period = periods.find((each) => each.name === query.get("period")) ?? day;
  const text = input("q", { type: "search", required: true, value: q, class: "code", placeholder: examples[0] });
  const choice = select(
    "period",
    periods.map((each) => [each.name, each.label]),
    period.name,
  );
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const before = location.href;
    location.hash = searchLink(text.value, choice.value);
    if (location.href === before) dispatchEvent(new HashChangeEvent("hashchange"));
  }
  choice.onchange = (event) => text.value && submit(event);
  const suggestions = examples.map((example) => h("a.chip.code", { href: searchLink(example) }, example));
  return [
    heading("Search", "Stored posts, found with the language of rules."),
    h(
      "form.card.filters",
      { onsubmit: submit },
      field("Rule", text),
      field("Period", choice),
      h("button.primary", "Search"),
    ),
    q ? results(signal, q, period) : empty("What are you looking for?", h("span.chips", suggestions)),
  ];
}
