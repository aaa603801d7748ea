import {create, path} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {when, whole, words} from '../lib/format.js';
import {ask, check, field, input, nameField, only, select} from '../lib/forms.js';
import {live, pager} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, table} from '../lib/parts.js';
import {ranking} from './ranking.js';
import {stream, traits} from './stream.js';
import {deliveryFields, readDelivery} from './stream_settings.js';

function newStream() {
  const kindIs = kind => data => data.get('kind') === kind;
  ask({
    title: 'New stream', action: 'Make the stream',
    fields: [
      nameField(),
      field('It selects', select('kind', [['rules', 'Posts that match its rules'], ['firehose', 'Every post'], ['sample', 'A sample of posts'],
        ['links', 'Posts with links'], ['mentions', 'Mentions of some users']])),
      only(kindIs('sample'), field('Percent', input('percent', {type: 'number', min: 1, max: 100, value: 10, required: true}))),
      only(kindIs('mentions'), field('Users', input('users', {required: true}), 'Separated by spaces or commas.')),
      deliveryFields({}),
      check('enrich', 'links', 'Expand short links first', 'Posts wait for their links. This cannot be changed later.'),
    ],
    async submit(data) {
      await create(path`/v1/streams/${data.get('name')}`, {kind: data.get('kind'), ...readDelivery(data), enrich: data.getAll('enrich'),
        percent: data.has('percent') ? Number(data.get('percent')) : undefined, users: data.has('users') ? words(data.get('users')) : undefined});
      location.hash = `#/streams/${data.get('name')}`;
    },
  });
}

/** streams reads its list once, as the server counts each stream's rules for it. */
export function streams(visit) {
  if (visit.id) return stream(visit);
  const pages = pager(() => list.refresh());
  const list = live(visit.signal, {
    load: () => pages.read('streams', '/v1/streams', {limit: 25}),
    render: page => [page.streams.length ? table(page.streams, s => s.name, [
      ['Name', s => h('a.name', {href: `#/streams/${s.name}`}, s.name), 'lead'],
      ['Selects', s => h('span.chips', traits(s).map(chip), s.state.throttled && badge('held', 'Throttled'))],
      ['Rules', s => s.kind === 'rules' ? whole(s.rules) : '–', 'number'],
      ['Matches today', s => whole(s.state.today.matches), 'number'],
      ['Made', s => when(s.created_at), 'number'],
    ]) : empty('No streams yet', 'A stream picks posts out of everything that comes in. Make one, give it a rule, and watch its matches here.'),
    pages.buttons(page.next)],
  });
  return [
    heading('Streams', 'Open one to watch its matches and edit its rules.', button('New stream', newStream, 'primary')),
    card({title: 'All streams'}, list),
    ranking(visit.signal),
  ];
}
