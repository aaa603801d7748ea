import { call, create, get, path, search } from "../lib/api.js";
import { h, paint } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { count, sentence, whole } from "../lib/format.js";
import { ask, destroy, field, form, input } from "../lib/forms.js";
import { live, pager } from "../lib/live.js";
import { button, card, empty, heading, table, toast } from "../lib/parts.js";
import { linesField, linesIn, textIn } from "../lib/settings.js";

/** @import {ListPage, ListsPage, ListSummary, StreamList, Visit} from "../replies.js" */

const itemsHint = "One a line: authors’ ids, or keywords and phrases.";

/** @param {string} stream Empty for the shared lists. */
const listsOf = (stream) => (stream ? path`/v1/streams/${stream}/lists` : "/v1/lists");

/** @param {string} stream @param {string} [list] */
const linkTo = (stream, list) => `#/lists${list ? `/${list}` : ""}${search({ stream })}`;

/** @param {ListSummary} list */
function report({ count: items, warnings = [] }) {
  const warned = warnings.map((warning) => ` ${sentence(warning)}.`).join("");
  toast(`The list has ${count(items, "item")}.${warned}`, warned ? "bad" : undefined);
}

/** @param {string} stream */
function newList(stream) {
  const name = input("name", { required: true, maxlength: 128, pattern: "[A-Za-z0-9_.\\-]+" });
  ask({
    title: stream ? `New list of ${stream}` : "New shared list",
    action: "Make the list",
    fields: [field("Name", name, "Letters, digits and _ . -"), linesField("Items", "items", [], itemsHint)],
    async submit(data) {
      const list = textIn(data, "name");
      report(await create(listsOf(stream) + path`/${list}`, { items: linesIn(data, "items") }));
      location.hash = linkTo(stream, list);
    },
  });
}

/** @param {AbortSignal} signal @param {string} stream */
function ownerPicker(signal, stream) {
  /** @param {Event} event */
  function onchange({ target }) {
    if (target instanceof HTMLSelectElement) location.hash = linkTo(target.value);
  }
  return live(signal, {
    load: () => /** @type {Promise<StreamList>} */ (get("/v1/streams")),
    render({ streams }) {
      const names = new Set(["", stream, ...streams.filter((each) => each.kind === "rules").map((each) => each.name)]);
      const options = [...names].map((value) =>
        h("option", { value, selected: value === stream }, value ? `The stream ${value}` : "All streams (shared)"),
      );
      return h("div.inline", field("Lists of", h("select", { name: "stream", onchange }, options)));
    },
  });
}

/** @param {AbortSignal} signal @param {string} stream */
function allLists(signal, stream) {
  const pages = pager(() => body.refresh());
  const body = live(signal, {
    load: () => /** @type {Promise<ListsPage>} */ (pages.read("lists", listsOf(stream), { limit: 25 })),
    render: ({ lists, next }) => [
      lists.length
        ? table(lists, (list) => list.name, [
            ["Name", (list) => h("a.name", { href: linkTo(stream, list.name) }, list.name), "lead"],
            ["In a rule", (list) => [h("code", `list:${list.name}`), " or ", h("code", `words:${list.name}`)]],
            ["Items", (list) => whole(list.count), "number"],
          ])
        : empty("No lists yet", "A list holds authors or keywords. Rules name it, and follow each change to it."),
      pages.buttons(next),
    ],
  });
  return [
    heading(
      "Lists",
      "Authors and keywords that rules can name.",
      button("New list", () => newList(stream), "primary"),
    ),
    card({ id: "lists", title: stream ? "Its own lists" : "Shared lists", actions: ownerPicker(signal, stream) }, body),
  ];
}

/** @param {AbortSignal} signal @param {string} stream @param {string} name */
function oneList(signal, stream, name) {
  const address = listsOf(stream) + path`/${name}`;
  const size = h("span");
  /** @param {{add?: string[], remove?: string[]}} edit @returns {Promise<ListSummary>} */
  const change = (edit) =>
    call("PATCH", address, edit)
      .finally(body.refresh)
      .then((list) => /** @type {ListSummary} */ (list));
  /** @param {string} item */
  async function remove(item) {
    await change({ remove: [item] });
    toast(
      "The item is removed.",
      undefined,
      button("Undo", async () => report(await change({ add: [item] })), "small"),
    );
  }
  /** @param {string} item */
  const row = (item) =>
    h(
      "li",
      { "data-key": item },
      h("div", h("bdi", item)),
      button("Remove", () => remove(item), "small"),
    );

  const pages = pager(() => body.refresh());
  const body = live(signal, {
    load: () => /** @type {Promise<ListPage>} */ (pages.read("items", address, { limit: 50 })),
    render({ count: total, items, next }) {
      paint(size, count(total, "item"));
      const rows = items.length ? h("ul.rows", items.map(row)) : empty("The list is empty", "It matches no post.");
      return [rows, pages.buttons(next)];
    },
  });
  const adding = form(
    async (data) => {
      report(await change({ add: linesIn(data, "items") }));
      adding.reset();
      forgetDraft();
    },
    linesField("Items", "items", [], itemsHint),
    h("button.primary", "Add"),
  );
  const forgetDraft = keepDraft(address, adding);
  const deleting = destroy(
    "Delete list",
    `Delete ${name}?`,
    "To the rules that name it, it is then empty.",
    async () => {
      await call("DELETE", address);
      location.hash = linkTo(stream);
    },
  );
  return [
    heading(
      [h("a", { href: linkTo(stream) }, "Lists"), h("span.muted", " / "), name],
      stream
        ? ["Only for the stream ", h("a", { href: `#/streams/${stream}` }, stream), "."]
        : "Shared by all streams.",
      deleting,
    ),
    h(
      "div.columns.aside",
      card({ id: "items", title: "Items", about: size }, body),
      card({ id: "adding", title: "Add items", about: "They count from the next post on" }, adding),
    ),
  ];
}

/** @param {Visit} visit */
export function lists({ id, query, signal }) {
  const stream = query.get("stream") ?? "";
  return id ? oneList(signal, stream, id) : allLists(signal, stream);
}
