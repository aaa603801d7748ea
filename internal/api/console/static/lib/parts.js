import {Problem} from './api.js';
import {h, svg} from './dom.js';
import {sentence} from './format.js';

const icons = {
  overview: 'M3 12h4l3-8 4 16 3-8h4',
  streams: 'M3 6q3-3 6 0t6 0 6 0M3 12q3-3 6 0t6 0 6 0M3 18q3-3 6 0t6 0 6 0',
  sources: 'M3 8h14m-4-4 4 4-4 4M21 16H7m4-4-4 4 4 4',
  timelines: 'M4 4h16v6H4zM4 14h16v6H4z',
  spotlight: 'M12 21s7-6 7-11a7 7 0 0 0-14 0c0 5 7 11 7 11zM9.5 10a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0',
  comments: 'M4 5h16v11H10l-4 4v-4H4z',
  keys: 'M3 15.5a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0M11 12l9-9m-4 4 3 3',
  reference: 'm8 7-5 5 5 5m8-10 5 5-5 5M13.5 5l-3 14',
  search: 'M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5 21 21',
  lists: 'M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5',
  feeds: 'M5 4a15 15 0 0 1 15 15M5 11a8 8 0 0 1 8 8M5 18.5h1',
  sites: 'M3 5h18v14H3zM3 9h18',
  menu: 'M4 7h16M4 12h16M4 17h16',
};

export const icon = name => svg('svg.icon', {viewBox: '0 0 24 24', 'aria-hidden': 'true'}, svg('path', {d: icons[name]}));

export const heading = (title, about, ...actions) =>
  h('header.heading', h('div', h('h1', {tabindex: -1}, title), h('p', about)), h('div.actions', actions));

export const card = ({title, about, actions, id}, ...body) =>
  h('section.card', {id}, h('header', h('div', h('h2', title), about && h('p', about)), actions && h('div.actions', actions)), body);

export const empty = (title, ...help) => h('div.empty', h('strong', title), h('p', help));

export const command = text => h('pre.command', {tabindex: 0}, text);

const tones = {
  good: ['connected', 'active', 'delivered', 'fine', 'queue'],
  warn: ['retrying', 'held', 'low', 'urgent', 'archive'],
  bad: ['stopped', 'failed', 'spam', 'full', 'disabled'],
  info: ['connecting', 'queued', 'awaiting_moderation', 'store'],
};

export const badge = (state, text = sentence(state.replaceAll('_', ' '))) => h('span.badge', {class: Object.keys(tones).find(tone => tones[tone].includes(state))}, text);

export const chip = text => h('bdi.chip', text);

export const meter = share => h('span.meter', h('span', {style: {width: `${100 * share}%`}}));

/** table takes columns of [label, cell, class]. On a phone each row becomes a list, so each cell carries its label. */
export const table = (rows, key, columns) => h('table',
  h('thead', h('tr', columns.map(([label, , kind]) => h('th', {scope: 'col', class: kind}, kind === 'tools' ? h('span.unseen', label) : label)))),
  h('tbody', rows.map(row => h('tr', {'data-key': key(row)},
    columns.map(([label, cell, kind]) => h('td', {class: kind, 'data-label': label}, h('div', cell(row))))))));

/** tabs are links, of [address, label], to the views of one page. */
export const tabs = (label, current, links) => h('nav.tabs', {'aria-label': label},
  links.map(([href, ...text]) => h('a', {href, 'aria-current': href === current && 'page'}, text)));

export function toast(text, tone, action) {
  const note = h('p.toast', {class: tone}, text, action);
  document.getElementById('toasts').replaceChildren(note);
  setTimeout(() => note.remove(), tone || action ? 10_000 : 4000);
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast('Copied.');
  } catch { // there is no clipboard without TLS
    toast('The browser did not allow that. Select the text, and copy it with the keyboard.');
  }
}

/** attempt does some work for a control, one at a time, and reports a refusal. */
export async function attempt(control, work, report = message => toast(message, 'bad')) {
  if (control.ariaBusy) return;
  control.ariaBusy = 'true';
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    report(error.message);
  } finally {
    control.ariaBusy = null;
  }
}

/** A button is keyed by its label, so that a repaint never leaves the focus on one that does something else. */
export const button = (label, work, kind) =>
  h('button', {type: 'button', class: kind, 'data-key': label, onclick: event => attempt(event.currentTarget, work)}, label);

/** ignoreRepeats drops the second click of a double click, and a key that is held down. By then another button may be there. */
export function ignoreRepeats() {
  const doubleClickMS = 500, slack = 12;
  let last;
  const drop = event => {
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener('click', event => {
    if (!event.detail) return; // by keyboard
    const isRepeat = event.detail > 1 ||
      last && event.timeStamp - last.timeStamp < doubleClickMS && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < slack;
    if (!isRepeat) last = event;
    else if (event.target.closest('button:not(.pager *)')) drop(event);
  }, true);
  addEventListener('keydown', event => event.repeat && event.key === 'Enter' && drop(event), true);
}

/** verdictLog is a card of a moderator's latest verdicts. add(what, subject, undo) lists one, and offers its undo in a toast too. */
export function verdictLog() {
  const most = 5, list = h('ul.rows');
  const element = card({id: 'verdicts', title: 'Your latest verdicts'}, list);
  element.hidden = true;
  element.add = (what, subject, undo) => {
    const undoButton = () => button('Undo', async () => {
      toast(await undo());
      row.remove();
      element.hidden = !list.children.length;
    }, 'small');
    const row = h('li', h('div', h('b', what), h('small', h('bdi', subject))), undoButton());
    list.prepend(row);
    list.children[most]?.remove();
    element.hidden = false;
    toast(`${what}.`, undefined, undoButton());
  };
  return element;
}

/** photo shows an image that may be anywhere, over the words that stand for it if it does not load. */
export const photo = (url, alt, fallback) => h('span.photo', {'data-key': url}, h('span', {'aria-hidden': 'true'}, fallback),
  /^https?:\/\//i.test(url) && h('img', {src: url, alt, loading: 'lazy', referrerpolicy: 'no-referrer', onerror: event => event.target.remove()}));
