// Parts for showing a thing's settings, and for editing them.

import { h } from "./dom.js";
import { ask, field, input } from "./forms.js";

/** @import {Child} from "./dom.js" */

/**
 * Lists pairs of a label and a value, without those that have no value.
 * @param {[string, Child][]} pairs
 */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.filter(([, value]) => value).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

/** @param {Child[]} fields */
export const sideBySide = (...fields) => h("div.pair", fields);

/** @param {string} label */
export const optional = (label) => [`${label} `, h("small", "optional")];

/** @param {Child} label @param {string} name @param {number | null | undefined} value @param {Child} [hint] */
export const numberField = (label, name, value, hint) =>
  field(label, input(name, { type: "number", min: 1, value }), hint);

/** @param {Child} label @param {string} name @param {string[]} lines @param {Child} hint */
export const linesField = (label, name, lines, hint) =>
  field(label, h("textarea", { name, rows: 5, spellcheck: "false", autocapitalize: "off" }, lines.join("\n")), hint);

/** @param {FormData} data @param {string} name */
export const textIn = (data, name) => String(data.get(name) ?? "").trim();

/** @param {FormData} data @param {string} name */
export const numberIn = (data, name) => Number(textIn(data, name)) || undefined;

/** @param {FormData} data @param {string} name */
export const linesIn = (data, name) =>
  textIn(data, name)
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/**
 * Opens a form, and gives save only the settings that were changed in it, so that it undoes no one else's change.
 * @template {object} Settings
 * @param {{title: string, fields: Child, read: (data: FormData) => Settings,
 *   save: (changes: Partial<Settings>) => Promise<unknown>}} options
 */
export function askForChanges({ title, fields, read, save }) {
  const before = read(new FormData(h("form", fields)));
  ask({
    title,
    action: "Save",
    fields,
    submit(data) {
      const after = read(data);
      /** @type {Partial<Settings>} */
      const changes = {};
      for (const name in after) {
        if (JSON.stringify(after[name]) !== JSON.stringify(before[name])) changes[name] = after[name];
      }
      return save(changes);
    },
  });
}
