import {call, get, path, search} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {count, percent, sentence, when, whole} from '../lib/format.js';
import {ask, destroy, field, input} from '../lib/forms.js';
import {debounced, live, pager} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, tabs, toast, verdictLog} from '../lib/parts.js';
import {setQuery} from '../lib/place.js';
import {avatar} from '../lib/post.js';
import {eachOf, selection} from './selection.js';

const views = new Map([
  ['held', ['Held', 'Nothing to review', 'A comment that looks doubtful, or has been reported, waits here for your verdict.']],
  ['spam', ['Spam', 'No spam', 'What you or the filter took for spam is kept here, in case it is not.']],
  ['queued', ['Queued', 'Nothing is queued', 'A comment is here until its blog has taken it.']],
  ['awaiting_moderation', ['Awaiting moderation', 'None awaits moderation', 'These have reached a blog whose owner has yet to approve them.']],
  ['delivered', ['Delivered', 'None has been delivered', 'Apps send their users’ comments to the relay, which takes them to the blog.']],
  ['failed', ['Failed', 'None has failed', 'A comment that its blog refused is kept here, with the reason.']],
]);

// A comment that passes waits this long before it goes to the blog, from where no undo can fetch it back.
const undoSeconds = 10;

export function comments({id, query, signal}) {
  const state = views.has(id) ? id : 'held', states = h('div');
  const verdicts = verdictLog();
  // With a comment, the change is made only if that is still as it was shown. The lists are read again even if it is not.
  const send = (method, address, body, seen) => call(method, address, body, undefined, seen && {'If-Match': `"${seen.version}"`});
  async function change(...request) {
    try {
      return await send(...request);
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
  async function changeAll(some, method, suffix, body) {
    const outcome = await eachOf(some, c => send(method, path`/v1/comments/${c.id}` + suffix, body, c));
    ticked.clear();
    await Promise.all([list.refresh(), accounts.refresh()]);
    return outcome;
  }
  const judgeAll = spam => async () => {
    const {results, leftOut} = await changeAll(ticked.rows(), 'PATCH', '', {spam, delay_seconds: undoSeconds});
    if (results.length) {
      verdicts.add(spam ? 'Marked as spam' : 'Marked as not spam', count(results.length, 'comment'), async () => {
        const undone = await changeAll(results, 'POST', '/undo');
        return `Undone for ${count(undone.results.length, 'comment')}. ${undone.leftOut}`;
      });
    }
    if (leftOut) toast(leftOut, 'bad');
  };
  function deleteAll() {
    const some = ticked.rows();
    ask({
      title: `Delete ${count(some.length, 'comment')}?`, action: 'Delete', danger: true, fields: h('p', 'A copy that has reached its blog stays there.'),
      async submit() {
        const {results, leftOut} = await changeAll(some, 'DELETE', '');
        toast(`${count(results.length, 'comment')} deleted. ${leftOut}`, leftOut ? 'bad' : undefined);
      },
    });
  }
  const ticked = selection([['held', 'spam'].includes(state) && button('Let them pass', judgeAll(false), 'small'),
    state !== 'spam' && button('Mark as spam', judgeAll(true), 'small'), button('Delete them', deleteAll, 'small risky')]);
  // The address is made on the click, so that an id which a browser cannot ask for fails alone.
  const account = (user, disabled) => async () => {
    await change('PATCH', path`/v1/relay/accounts/${user}`, {disabled});
    toast(disabled ? 'The account can send no more comments.' : 'The account can send comments again.');
  };

  function comment(c) {
    const address = path`/v1/comments/${c.id}`, isSuspect = c.state === 'held' || c.state === 'spam';
    return h('article.post', {'data-key': c.id}, h('label.picker', ticked.box(c, `Select the comment by ${c.name || c.author}`), avatar({id: c.author, name: c.name})), h('div',
      h('header', h('a', {href: `#/comments/${state}${search({user: c.author})}`, title: 'Only this user’s comments'}, h('bdi', c.name || c.author)),
        c.name && c.name !== c.author && h('bdi.handle', c.author), badge(c.state), when(c.created_at)),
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
  const text = input('text', {type: 'search', maxlength: 200, value: query.get('text')}), user = input('user', {type: 'search', value: query.get('user')});
  const filter = () => ({text: text.value.trim(), user: user.value.trim()});
  text.oninput = user.oninput = debounced(() => {
    if (signal.aborted) return;
    setQuery(search(filter()));
    pages.reset();
    list.refresh();
  }, 250);
  const none = next => next ? empty('None so far', 'Older goes on looking from here.')
    : search(filter()) ? empty('No comment fits', 'Text is looked for in comments, names, pages and reasons. A user’s id must be exact.') : empty(...views.get(state).slice(1));
  const list = live(signal, {
    every: 5000, steady: true,
    load: () => Promise.all([pages.read('comments', '/v1/comments', {state, limit: 50, ...filter()}), get('/v1/comments/counts')]),
    render([page, counts]) {
      const at = name => `#/comments/${name}${search(filter())}`;
      ticked.show(page.comments);
      paint(states, tabs('States', at(state), [...views].map(([name, [label]]) => [at(name), label, h('b', whole(counts[name] ?? 0))])));
      return [page.comments.length ? h('div.posts', page.comments.map(comment)) : none(page.next), pages.buttons(page.next)];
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
    h('div.columns.aside', h('section.card', {id: 'comments'}, h('div.filters', field('Find text', text), field('By the user', user)), ticked.bar, list),
      h('div.stack', card({id: 'accounts', title: 'Disabled accounts', about: 'They can send no comments'}, accounts), verdicts)),
  ];
}
