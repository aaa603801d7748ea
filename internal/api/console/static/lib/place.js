// Keeps the operator's place: the scroll, the focus and the page of the list when they come Back, and the focus when
// an action removes the control that had it.

/**
 * @typedef {object} Spot A control, described so that it can be found again after a repaint.
 * @property {HTMLElement} element
 * @property {string | undefined} card The id of its card.
 * @property {string | undefined} row The key of its row.
 * @property {string} label
 * @property {number} index Its place among the controls of its card that have that label.
 *
 * @typedef {{scroll: number, focus?: Spot, cursors: string[]}} Place
 */

/** @type {Map<string, Place>} */
const places = new Map();
/** @type {Place} */
let here = { scroll: 0, cursors: [] };
let isReturning = false;

/** @param {Element} control */
const labelOf = (control) => control.getAttribute("name") ?? control.textContent ?? "";

/** @param {Element} control */
const rowOf = (control) => control.parentElement?.closest("[data-key]")?.getAttribute("data-key") ?? undefined;

/** @param {string | undefined} card */
const scopeOf = (card) => document.getElementById(card ?? "") ?? document.querySelector("main") ?? document.body;

/** @param {Element} scope @param {string} label */
function controlsCalled(scope, label) {
  /** @type {NodeListOf<HTMLElement>} */
  const controls = scope.querySelectorAll(":is(a, button, input, select, textarea):not(:disabled)");
  return [...controls].filter((control) => labelOf(control) === label);
}

/**
 * Finds the same control, or else its row, its like in the row that has taken that one's place, or its card's title.
 * @param {Spot} spot
 * @returns {HTMLElement | null}
 */
function find({ card, row, label, index }) {
  const scope = scopeOf(card);
  const alike = controlsCalled(scope, label);
  /** @type {HTMLElement | null} */
  const sameRow = row === undefined ? null : scope.querySelector(`[data-key="${CSS.escape(row)}"]`);
  const same = alike.find((control) => rowOf(control) === row);
  return same ?? sameRow ?? alike[index] ?? alike.at(-1) ?? scope.querySelector("h1, h2") ?? scope;
}

/** @param {Spot} spot */
function focus(spot) {
  const target = find(spot);
  if (target && target.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

/** Starts following the focus. The browser's own restoring of the scroll comes before a page has its content. */
export function keepPlaces() {
  history.scrollRestoration = "manual";
  addEventListener("focusin", ({ target: element }) => {
    if (!(element instanceof HTMLElement) || !element.matches("main :is(a, button, input, select, textarea)")) return;
    const card = element.closest(".card[id]")?.id;
    const label = labelOf(element);
    const index = controlsCalled(scopeOf(card), label).indexOf(element);
    here.focus = { element, card, row: rowOf(element), label, index };
  });
}

/** Takes leave of the last page, and turns to the place of the history's current entry. Call it before drawing that. */
export function arrive() {
  if (!isReturning) here.scroll = scrollY;
  /** @type {string} */
  const id = history.state?.place ?? String(Math.random());
  history.replaceState({ place: id }, "");
  isReturning = places.has(id);
  here = places.get(id) ?? { scroll: 0, cursors: [] };
  places.set(id, here);
}

/** Puts the operator back in their place, if they have lost it. Call it whenever a part of the page has been drawn. */
export function settle() {
  if (isReturning) {
    if (document.querySelector("main .loading")) return;
    isReturning = false;
    scrollTo(0, here.scroll);
    if (here.focus) focus(here.focus);
    return;
  }
  const spot = here.focus;
  if (!spot || (spot.element.isConnected && !spot.element.matches(":disabled"))) return;
  if (document.activeElement !== document.body && document.activeElement !== spot.element) return;
  here.focus = undefined;
  focus(spot);
}

/** Returns the cursors that have led to the current page of this page's list. Changes to the array are kept. */
export const currentCursors = () => here.cursors;

/**
 * Writes a page's filters into its address, without a new entry in the history.
 * @param {string} query Empty, or with its question mark.
 */
export function setQuery(query) {
  history.replaceState(history.state, "", location.hash.replace(/\?.*/, "") + query);
}
