import {Problem, get} from './api.js';
import {h, paint} from './dom.js';
import {currentCursors, settle} from './place.js';

const patienceMS = 5000;

/**
 * watch loads something and shows it: now, on refresh(), and after each pause of `every` milliseconds while the tab
 * can be seen and it is not held. A failure or a long wait is told in `status`, and what was shown stays, marked as old.
 * It ends with the signal.
 */
export function watch(signal, {every, load, show, isHeld}) {
  const status = h('div.status', h('p.loading', 'Loading…'));
  let timer, shownAt, turn = 0;
  const age = () => shownAt && h('small.stale', `What is shown is from ${shownAt.toLocaleTimeString()}.`);
  async function refresh() {
    clearTimeout(timer);
    const mine = ++turn, isStale = () => signal.aborted || mine !== turn;
    const slow = setTimeout(() => isStale() || status.querySelector('.bad') ||
      paint(status, h('p.notice.warn', {role: 'status', class: !shownAt && 'loading'}, h('span', 'Waiting for the server to answer.', age()))), patienceMS);
    try {
      const data = await load();
      if (isStale()) return;
      shownAt = new Date();
      paint(status);
      show(data);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (isStale()) return;
      paint(status, h('p.notice.bad', {role: 'alert'}, h('span', error.message, age()),
        error.code !== 'invalid_rule' && h('button.small', {type: 'button', onclick: refresh}, 'Try again')));
    } finally {
      clearTimeout(slow);
    }
    settle();
    if (every) wait();
  }
  function wait() {
    timer = setTimeout(() => document.hidden || signal.aborted || (isHeld?.() ? wait() : refresh()), every);
  }
  if (every) document.addEventListener('visibilitychange', () => document.hidden || refresh(), {signal});
  queueMicrotask(refresh);
  return {status, refresh};
}

/** live is watch for one part of a page, which it returns. A steady one moves nothing from under the pointer, lest a click hit another row. */
export function live(signal, {every, steady, load, render}) {
  const content = h('div.stack');
  const {status, refresh} = watch(signal, {every, load, show: data => paint(content, render(data)),
    isHeld: () => steady && content.matches(':has(button):hover') && matchMedia('(hover: hover)').matches});
  return Object.assign(h('div.live', status, content), {refresh});
}

/** pager steps through a list that is read by cursor. */
export function pager(refresh, labels = ['Previous', 'Next']) {
  const cursors = currentCursors();
  return {
    get cursor() { return cursors.at(-1); },
    reset() { cursors.length = 0; },
    /** read gets the current page, or the one before if the last has been emptied. `rows` names the reply's list. */
    async read(rows, address, query) {
      for (;;) {
        const cursor = cursors.at(-1), page = await get(address, {...query, cursor});
        if (page[rows].length || page.next || cursor === undefined) return page;
        if (cursors.at(-1) === cursor) cursors.pop();
      }
    },
    buttons: next => (next || cursors.length > 0) && h('div.pager',
      h('button.small', {type: 'button', disabled: !cursors.length, onclick() { cursors.pop(); refresh(); }}, labels[0]),
      h('button.small', {type: 'button', disabled: !next, onclick() { if (cursors.at(-1) !== next) cursors.push(next); refresh(); }}, labels[1])),
  };
}

/** debounced runs something once its calls have stopped for a moment. */
export function debounced(run, ms) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(run, ms);
  };
}
