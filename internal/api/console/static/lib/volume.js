import { h } from "./dom.js";
import { count, whole } from "./format.js";

/** @import {Counts} from "../replies.js" */
/** @typedef {keyof typeof widths} Interval */

/** The length of each of the intervals that the server counts by, in milliseconds. */
export const widths = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

const mostBars = 90;

/** The server's days are those of UTC. @param {number} time @param {Interval} interval */
function label(time, interval) {
  /** @type {Record<Interval, Intl.DateTimeFormatOptions>} */
  const styles = {
    minute: { timeStyle: "short" },
    hour: { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" },
    day: { dateStyle: "medium", timeZone: "UTC" },
  };
  return new Date(time).toLocaleString(undefined, styles[interval]);
}

/**
 * Draws a search's counts as bars, up to now. Where the intervals are many, a bar stands for several.
 * @param {Counts} counts
 * @param {Interval} interval
 * @param {number} [since] The default is the first count's time.
 */
export function volume({ buckets, complete_since }, interval, since) {
  const width = widths[interval];
  const times = buckets.map((bucket) => Date.parse(bucket.start));
  const from = complete_since ? Date.parse(complete_since) : (since ?? Date.now() - 6 * width);
  const start = Math.floor(Math.min(from, times[0] ?? from) / width) * width;
  const intervals = Math.floor((Math.max(Date.now(), times.at(-1) ?? 0) - start) / width) + 1;
  const perBar = Math.ceil(intervals / mostBars);
  const bars = Array.from({ length: Math.ceil(intervals / perBar) }, () => 0);
  for (const bucket of buckets) {
    const i = Math.floor((Date.parse(bucket.start) - start) / width / perBar);
    bars[i] = (bars[i] ?? 0) + bucket.count;
  }
  const top = Math.max(1, ...bars);
  const each = perBar === 1 ? interval : count(perBar, interval);
  return h(
    "div.volume",
    { role: "img", "aria-label": `Posts over time. The most in one bar of ${each} is ${whole(top)}.` },
    h("div.scale", h("span", whole(top)), h("span", "0")),
    h(
      "div.bars",
      bars.map((posts, i) =>
        h(
          "span",
          { title: `${label(start + i * perBar * width, interval)}: ${count(posts, "post")}` },
          posts > 0 && h("i", { style: { height: `${(100 * posts) / top}%` } }),
        ),
      ),
    ),
    h("div.span", h("span", label(start, interval)), h("span", `posts per ${each}`), h("span", "now")),
  );
}
