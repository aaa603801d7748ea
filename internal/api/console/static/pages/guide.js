import { base, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, card, command, copy } from "../lib/parts.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {NewKey, Stats} from "../replies.js" */

/** The commands carry a key of their own, so that each works alone, in any terminal. It lasts until a reload. */
let key = "";
/** @type {"unseen" | "begun" | "closed"} */
let progress = "unseen";

/** @param {string} route @param {string} [more] */
const curl = (route, more) =>
  [`curl -H "Authorization: Bearer ${key}"`, `"${base}/v1${route}"`, more].filter(Boolean).join(" \\\n  ");

/** @param {string} title @param {boolean} isDone @param {Child} about @param {string} [line] */
const step = (title, isDone, about, line) =>
  h(
    "li",
    { class: isDone && "done" },
    h("div", h("h3", title, isDone && h("span.unseen", ", done")), h("p.muted", about)),
    key &&
      line &&
      h(
        "div.copyable",
        command(line),
        button("Copy", () => copy(line), "small"),
      ),
  );

/**
 * Leads through a stream, a rule and a post. It appears on a server without posts, and stays until it is closed.
 * @param {Stats} stats
 * @param {number | undefined} stored How many posts are stored, once that is known.
 * @param {() => Promise<void>} redraw
 */
export function guide(stats, stored, redraw) {
  if (progress === "unseen" && stored === 0 && stats.posts === 0) progress = "begun";
  if (progress !== "begun") return undefined;
  async function makeKey() {
    /** @type {NewKey} */
    const made = await call("POST", "/v1/keys", { name: "First steps", scopes: ["streams", "ingest"] });
    key = made.key ?? "";
    await redraw();
  }
  function close() {
    progress = "closed";
    return redraw();
  }
  return card(
    {
      id: "guide",
      title: "First steps",
      about: "Paste each command into a terminal, and watch this page follow.",
      actions: button("Close", close, "small"),
    },
    h(
      "ol.steps",
      step("Get a key", key !== "", [
        key
          ? ["It is in the commands below. Revoke it under ", h("a", { href: "#/keys" }, "Keys"), " when you are done."]
          : ["The commands appear once they have one.", button("Make a key", makeKey, "primary")],
      ]),
      step(
        "Make a stream",
        stats.streams > 0,
        "It picks posts out of all that come in.",
        curl("/streams/wildlife", "-X PUT"),
      ),
      step(
        "Give it a rule",
        stats.rules > 0,
        "This one matches otters, but not those at the zoo.",
        curl("/streams/wildlife/rules", `-d '{"add":[{"value":"otter -zoo"}]}'`),
      ),
      step(
        "Send a post",
        stats.posts > 0,
        ["Or ", h("a", { href: "#/sources" }, "add a source"), ", such as an RSS feed or Bluesky."],
        curl("/posts", `-d '{"author":"ada","text":"An otter in the millrace"}'`),
      ),
      step(
        "Read the match",
        stats.delivered > 0,
        ["Or watch matches arrive under ", h("a", { href: "#/streams" }, "Streams"), "."],
        curl("/streams/wildlife/events?cursor=start&follow=false"),
      ),
    ),
  );
}
