import {exchange, get, path, search} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {bytes, count, milliseconds, sentence, short, whole} from '../lib/format.js';
import {field, input} from '../lib/forms.js';
import {live, pager} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, meter, tabs} from '../lib/parts.js';
import {avatar, excerptsOf, homeOf, nameOf, postView} from '../lib/post.js';

const lists = new Map([['timeline', 'Home'], ['posts', 'Posts'], ['mentions', 'Mentions']]);

const tiers = {
  queue: 'Its keys were in a queue, in memory.',
  store: 'It went to the database, as a first read or a deep page does.',
  archive: 'It reached posts that are old enough to be in the archive.',
};

const reason = ({type, user, feed}) => ({repost: `reposted by ${user}`, feed: `from ${feed}`, mention: 'mention'})[type];

const people = authors => h('div.people', authors.map(author => h('a', {href: homeOf(author.id)}, avatar(author), h('bdi', {title: nameOf(author)}, author.id))));

const item = ({cursor, post, reasons, unavailable}) => postView({...post, excerpts: excerptsOf(post)}, cursor,
  [...reasons.slice(0, 4).map(reason), post.reply_to && 'reply', post.visibility === 'followers' && 'followers only',
    unavailable && 'the archive could not be read'].filter(Boolean).map(chip));

function timeline(signal, user, list) {
  const pages = pager(() => posts.refresh().then(() => scrollTo(0, 0)), ['Newer', 'Older']);
  const posts = live(signal, {
    async load() {
      const began = performance.now();
      const {data, headers} = await exchange('GET', path`/v1/users/${user}/${list}` + search({limit: 20, cursor: pages.cursor}));
      return {...data, tier: headers.get('Millrace-Tier'), took: performance.now() - began};
    },
    render: ({items, next, tier, took}) => [
      h('p.notice', {id: 'tier'}, badge(tier, `Served by the ${tier}`), h('span', tiers[tier], ` The round trip took ${milliseconds(took)}.`)),
      items.length ? h('div.posts', items.map(item))
        : empty('Nothing here', list === 'timeline' ? 'This user has written nothing, and follows no one who has. Check the id: any is accepted.' : 'No post is in this list.'),
      pages.buttons(next),
    ],
  });
  const at = name => `#/timelines${search({user, list: name})}`;
  return h('section.card', {id: 'timeline'},
    h('header', tabs('Lists', at(list), [...lists].map(([name, label]) => [at(name), label])), button('Read again', posts.refresh, 'small')), posts);
}

const profile = (signal, user) => h('section.card', live(signal, {
  load: () => Promise.all([get(path`/v1/users/${user}`), get(path`/v1/users/${user}/following`, {limit: 12})]),
  render: ([author, {items, next}]) => [
    h('div.profile', avatar(author), h('div', h('h2', h('bdi', nameOf(author))), h('bdi.muted', author.id)), author.hidden && badge('disabled', 'Hidden')),
    author.bio && h('p', {dir: 'auto'}, author.bio),
    h('h3', next ? 'Latest follows' : 'Follows'),
    items.length ? [people(items.filter(({type}) => type === 'user')), items.some(({type}) => type === 'feed') &&
      h('span.chips', items.filter(({type}) => type === 'feed').map(({id}) => chip(id)))] : h('p.muted', 'No one.'),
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
