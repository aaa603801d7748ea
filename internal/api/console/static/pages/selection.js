import { Problem } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { whole } from "../lib/format.js";

/** @import {Child} from "../lib/dom.js" */

/**
 * Does something to each row in turn, and goes on past those that the server refuses.
 * @template Row, Result
 * @param {Row[]} rows
 * @param {(row: Row) => Promise<Result>} act
 * @returns {Promise<{results: Result[], leftOut: string}>} leftOut is a sentence, or empty.
 */
export async function eachOf(rows, act) {
  const results = [];
  let reason = "";
  for (const row of rows) {
    try {
      results.push(await act(row));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      reason ||= error.message;
      if (error.code === "unreachable") break;
    }
  }
  return { results, leftOut: reason && `${whole(rows.length - results.length)} could not be changed. ${reason}` };
}

/**
 * Lets the rows of a list be ticked. It keeps each as it was then, and drops those that leave the list.
 * @template {{id: string}} Row
 * @param {Child} actions Shown in the bar, and enabled while a row is ticked.
 */
export function selection(actions) {
  /** @type {Map<string, Row>} */
  const ticked = new Map();
  /** @type {Row[]} */
  let shown = [];
  /** @type {HTMLInputElement} */
  const all = h("input", { type: "checkbox", name: "all", onchange: () => tick(shown, all.checked) });
  const label = h("span");
  const buttons = h("fieldset.actions", actions);
  const bar = h("div.bulk", { hidden: true }, h("label.check", all, label), buttons);

  // A repaint sets attributes, which a checkbox ignores once it has been clicked.
  function draw() {
    /** @type {Iterable<HTMLInputElement>} */
    const boxes = bar.parentElement?.querySelectorAll("input[name=ticked]") ?? [];
    for (const box of boxes) box.checked = ticked.has(box.value);
    all.checked = ticked.size > 0 && ticked.size === shown.length;
    all.indeterminate = ticked.size > 0 && !all.checked;
    label.textContent = ticked.size ? `${whole(ticked.size)} selected` : `Select all ${whole(shown.length)}`;
    buttons.disabled = !ticked.size;
    bar.hidden = !shown.length;
  }
  /** @param {Row[]} rows @param {boolean} isTicked */
  function tick(rows, isTicked) {
    for (const row of rows) {
      if (isTicked) ticked.set(row.id, row);
      else ticked.delete(row.id);
    }
    draw();
  }
  return {
    bar,
    rows: () => [...ticked.values()],
    clear: () => tick(shown, false),
    /** @param {Row} row @param {string} name */
    box: (row, name) =>
      h("input.tick", {
        type: "checkbox",
        name: "ticked",
        value: row.id,
        "aria-label": name,
        onchange: () => tick([row], !ticked.has(row.id)),
      }),
    /** Call it with the rows that are about to be painted. @param {Row[]} rows */
    show(rows) {
      shown = rows;
      for (const id of ticked.keys()) if (!rows.some((row) => row.id === id)) ticked.delete(id);
      queueMicrotask(draw);
    },
  };
}
