// What was typed into a form and not sent. It is kept in memory only, as it may hold a secret URL.

import { h } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/** @type {Map<string, Map<string, string | boolean>>} */
const drafts = new Map();

/** @param {Control} control @returns {control is HTMLInputElement & {type: "checkbox"}} */
const isCheckbox = (control) => control.type === "checkbox";

/** @param {Control} control */
const keyOf = (control) => (isCheckbox(control) ? `${control.name}=${control.value}` : control.name);

/**
 * Gives a form back what was typed into the last one of that name, and keeps what is typed from now on.
 * @param {string} name
 * @param {HTMLFormElement} form
 * @returns {() => void} Forgets the draft.
 */
export function keepDraft(name, form) {
  const draft = drafts.get(name) ?? new Map();
  drafts.set(name, draft);
  /** @type {NodeListOf<Control>} */
  const controls = form.querySelectorAll("[name]:not([type=password], [type=file])");
  for (const control of controls) {
    const typed = draft.get(keyOf(control));
    if (typeof typed === "string") control.value = typed;
    else if (typed !== undefined && isCheckbox(control)) control.checked = typed;
    control.addEventListener("input", () => {
      draft.set(keyOf(control), isCheckbox(control) ? control.checked : control.value);
    });
  }
  const notice = h("p.notice", "What you typed here earlier, and did not send, is filled in.");
  if (draft.size) form.prepend(notice);
  form.dispatchEvent(new Event("change"));
  return () => {
    draft.clear();
    notice.remove();
  };
}
