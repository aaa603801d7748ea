import {Problem} from './api.js';
import {h, paint} from './dom.js';

/**
 * watch loads something and shows it: now, on refresh(), and after each pause of `every` milliseconds while the tab
 * can be seen and it is not held. A failure is told in `status`, and what was shown stays. It ends with the signal.
 */
export function watch(signal, {every, load, show, isHeld}) {
  const status = h('div.status', h('p.loading', 'Loading…'));
  let timer, turn = 0;
  async function refresh() {
    clearTimeout(timer);
    const mine = ++turn, isStale = () => signal.aborted || mine !== turn;
    try {
      const data = await load();
      if (isStale()) return;
      paint(status);
      show(data);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (isStale()) return;
      paint(status, h('p.notice.bad', {role: 'alert'}, h('span', error.message), h('button.small', {type: 'button', onclick: refresh}, 'Try again')));
    }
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
  const cursors = [];
  return {
    get cursor() { return cursors.at(-1); },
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
