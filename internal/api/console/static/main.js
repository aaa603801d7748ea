// The shell: signing in, the menu, and which page the address names.
//
// A page is a function of {id, query, signal, session} that returns its elements. The signal ends when the page is left.

import {Problem, resume, signIn, signOut, stored} from './lib/api.js';
import {h} from './lib/dom.js';
import {field, form, input} from './lib/forms.js';
import {button, empty, heading, icon, ignoreRepeats} from './lib/parts.js';
import {arrive, keepPlaces, settle} from './lib/place.js';
import {comments} from './pages/comments.js';
import {feeds} from './pages/feeds.js';
import {keys} from './pages/keys.js';
import {lists} from './pages/lists.js';
import {overview} from './pages/overview.js';
import {reference} from './pages/reference.js';
import {searchPage} from './pages/search.js';
import {sites} from './pages/sites.js';
import {sources} from './pages/sources.js';
import {spotlight} from './pages/spotlight.js';
import {streams} from './pages/streams.js';
import {timelines} from './pages/timelines.js';

const pages = new Map([
  ['overview', ['Overview', overview]], ['search', ['Search', searchPage]], ['streams', ['Streams', streams]], ['lists', ['Lists', lists]],
  ['sources', ['Sources and webhooks', sources]], ['timelines', ['Timelines', timelines]], ['feeds', ['Feeds', feeds]],
  ['spotlight', ['Spotlight', spotlight]], ['comments', ['Comments', comments]], ['sites', ['Sites', sites]],
  ['keys', ['Keys', keys]], ['reference', ['API reference', reference]],
]);

const app = document.getElementById('app');
const brand = () => h('span.brand', h('img', {src: 'icon.svg', alt: ''}), 'Millrace');
let session, visit = new AbortController();

function leavePage() {
  visit.abort();
  visit = new AbortController();
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
}

function showSignIn(notice) {
  session = undefined;
  leavePage();
  document.title = 'Sign in · Millrace';
  const key = input('key', {type: 'password', required: true, autocomplete: 'current-password', class: 'code'});
  app.replaceChildren(h('main.door', h('div.card.stack', brand(), h('h1', 'Sign in to the console'),
    notice && h('p.notice.warn', {role: 'alert'}, notice),
    form(async () => showShell(await signIn(key.value)),
      field('Admin key', key, ['The first one is in ', h('code', 'admin.key'), ', in the server’s data folder.']), h('button.primary', 'Sign in')))));
  key.focus();
}

function themeSwitch() {
  const choose = event => document.documentElement.dataset.theme = stored['millrace-theme'] = event.target.value;
  return h('div.themes', {role: 'radiogroup', 'aria-label': 'Theme', onchange: choose}, ['auto', 'light', 'dark'].map(theme =>
    h('label', h('input.unseen', {type: 'radio', name: 'theme', value: theme, checked: theme === document.documentElement.dataset.theme}), theme)));
}

function showShell(begun) {
  session = begun;
  const toggle = h('button.menu', {'aria-expanded': 'false', 'aria-controls': 'menu', onclick: () => toggle.ariaExpanded = toggle.ariaExpanded !== 'true'}, icon('menu'), 'Menu');
  app.replaceChildren(h('div.shell',
    h('button.skip', {onclick: () => app.querySelector('h1').focus()}, 'Skip to the page'),
    h('header.side', brand(), toggle, h('div', {id: 'menu'},
      h('nav', {'aria-label': 'Pages', onclick() { toggle.ariaExpanded = false; }}, [...pages].map(([name, [title]]) => h('a', {href: `#/${name}`}, icon(name), title))),
      h('footer', themeSwitch(), h('div.who', h('span', h('small', 'Signed in as'), h('bdi', session.key_name || session.key_id)),
        button('Sign out', async () => { await signOut(); showSignIn(); }, 'small'))))),
    h('main.stack')));
  showPage();
}

/** Addresses are #/PAGE/ID?QUERY. */
function showPage() {
  leavePage();
  arrive();
  const [, name = 'overview', id = '', query] = location.hash.match(/^#\/([^/?]+)\/?([^?]*)\??(.*)/) ?? [];
  const [title, page] = pages.get(name) ?? ['Not found', () => [heading('Not found'), empty('The console has no such page', 'Choose one from the menu.')]];
  document.title = `${title} · Millrace`;
  for (const link of app.querySelectorAll('#menu a')) link.ariaCurrent = link.hash === `#/${name}` ? 'page' : null;
  // Unlike decodeURIComponent, this takes an address that was cut short.
  const decoded = new URLSearchParams(`id=${id}`).get('id');
  let content;
  try {
    content = page({id: decoded, query: new URLSearchParams(query), signal: visit.signal, session});
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    content = [heading(title), h('p.notice.bad', {role: 'alert'}, error.message)];
  }
  app.querySelector('main').replaceChildren(...content.filter(Boolean));
}

/** A link may bring a key after its #, which no server or proxy is sent. It leaves the address at once. */
async function enter() {
  const key = location.hash.startsWith('#key=') && new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  if (key) history.replaceState(null, '', '#/overview');
  try {
    const found = await (key ? signIn(key) : resume());
    if (found) showShell(found);
    else showSignIn();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showSignIn(error.message);
  }
}

addEventListener('hashchange', () => {
  if (location.hash.startsWith('#key=')) return enter();
  if (!session) return;
  showPage();
  scrollTo(0, 0);
  app.querySelector('h1').focus({preventScroll: true});
  settle();
});
addEventListener('signed-out', () => session && showSignIn('The session has ended: it is 12 hours old, its key was revoked, or the server restarted.'));
document.documentElement.dataset.theme = stored['millrace-theme'] ?? 'auto';
ignoreRepeats();
keepPlaces();
enter();
