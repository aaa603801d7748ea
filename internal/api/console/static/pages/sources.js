import {call, create, get, path, reread} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {count, when, whole} from '../lib/format.js';
import {ask, destroy, field, input, nameField, only, reveal, select} from '../lib/forms.js';
import {live, pager} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, table, toast} from '../lib/parts.js';

const kinds = {feed: 'RSS, Atom or JSON Feed', bluesky: 'Bluesky Jetstream', mastodon: 'Mastodon', http: 'A stream over HTTP'};

const address = (name, url) => [h('b.name', name), h('small.url', {title: url}, url)];

const urlField = () => field('URL', input('url', {type: 'url', required: true}), ['A private address needs ', h('code', '--outbound-allow'), '.']);

const trouble = (error, ...notes) => [error && h('span.error', error), notes.filter(Boolean).map(note => h('small', note)),
  !error && !notes.some(Boolean) && h('span.muted', 'None')];

const remove = (address, seen) => reread(address, seen).then(() => call('DELETE', address));

function sourceCard(signal) {
  const at = name => path`/v1/sources/${name}`;
  // The settings are read afresh, so that this undoes no one else's change.
  const put = async (seen, changes) => {
    await call('PUT', at(seen.name), {...await reread(at(seen.name), seen), ...changes});
    await list.refresh();
  };
  const add = () => ask({
    title: 'New source', action: 'Connect',
    fields: [nameField(), field('Kind', select('kind', Object.entries(kinds))), urlField(),
      field(['Token ', h('small', 'optional')], input('token', {type: 'password'}), 'Sent as a bearer token, and never shown again.')],
    async submit(data) {
      await create(at(data.get('name')), {kind: data.get('kind'), url: data.get('url'), token: data.get('token') || undefined});
      await list.refresh();
    },
  });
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
    load: () => get('/v1/sources', {limit: 25, cursor: pages.cursor}),
    render: page => [page.sources.length ? table(page.sources, s => s.name, [
      ['Source', s => [address(s.name, s.url), s.title && h('small', h('bdi', s.title))], 'lead'],
      ['Kind', s => chip(s.kind)],
      ['State', s => [badge(s.state), s.status.next_attempt_at && h('small', 'next try ', when(s.status.next_attempt_at))]],
      ['Posts', s => [whole(s.status.accepted), s.status.last_event_at && h('small', when(s.status.last_event_at))], 'number'],
      ['Last error', ({status}) => trouble(status.error, status.notice, status.rejected > 0 && `${whole(status.rejected)} rejected: ${status.rejection}`), 'wide'],
      ['Actions', s => [s.state === 'retrying' && button('Retry', () => put(s), 'small'),
        button(s.paused ? 'Resume' : 'Pause', () => put(s, {paused: !s.paused}), 'small'),
        destroy('Delete', `Delete ${s.name}?`, 'It stops, and forgets its place. Its posts stay.', () => remove(at(s.name), s).finally(list.refresh))], 'tools'],
    ]) : empty('No sources yet', 'A source is a connection that the server keeps up: to Bluesky, Mastodon, a feed, or any stream over HTTP.'), pages.buttons(page.next)],
  });
  return card({id: 'sources', title: 'Sources', about: 'Where posts come from', actions: [button('Import OPML', importFeeds), button('New source', add, 'primary')]}, list);
}

function webhookCard(signal) {
  const at = name => path`/v1/webhooks/${name}`;
  const retry = async name => {
    const {url, stream, events, batch_size} = await get(at(name));
    await call('PUT', at(name), {url, stream, events, batch_size});
    await list.refresh();
  };
  async function add() {
    const {streams} = await get('/v1/streams', {limit: 200});
    const sends = what => data => data.get('sends') === what;
    ask({
      title: 'New webhook', action: 'Make the webhook',
      fields: [nameField(), urlField(), field('It sends', select('sends', [['stream', 'A stream’s events'], ['events', 'The server’s own events']])),
        only(sends('stream'), field('Stream', input('stream', {required: true, list: 'stream-names'})), h('datalist', {id: 'stream-names'}, streams.map(s => h('option', s.name)))),
        only(sends('events'), field('Events', input('events', {required: true, value: 'spotlight.*'}), 'Separated by spaces.'))],
      async submit(data) {
        const {secret} = await create(at(data.get('name')), {url: data.get('url'), stream: data.get('stream') ?? undefined, events: data.get('events')?.trim().split(/\s+/)});
        reveal('The webhook’s secret', 'The receiver checks each request’s signature with it. It is not shown here again.', secret);
        await list.refresh();
      },
    });
  }
  const list = live(signal, {
    every: 2000, steady: true,
    load: () => get('/v1/webhooks'),
    render: ({webhooks}) => webhooks.length ? table(webhooks, w => w.name, [
      ['Webhook', w => address(w.name, w.url), 'lead'],
      ['Sends', w => w.stream ? h('a', {href: `#/streams/${w.stream}`}, w.stream) : h('span.chips', w.events.map(chip))],
      ['State', w => [badge(w.state), w.retry_at && h('small', 'next try ', when(w.retry_at))]],
      ['Delivered', w => [whole(w.delivered), w.delivered_at && h('small', when(w.delivered_at))], 'number'],
      ['Last error', w => trouble(w.error, w.failures > 0 && count(w.failures, 'failed attempt')), 'wide'],
      ['Actions', w => [w.state !== 'active' && button('Retry', () => retry(w.name), 'small'),
        destroy('Delete', `Delete ${w.name}?`, 'What it has yet to deliver is not sent.', () => remove(at(w.name), w).finally(list.refresh))], 'tools'],
    ]) : empty('No webhooks yet', 'A webhook posts a stream’s events to your server, in order and signed, and tries again until they are taken.'),
  });
  return card({id: 'webhooks', title: 'Webhooks', about: 'Where events are sent', actions: button('New webhook', add, 'primary')}, list);
}

export const sources = ({signal}) => [heading('Sources and webhooks', 'The connections that the server keeps up, in and out.'), sourceCard(signal), webhookCard(signal)];
