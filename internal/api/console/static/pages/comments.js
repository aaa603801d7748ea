import {call, get, path} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {count, percent, sentence, when, whole} from '../lib/format.js';
import {destroy} from '../lib/forms.js';
import {live, pager} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, tabs, toast} from '../lib/parts.js';
import {avatar} from '../lib/post.js';

const views = new Map([
  ['review', ['Spam queue', 'Nothing to review', 'Comments that are held, or taken for spam, wait here for your verdict.']],
  ['queued', ['Queued', 'Nothing is queued', 'A comment is here until its blog has taken it.']],
  ['awaiting_moderation', ['Awaiting moderation', 'None awaits moderation', 'These have reached a blog whose owner has yet to approve them.']],
  ['delivered', ['Delivered', 'None has been delivered', 'Apps send comments to POST /api/sendcomment.json, and the relay takes them to the blog.']],
  ['failed', ['Failed', 'None has failed', 'A comment that its blog refused is kept here, with the reason.']],
]);

export function comments({id, signal}) {
  const state = views.has(id) ? id : 'review', states = h('div');
  const change = (method, address, body, told) => async () => {
    await call(method, address, body);
    toast(told);
    await Promise.all([list.refresh(), accounts.refresh()]);
  };
  // The address is made on the click, so that an id which a browser cannot ask for fails alone.
  const account = (user, disabled) => () =>
    change('PATCH', path`/v1/relay/accounts/${user}`, {disabled}, disabled ? 'The account can send no more comments.' : 'The account can send comments again.')();

  function comment(c) {
    const address = path`/v1/comments/${c.id}`, isSuspect = c.state === 'held' || c.state === 'spam';
    return h('article.post', {'data-key': c.id}, avatar({id: c.author, name: c.name}), h('div',
      h('header', h('b', h('bdi', c.name || c.author)), c.name && c.name !== c.author && h('bdi.handle', c.author), badge(c.state), when(c.created_at)),
      h('small.url', {title: c.url}, 'on ', c.url),
      h('p.excerpt.long', h('span', {dir: 'auto'}, c.text)),
      h('footer', c.reason && h('span.reason', sentence(c.reason)), [c.spam_score > 0 && `spam score ${percent(c.spam_score)}`, c.reports > 0 && count(c.reports, 'report'),
        c.attempts > 1 && count(c.attempts, 'attempt')].filter(Boolean).map(chip), c.retry_at && h('span', 'next try ', when(c.retry_at))),
      h('div.actions',
        isSuspect && button('Not spam', change('PATCH', address, {spam: false}, 'Marked as not spam.'), 'small'),
        c.state !== 'spam' && button('Spam', change('PATCH', address, {spam: true}, 'Marked as spam.'), 'small'),
        (c.state === 'failed' || c.retry_at) && button('Retry', change('POST', `${address}/retry`, undefined, 'It is queued again.'), 'small'),
        isSuspect && button('Disable account', account(c.author, true), 'small'),
        destroy('Delete', 'Delete this comment?', 'A copy that has reached the blog stays there.', change('DELETE', address, undefined, 'The comment is deleted.')))));
  }

  const pages = pager(() => list.refresh(), ['Newer', 'Older']);
  const list = live(signal, {
    every: 5000, steady: true,
    load: () => Promise.all([get('/v1/comments', {state, limit: 20, cursor: pages.cursor}), get('/v1/comments/counts')]),
    render([page, counts]) {
      const totals = {...counts, review: (counts.held ?? 0) + (counts.spam ?? 0)};
      paint(states, tabs('States', `#/comments/${state}`, [...views].map(([name, [label]]) => [`#/comments/${name}`, label, h('b', whole(totals[name] ?? 0))])));
      return [page.comments.length ? h('div.posts', page.comments.map(comment)) : empty(...views.get(state).slice(1)), pages.buttons(page.next)];
    },
  });
  const accounts = live(signal, {
    every: 15_000,
    load: () => get('/v1/relay/accounts'),
    render: reply => reply.accounts.length ? h('ul.rows', reply.accounts.map(({user, disabled_at}) =>
      h('li', {'data-key': user}, h('div', h('bdi', user), h('small', when(disabled_at))), button('Enable', account(user, false), 'small')))) : h('p.muted', 'None.'),
  });
  return [
    heading('Comments', 'What the relay is taking to blogs, and what it has held back.'), states,
    h('div.columns.aside', h('section.card', {id: 'comments'}, list), card({id: 'accounts', title: 'Disabled accounts', about: 'They can send no comments'}, accounts)),
  ];
}
