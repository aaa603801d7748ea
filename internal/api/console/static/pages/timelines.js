import {exchange, get, path, search} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {bytes, count, milliseconds, sentence, short, whole} from '../lib/format.js';
import {field, input} from '../lib/forms.js';
import {itemView} from '../lib/items.js';
import {live, pager} from '../lib/live.js';
import {badge, button, card, empty, heading, meter, tabs} from '../lib/parts.js';
import {avatar, homeOf, nameOf} from '../lib/post.js';
import {feedLink} from './feeds.js';

const lists = new Map([['timeline', 'Home'], ['posts', 'Posts'], ['mentions', 'Mentions']]);

const tiers = {
  queue: 'Its keys were in a queue, in memory.',
  store: 'It went to the database, as a first read or a deep page does.',
  archive: 'It reached posts that are old enough to be in the archive.',
};

const people = authors => h('div.people', authors.map(author => h('a', {href: homeOf(author.id)}, avatar(author), h('bdi', {title: nameOf(author)}, author.id))));

/** whyEmpty explains an empty home by what is known of its reader. */
async function whyEmpty(user) {
  const [follows, mutes] = await Promise.all(['following', 'mutes'].map(list => get(path`/v1/users/${user}/${list}`, {limit: 1})));
  if (!follows.items.length) return 'This user follows no one, and has no post to show. Check the id: any is accepted.';
  return mutes.items.length ? 'Those whom this user follows have written nothing that they may see, or are muted.'
    : 'Those whom this user follows have written nothing that they may see.';
}

function timeline(signal, user, list) {
  const pages = pager(() => posts.refresh().then(() => scrollTo(0, 0)), ['Newer', 'Older']);
  const posts = live(signal, {
    async load() {
      const began = performance.now();
      const {data, headers} = await exchange('GET', path`/v1/users/${user}/${list}` + search({limit: 20, cursor: pages.cursor}));
      const took = performance.now() - began, isEmptyHome = list === 'timeline' && !data.items.length && !data.next && !pages.cursor;
      return {...data, tier: headers.get('Millrace-Tier'), took, why: isEmptyHome && await whyEmpty(user)};
    },
    render: ({items, next, tier, took, why}) => [
      h('p.notice', {id: 'tier'}, badge(tier, `Served by the ${tier}`), h('span', tiers[tier], ` The round trip took ${milliseconds(took)}.`)),
      items.length ? h('div.posts', items.map(item => itemView(item)))
        : empty('Nothing here', why || (next || pages.cursor ? 'No post is on this page.' : 'No post is in this list.')),
      pages.buttons(next),
    ],
  });
  const at = name => `#/timelines${search({user, list: name})}`;
  return h('section.card', {id: 'timeline'},
    h('header', tabs('Lists', at(list), [...lists].map(([name, label]) => [at(name), label])), button('Read again', posts.refresh, 'small')), posts);
}

const profile = (signal, user) => h('section.card', live(signal, {
  load: () => Promise.all([get(path`/v1/users/${user}`), ...['following', 'mutes', 'blocks'].map(list => get(path`/v1/users/${user}/${list}`, {limit: 12}))]),
  render: ([author, {items, next}, mutes, blocks]) => [
    h('div.profile', avatar(author), h('div', h('h2', h('bdi', nameOf(author))), h('bdi.muted', author.id)), author.hidden && badge('disabled', 'Hidden'), author.private && badge('', 'Private')),
    author.bio && h('p', {dir: 'auto'}, author.bio),
    h('p.muted', [count(author.counts.posts, 'post'), count(author.counts.followers, 'follower'), `follows ${whole(author.counts.following)}`].join(' · ')),
    h('h3', next ? 'Latest follows' : 'Follows'),
    items.length ? [people(items.filter(({type}) => type === 'user')), items.some(({type}) => type === 'feed') &&
      h('span.chips', items.filter(({type}) => type === 'feed').map(({id}) => h('a.chip', {href: feedLink(id)}, h('bdi', id))))] : h('p.muted', 'No one.'),
    [['mutes', mutes], ['blocks', blocks]].map(([name, page]) => page.items.length > 0 && [h('h3', page.next ? `Latest ${name}` : sentence(name)), people(page.items)]),
  ],
}));

const tierCard = signal => card({title: 'Pages by tier', about: 'How deep each read has had to go'}, live(signal, {
  every: 3000,
  load: () => get('/v1/stats'),
  render({timelines: {pages, queues, queue_entries, queue_bytes}}) {
    const total = Math.max(1, Object.values(pages).reduce((a, b) => a + b, 0));
    return [h('ol.ranking', Object.keys(tiers).map(tier => h('li', h('span', sentence(tier)), h('b', whole(pages[tier] ?? 0)), meter((pages[tier] ?? 0) / total)))),
      h('p.muted', `${count(queues, 'queue')} with ${short(queue_entries)} keys, in ${bytes(queue_bytes)}`)];
  },
}));

const suggestions = signal => card({title: 'Whose home?', about: 'Type a user’s id, or choose someone who has posted lately'}, live(signal, {
  load: () => get('/v1/insight/authors', {limit: 24}, signal),
  render: ({authors}) => authors.length ? people(authors) : empty('No one has posted lately', 'A user needs no registration: their home is there once they post or follow.'),
}));

export function timelines({query, signal}) {
  const user = query.get('user'), list = lists.has(query.get('list')) ? query.get('list') : 'timeline';
  const id = input('user', {required: true, value: user, placeholder: 'ada'});
  const onsubmit = event => {
    event.preventDefault();
    location.hash = homeOf(id.value);
  };
  return [
    heading('Timelines', 'Any user’s home, as your app would get it.', h('form.inline', {onsubmit}, field('User', id), h('button.primary', 'Show'))),
    h('div.columns.aside', user ? timeline(signal, user, list) : suggestions(signal), h('div.stack', user && profile(signal, user), tierCard(signal))),
  ];
}
