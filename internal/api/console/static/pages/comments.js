import {call, get, path} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {count, percent, sentence, when, whole} from '../lib/format.js';
import {destroy} from '../lib/forms.js';
import {live, pager} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, tabs, toast, verdictLog} from '../lib/parts.js';
import {avatar} from '../lib/post.js';

const views = new Map([
  ['review', ['Spam queue', 'Nothing to review', 'Comments that are held, or taken for spam, wait here for your verdict.']],
  ['queued', ['Queued', 'Nothing is queued', 'A comment is here until its blog has taken it.']],
  ['awaiting_moderation', ['Awaiting moderation', 'None awaits moderation', 'These have reached a blog whose owner has yet to approve them.']],
  ['delivered', ['Delivered', 'None has been delivered', 'Apps send comments to POST /api/sendcomment.json, and the relay takes them to the blog.']],
  ['failed', ['Failed', 'None has failed', 'A comment that its blog refused is kept here, with the reason.']],
]);

// A comment that passes waits this long before it goes to the blog, from where no undo can fetch it back.
const undoSeconds = 10;

export function comments({id, signal}) {
  const state = views.has(id) ? id : 'review', states = h('div');
  const verdicts = verdictLog();
  // With a comment, the change is made only if that is still as it was shown. The lists are read again even if it is not.
  async function change(method, address, body, seen) {
    try {
      return await call(method, address, body, undefined, seen && {'If-Match': `"${seen.version}"`});
    } finally {
      await Promise.all([list.refresh(), accounts.refresh()]);
    }
  }
  const judge = (c, spam) => async () => {
    const address = path`/v1/comments/${c.id}`, judged = await change('PATCH', address, {spam, delay_seconds: undoSeconds}, c);
    verdicts.add(spam ? 'Marked as spam' : 'Marked as not spam', `${c.name || c.author}: ${[...c.text].slice(0, 60).join('')}`, async () => {
      const {state, reason} = await change('POST', `${address}/undo`, undefined, judged);
      return `Undone. The comment is ${state.replaceAll('_', ' ')}${reason ? `: ${reason}` : ''}.`;
    });
  };
  // The address is made on the click, so that an id which a browser cannot ask for fails alone.
  const account = (user, disabled) => async () => {
    await change('PATCH', path`/v1/relay/accounts/${user}`, {disabled});
    toast(disabled ? 'The account can send no more comments.' : 'The account can send comments again.');
  };

  function comment(c) {
    const address = path`/v1/comments/${c.id}`, isSuspect = c.state === 'held' || c.state === 'spam';
    return h('article.post', {'data-key': c.id}, avatar({id: c.author, name: c.name}), h('div',
      h('header', h('b', h('bdi', c.name || c.author)), c.name && c.name !== c.author && h('bdi.handle', c.author), badge(c.state), when(c.created_at)),
      h('small.url', {title: c.url}, 'on ', c.url),
      h('p.excerpt.long', h('span', {dir: 'auto'}, c.text)),
      h('footer', c.reason && h('span.reason', sentence(c.reason)), [c.spam_score > 0 && `spam score ${percent(c.spam_score)}`, c.reports > 0 && count(c.reports, 'report'),
        c.attempts > 1 && count(c.attempts, 'attempt')].filter(Boolean).map(chip), c.retry_at && h('span', 'next try ', when(c.retry_at))),
      h('div.actions',
        isSuspect && button('Not spam', judge(c, false), 'small'),
        c.state !== 'spam' && button('Spam', judge(c, true), 'small'),
        (c.state === 'failed' || c.retry_at) && button('Retry', () => change('POST', `${address}/retry`).then(() => toast('It is queued again.')), 'small'),
        isSuspect && button('Disable account', account(c.author, true), 'small'),
        destroy('Delete', 'Delete this comment?', 'A copy that has reached the blog stays there.', () => change('DELETE', address, undefined, c).then(() => toast('The comment is deleted.'))))));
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
    every: 15_000, steady: true,
    load: () => get('/v1/relay/accounts'),
    render: reply => reply.accounts.length ? h('ul.rows', reply.accounts.map(({user, disabled_at}) =>
      h('li', {'data-key': user}, h('div', h('bdi', user), h('small', when(disabled_at))), button('Enable', account(user, false), 'small')))) : h('p.muted', 'None.'),
  });
  return [
    heading('Comments', 'What the relay is taking to blogs, and what it has held back.'), states,
    h('div.columns.aside', h('section.card', {id: 'comments'}, list),
      h('div.stack', card({id: 'accounts', title: 'Disabled accounts', about: 'They can send no comments'}, accounts), verdicts)),
  ];
}
