// Millrace's spotlight widget. It parses no markup and sets no style attribute, so
// users' text stays text, and it runs under a strict content security policy.
(() => {
  'use strict';

  const TAG = 'millrace-spotlight';
  const STYLES = 'widget.css'; // the server puts the file's text here
  const TEXTS = {
    textTitle: 'In the spotlight',
    textDistrict: 'Near {district}',
    textList: 'People near you, newest first',
    textPhoto: 'Photo of {name}',
    textSomeone: 'a member',
    textJoin: 'Put me here',
    textPause: 'Pause updates',
    textResume: 'Resume updates',
    textLoading: 'Loading…',
    textEmpty: 'Nobody is here yet.',
    textError: 'The spotlight is taking a break. It will be back shortly.',
  };
  const DEFAULT_SLOTS = 12;
  const DEFAULT_REFRESH_MS = 5_000;
  // However slowly a block shifts, a banned member must soon leave the screen.
  const MAX_REFRESH_MS = 30_000;
  const MAX_BACKOFF_MS = 60_000;
  const TIMEOUT_MS = 15_000;
  // Photos outlast a hiccup, but no more: their members may have been banned since.
  const FAILURES_TO_CLEAR = 3;
  const SHIFT = {duration: 550, easing: 'cubic-bezier(.2, .7, .2, 1)'};

  const script = document.currentScript;

  function make(tag, part, attributes = {}, ...children) {
    const element = document.createElement(tag);
    element.setAttribute('part', part);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  // These two leave alone what has not changed, so that screen readers have nothing to announce.
  function setText(element, text) {
    if (element.textContent !== text) element.textContent = text;
  }

  function setAttribute(element, name, value) {
    if (value === null) element.removeAttribute(name);
    else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }

  const fill = (template, values) => template.replace(/\{(\w+)\}/g, (all, key) => Object.hasOwn(values, key) ? values[key] : all);

  // webURL returns null for any scheme that could run code.
  function webURL(text) {
    if (!text || !URL.canParse(text, document.baseURI)) return null;
    const url = new URL(text, document.baseURI);
    return ['http:', 'https:'].includes(url.protocol) ? url.href : null;
  }

  // Tile is one member's place. It lives as long as they stay in the block.
  class Tile {
    #photo = make('img', 'photo', {decoding: 'async'});
    #initial = make('span', 'initial', {role: 'img'});
    #name = make('span', 'name', {'aria-hidden': 'true', dir: 'auto'});
    link = make('a', 'tile', {}, this.#initial, this.#photo, this.#name);
    item = make('li', 'item', {}, this.link);

    constructor() {
      this.#photo.addEventListener('load', () => this.item.dataset.photo = 'loaded');
      this.#photo.addEventListener('error', () => this.item.dataset.photo = 'broken');
    }

    show({name = '', photo}, alt, href) {
      const src = webURL(photo.url);
      if (src !== this.#photo.getAttribute('src') || !src) this.item.dataset.photo = src ? 'loading' : 'broken';
      setAttribute(this.#photo, 'src', src);
      setAttribute(this.#photo, 'alt', alt);
      setAttribute(this.#initial, 'aria-label', alt);
      setAttribute(this.link, 'href', href);
      setText(this.#initial, [...name][0] ?? '');
      setText(this.#name, name);
    }
  }

  class Spotlight extends HTMLElement {
    static observedAttributes = ['data-user', 'data-token', 'data-link', 'data-join',
      ...Object.keys(TEXTS).map(key => 'data-text-' + key.slice('text'.length).toLowerCase())];

    #title = make('h2', 'title', {id: 'title'});
    #district = make('p', 'district');
    #join = make('a', 'join');
    #pause = make('button', 'pause', {type: 'button'});
    #slots = make('div', 'slots', {'aria-hidden': 'true'});
    #list = make('ol', 'list', {role: 'list'}); // Safari drops the role of a list without markers
    #message = make('p', 'message');
    #region = make('section', 'frame', {'aria-labelledby': 'title', tabindex: '-1'},
      make('div', 'header', {}, make('div', 'heading', {}, this.#title, this.#district), this.#join, this.#pause),
      make('div', 'stage', {}, this.#slots, this.#list, this.#message));

    #tiles = new Map();
    #view = {entries: []};
    #state = 'loading';
    #token = '';
    #paused = false;
    #started = false;
    #failures = 0;
    #timer;
    #request;

    constructor() {
      super();
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLES);
      const root = this.attachShadow({mode: 'open'});
      root.adoptedStyleSheets = [sheet];
      root.append(this.#region);
      this.#pause.addEventListener('click', () => this.paused = !this.paused);
      this.#join.addEventListener('click', event => this.#emit('join') || event.preventDefault());
    }

    connectedCallback() {
      // What a page set before this script had loaded is the element's own property, and would hide the setter for good.
      for (const name of ['token', 'paused'].filter(name => Object.hasOwn(this, name))) {
        const value = this[name];
        delete this[name];
        this[name] = value;
      }
      this.#started = true;
      document.addEventListener('visibilitychange', this.#restart);
      this.#render();
      this.#restart();
    }

    disconnectedCallback() {
      this.#started = false;
      document.removeEventListener('visibilitychange', this.#restart);
      this.#restart();
    }

    attributeChangedCallback(name, before, value) {
      if (before === value) return;
      if (name === 'data-token' && !Object.hasOwn(this, 'token')) this.token = value;
      if (name === 'data-user') {
        [this.#view, this.#state, this.#failures] = [{entries: []}, 'loading', 0];
        this.#restart();
      }
      if (this.#started) this.#render();
    }

    set token(token) {
      this.#token = token ?? '';
      // An app that answers each refusal with another bad token waits like any other failure.
      if (this.#failures <= 1) this.#restart();
    }

    get paused() {
      return this.#paused;
    }

    set paused(paused) {
      this.#paused = Boolean(paused);
      this.#render();
      this.#restart();
    }

    #restart = () => {
      this.#request?.abort();
      this.#readIn(0);
    };

    #readIn(delay) {
      clearTimeout(this.#timer);
      if (this.#started && !this.#paused && !document.hidden && this.dataset.user) this.#timer = setTimeout(() => this.#read(), delay);
    }

    async #read() {
      const request = this.#request = new AbortController();
      const url = new URL('views/' + encodeURIComponent(this.dataset.user), script.src);
      if (this.#view.as_of) url.searchParams.set('since', this.#view.as_of);
      let response, reply;
      try {
        response = await fetch(url, {
          headers: {Authorization: 'Bearer ' + this.#token}, credentials: 'omit', cache: 'no-store',
          signal: AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]),
        });
        reply = await response.json();
      } catch (error) {
        reply = {code: 'unreachable', detail: error.message};
      }
      if (request.signal.aborted) return;
      if (response?.ok && Array.isArray(reply?.entries)) this.#succeed(reply);
      else this.#fail(response, reply);
    }

    get #interval() {
      return Math.min(Math.max(1000, this.#view.refresh_seconds * 1000 || DEFAULT_REFRESH_MS), MAX_REFRESH_MS);
    }

    #succeed(view) {
      [this.#view, this.#state, this.#failures] = [view, view.entries.length ? 'ready' : 'empty', 0];
      this.#readIn(this.#interval);
      this.#render();
      this.#emit('update', {district: view.district, entries: view.entries});
    }

    #fail(response, problem) {
      const status = response?.status ?? 0;
      // A viewer who is not a member has no block, which is nothing to apologise for.
      const absent = status === 404 || status === 410;
      if (++this.#failures >= FAILURES_TO_CLEAR || absent || this.#state !== 'ready') {
        [this.#view, this.#state] = [{...this.#view, entries: []}, absent ? 'empty' : 'error'];
      }
      // The jitter keeps every open page from coming back at once.
      const backoff = Math.min(this.#interval * 2 ** this.#failures, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
      this.#readIn(Math.max(backoff, this.#interval, response?.headers.get('Retry-After') * 1000 || 0));
      this.#render();
      if (this.#failures === 1) console.warn(`Millrace spotlight: ${problem?.detail ?? status}`);
      this.#emit(status === 401 ? 'token-needed' : 'error', {status, code: problem?.code});
    }

    #emit(name, detail) {
      return this.dispatchEvent(new CustomEvent('millrace:' + name, {detail, bubbles: true, composed: true, cancelable: true}));
    }

    #text(key, values = {}) {
      return fill(this.dataset[key] ?? TEXTS[key], values);
    }

    #render() {
      const {district, slots = DEFAULT_SLOTS} = this.#view;
      const message = {loading: 'textLoading', empty: 'textEmpty', error: 'textError'}[this.#state];
      const pause = this.#text(this.#paused ? 'textResume' : 'textPause');
      setAttribute(this, 'state', this.#state);
      setText(this.#title, this.#text('textTitle'));
      // The isolates keep a name in another script from reordering the words around it.
      setText(this.#district, district?.name ? this.#text('textDistrict', {district: `\u2068${district.name}\u2069`}) : '');
      setText(this.#message, message ? this.#text(message) : '');
      setText(this.#join, this.#text('textJoin'));
      setAttribute(this.#join, 'href', webURL(this.dataset.join));
      setAttribute(this.#list, 'aria-label', this.#text('textList'));
      setAttribute(this.#pause, 'aria-label', pause);
      setAttribute(this.#pause, 'title', pause);
      this.#pause.classList.toggle('paused', this.#paused);
      if (this.#slots.childElementCount !== slots) this.#slots.replaceChildren(...Array.from({length: slots}, () => make('div', 'slot')));
      this.#renderTiles();
    }

    #renderTiles() {
      const before = new Map([...this.#list.children].map(item => [item, {left: item.offsetLeft, top: item.offsetTop}]));
      const focused = this.shadowRoot.activeElement?.closest('li');
      const focusedPlace = [...before.keys()].indexOf(focused);

      this.#tiles = new Map(this.#view.entries.map(entry => {
        const tile = this.#tiles.get(entry.user) ?? new Tile();
        const described = this.#text('textPhoto', {name: entry.name || this.#text('textSomeone')});
        const alt = entry.photo.alt ? [entry.name, entry.photo.alt].filter(Boolean).join(': ') : described;
        tile.show(entry, alt, webURL(fill(this.dataset.link ?? '', {user: encodeURIComponent(entry.user)})));
        return [entry.user, tile];
      }));
      const items = [...this.#tiles.values()].map(tile => tile.item);
      for (const item of before.keys()) if (!items.includes(item)) item.remove();

      // An element that is moved loses the focus, so the others are moved around the one that has it.
      items.forEach((item, place) => {
        while (item === focused && this.#list.children[place] !== item) this.#list.append(this.#list.children[place]);
        if (this.#list.children[place] !== item) this.#list.insertBefore(item, this.#list.children[place] ?? null);
      });
      if (focused && !focused.isConnected) {
        (items[Math.min(focusedPlace, items.length - 1)]?.firstChild ?? this.#region).focus({preventScroll: true});
      }
      if (!matchMedia('(prefers-reduced-motion: reduce)').matches) items.forEach(item => slide(item, before.get(item)));
    }
  }

  // slide brings an item from where it was. One that is new, or changes rows, fades in rather than cross the others.
  function slide(item, from) {
    if (from?.top !== item.offsetTop) item.animate({opacity: [0, 1], scale: [0.85, 1]}, SHIFT);
    else if (from.left !== item.offsetLeft) item.animate({translate: [`${from.left - item.offsetLeft}px`, '0px']}, SHIFT);
  }

  function mount() {
    const widget = document.createElement(TAG);
    const {token, target, ...settings} = script.dataset;
    Object.assign(widget.dataset, settings);
    widget.token = token;
    const parent = target && document.querySelector(target);
    if (parent) parent.append(widget);
    else if (document.body.contains(script)) script.after(widget);
    else document.body.append(widget);
  }

  if (!customElements.get(TAG)) customElements.define(TAG, Spotlight);
  if (!script.dataset.user) return; // the page makes its own elements
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', mount);
  else mount();
})();
