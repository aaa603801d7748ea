import {call, get, path, reread} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {count, duration, when, whole} from '../lib/format.js';
import {ask, destroy, field, input} from '../lib/forms.js';
import {live, pager} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, table, toast} from '../lib/parts.js';
import {forPage} from '../lib/wording.js';
import {addSource, editSource, putSource} from './source_form.js';
import {addWebhook, editWebhook, putWebhook} from './webhook_form.js';

const address = (name, url) => [h('b.name', name), h('small.url', {title: url}, url)];

const trouble = (error, ...notes) => [error && h('span.error', error), notes.filter(Boolean).map(note => h('small', note)),
  !error && !notes.some(Boolean) && h('span.muted', 'None')];

const remove = (address, seen) => reread(address, seen).then(() => call('DELETE', address));

function sourceCard(signal) {
  const at = name => path`/v1/sources/${name}`;
  const put = (seen, changes) => putSource(seen, changes).then(list.refresh);
  const checkNow = seen => put(seen).then(() => toast(`Checking ${seen.name} now.`));
  const importFeeds = () => ask({
    title: 'Import feeds', action: 'Import',
    fields: field('OPML file', input('file', {type: 'file', required: true}), 'As a feed reader exports it. Each feed becomes a source.'),
    async submit(data) {
      const {created, existing, errors} = await call('POST', '/v1/sources', data.get('file'));
      toast(`${count(created.length, 'source')} made, and ${whole(existing)} there already.` +
        (errors.length ? ` ${count(errors.length, 'feed')} left out, the first because: ${errors[0].reason}` : ''), errors.length ? 'bad' : undefined);
      await list.refresh();
    },
  });
  const pages = pager(() => list.refresh());
  const list = live(signal, {
    every: 2000, steady: true,
    load: () => pages.read('sources', '/v1/sources', {limit: 25}),
    render: page => [page.sources.length ? table(page.sources, s => s.name, [
      ['Source', s => [address(s.name, s.url), s.title && h('small', h('bdi', s.title))], 'lead'],
      ['Kind', s => h('span.chips', [s.kind, s.follows && 'follows', s.likes && 'likes', s.store !== 'forever' && (s.store === 'none' ? 'not stored' : `stored ${s.store}`)].filter(Boolean).map(chip))],
      ['State', s => [badge(s.state), s.status.next_attempt_at && h('small', s.state === 'idle' ? 'next check ' : 'next try ', when(s.status.next_attempt_at))]],
      ['Taken in', s => [whole(s.status.taken), s.status.last_event_at && h('small', when(s.status.last_event_at))], 'number'],
      ['Last error', ({status}) => trouble(status.error, status.notice, status.rejected > 0 && `${whole(status.rejected)} rejected: ${status.rejection}`), 'wide'],
      ['Actions', s => [s.kind === 'feed' ? !s.paused && button('Check now', () => checkNow(s), 'small') : s.state === 'retrying' && button('Retry', () => put(s), 'small'),
        button('Edit', () => editSource(s, list.refresh), 'small'),
        button(s.paused ? 'Resume' : 'Pause', () => put(s, {paused: !s.paused}), 'small'),
        destroy('Delete', `Delete ${s.name}?`, 'It stops, and forgets its place. Its posts stay.', () => remove(at(s.name), s).finally(list.refresh))], 'tools'],
    ]) : empty('No sources yet', 'A source is a connection that the server keeps up: to Bluesky, Mastodon, a feed, or any stream over HTTP.'), pages.buttons(page.next)],
  });
  return card({id: 'sources', title: 'Sources', about: 'Where posts come from', actions: [button('Import OPML', importFeeds), button('New source', () => addSource(list.refresh), 'primary')]}, list);
}

function webhookCard(signal) {
  const at = name => path`/v1/webhooks/${name}`;
  const list = live(signal, {
    every: 2000, steady: true,
    load: () => get('/v1/webhooks'),
    render: ({webhooks}) => webhooks.length ? table(webhooks, w => w.name, [
      ['Webhook', w => address(w.name, w.url), 'lead'],
      ['Sends', w => h('span.chips', w.stream ? h('a', {href: `#/streams/${w.stream}`}, w.stream) : w.events.map(chip),
        w.format !== 'json' && chip(w.format), w.interval_seconds > 0 && chip(`digest every ${duration(w.interval_seconds)}`))],
      ['State', w => [badge(w.state), w.retry_at && h('small', 'next try ', when(w.retry_at))]],
      ['Delivered', w => [whole(w.delivered), w.delivered_at && h('small', when(w.delivered_at))], 'number'],
      ['Last error', w => trouble(w.error && forPage(w.error), w.failures > 0 && count(w.failures, 'failed attempt')), 'wide'],
      ['Actions', w => [w.state !== 'active' && button('Retry', () => putWebhook(w).then(list.refresh), 'small'),
        button('Edit', () => editWebhook(w, list.refresh), 'small'),
        destroy('Delete', `Delete ${w.name}?`, 'What it has yet to deliver is not sent.', () => remove(at(w.name), w).finally(list.refresh))], 'tools'],
    ]) : empty('No webhooks yet', 'A webhook posts a stream’s events to your server, in order and signed, and tries again until they are taken.'),
  });
  return card({id: 'webhooks', title: 'Webhooks', about: 'Where events are sent', actions: button('New webhook', () => addWebhook(list.refresh), 'primary')}, list);
}

export const sources = ({signal}) => [heading('Sources and webhooks', 'The connections that the server keeps up, in and out.'), sourceCard(signal), webhookCard(signal)];
