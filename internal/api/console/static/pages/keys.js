import {Problem, call, get, path} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {when, words} from '../lib/format.js';
import {ask, check, destroy, field, input, only, reveal} from '../lib/forms.js';
import {live} from '../lib/live.js';
import {badge, button, card, chip, empty, heading, table} from '../lib/parts.js';

const scopes = {
  ingest: 'Send, edit and delete posts', streams: 'Make and read streams', timelines: 'Users, follows and homes', spotlight: 'Members, entries and blocks',
  comments: 'Send one user’s comments', partner: 'Send comments for its users', metrics: 'Read counts and metrics', admin: 'Everything, and this console',
};

function newKey(made) {
  const has = (...some) => data => data.getAll('scopes').some(scope => some.includes(scope));
  ask({
    title: 'New key', action: 'Make the key',
    fields: [
      field('Name', input('name', {required: true, maxlength: 512}), 'A note on what it is for.'),
      h('fieldset.scopes', h('legend', 'Scopes'), Object.entries(scopes).map(([scope, hint]) => check('scopes', scope, scope, hint))),
      only(has('streams'), field('Only these streams', input('streams'), 'Separated by spaces. Leave it empty for all.'),
        field('Its own feeds', input('feeds'), 'Those that these streams may fill, and that it may read and clean.')),
      only(has('comments'), field('User', input('user'), 'Whose comments it sends. Left empty, the key is its own user.')),
      only(has('partner'), field('Providers', input('providers'), 'Those whose users it may vouch for, separated by spaces.'),
        field('Its own blogs', input('blogs'), 'The URLs of those whose standing comments it may supply.')),
      field('Requests a day', input('daily_limit', {type: 'number', min: 1}), 'By default only the comment relay has a limit: 500, and none for a partner.'),
      check('read_only', 'on', 'Read-only', 'It can change nothing'),
    ],
    async submit(data) {
      if (!data.has('scopes')) throw new Problem({detail: 'Choose at least one scope.'});
      const list = name => data.get(name)?.trim() ? words(data.get(name)) : undefined;
      const {key} = await call('POST', '/v1/keys', {name: data.get('name'), scopes: data.getAll('scopes'), streams: list('streams'),
        feeds: list('feeds'), read_only: data.has('read_only'),
        user: data.get('user') || undefined, providers: list('providers'), blogs: list('blogs'), daily_limit: Number(data.get('daily_limit')) || undefined});
      reveal('The new key', 'Copy it now. The server keeps only its hash, and cannot show it again.', key);
      await made();
    },
  });
}

function limits({streams, feeds, read_only, user, providers, blogs, daily_limit}) {
  const listed = (label, names) => names?.length > 0 && `${label}: ${names.slice(0, 5).join(', ')}${names.length > 5 ? ` and ${names.length - 5} more` : ''}`;
  const all = [read_only && 'read-only', listed('streams', streams), listed('feeds', feeds), user && `as ${user}`, listed('providers', providers), listed('blogs', blogs), daily_limit && `${daily_limit} requests a day`].filter(Boolean);
  return all.length ? all.join(' · ') : h('span.muted', 'None');
}

export function keys({signal, session}) {
  const change = (method, key, body) => () => call(method, path`/v1/keys/${key.id}`, body).then(list.refresh);
  const list = live(signal, {
    load: () => get('/v1/keys'),
    render: reply => reply.keys.length ? table(reply.keys, key => key.id, [
      ['Key', key => [h('b.name', h('bdi', key.name || 'Unnamed')), ' ', key.disabled && badge('disabled', 'Disabled'), key.id === session.key_id && badge('', 'Signed in'), h('small.code', key.id)], 'lead'],
      ['Scopes', key => h('span.chips', key.scopes.map(chip))],
      ['Limits', limits, 'wide'],
      ['Made', key => when(key.created_at), 'number'],
      ['Actions', key => [
        key.id !== session.key_id &&
          button(key.disabled ? 'Enable' : 'Disable', change('PATCH', key, {disabled: !key.disabled}), 'small'),
        destroy('Revoke', `Revoke ${key.name || key.id}?`, ['Its open streams end at once, and so do the user tokens that it made.',
          key.id === session.key_id && ' You signed in with it, and will be signed out.'], change('DELETE', key))], 'tools'],
    ]) : empty('No keys but the admin key', 'Give each program its own, with only the scopes that it needs, so that you can revoke it alone.'),
  });
  return [
    heading('Keys', 'Who may call the API, and for what.', button('New key', () => newKey(list.refresh), 'primary')),
    card({title: 'All keys', about: 'The first admin key is a setting of the server, and is not listed'}, list),
  ];
}
