import {base, call, get, path, reread, search} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {count, whole} from '../lib/format.js';
import {destroy, field, input} from '../lib/forms.js';
import {debounced, live, pager, watch} from '../lib/live.js';
import {button, card, chip, command, empty, heading, toast} from '../lib/parts.js';
import {setQuery} from '../lib/place.js';
import {postView, ruleLink} from '../lib/post.js';
import {ruleEditor} from './editor.js';
import {ranking} from './ranking.js';
import {settingsCard} from './stream_settings.js';

const tailPosts = 30, rulesPerPage = 20;

export const traits = s => [
  {rules: 'by rules', firehose: 'every post', sample: `${s.percent}% of posts`, links: 'posts with links', mentions: `mentions of ${count(s.users?.length, 'user')}`}[s.kind],
  s.enrich?.length > 0 && 'links expanded', s.format !== 'native' && `format ${s.format}`, {all: 'with all deletes', matched: 'with its deletes'}[s.deletes],
  s.dedupe && `dedupe ${s.dedupe}`, s.feed && `filed under ${s.feed}`,
].filter(Boolean);

function tail(signal, name) {
  const list = h('div.posts.tail', {tabindex: 0, role: 'group', 'aria-label': 'Matches'}), pace = h('span');
  let shown = [], cursor, paused = false, serial = 0;
  // Posts must not move from under someone who has scrolled down, or gone to a link among them.
  const isHeld = () => paused || list.scrollTop > 0 || list.querySelector('a:focus');
  const {status, refresh} = watch(signal, {
    every: 1000,
    async load() {
      const wasHeld = isHeld(), receipt = shown.map(({post}) => post.receipt);
      return {wasHeld, ...await get(path`/v1/insight/tail/${name}`, {cursor, receipt, limit: wasHeld ? 1 : cursor ? 10 : tailPosts})};
    },
    show(reply) {
      shown = shown.filter(({post}) => !reply.withdrawn.includes(post.receipt));
      if (reply.wasHeld || isHeld()) {
        paint(pace, paused ? 'Paused' : 'Held while you read. Scroll up to go on.');
      } else {
        paint(pace, h('i.pulse'), cursor && reply.skipped ? `The newest matches; ${whole(reply.skipped)} more went by` : 'Matches as they come');
        cursor = reply.cursor;
        shown = [...reply.posts.map(post => ({post, key: serial++})), ...shown].slice(0, tailPosts);
      }
      paint(list, shown.length ? shown.map(({post, key}) => postView(post, key,
        post.rules?.map(rule => h('a.chip', {href: ruleLink(name, rule.id), title: rule.value}, h('bdi', rule.tag || rule.value))),
        post.rule_count > post.rules?.length && `and ${whole(post.rule_count - post.rules.length)} more`,
      )) : empty('Waiting for a match', 'Posts that this stream selects from now on appear here.'));
    },
  });
  const pause = button('Pause', () => {
    paused = !paused;
    pause.textContent = paused ? 'Resume' : 'Pause';
    list.scrollTop = 0;
    return refresh();
  }, 'small');
  return card({id: 'tail', title: 'Live tail', about: pace, actions: pause}, status, list);
}

function rules(signal, s, query, changed) {
  const {name} = s;
  let id = query.get('rule');
  const change = async body => {
    await call('POST', path`/v1/streams/${name}/rules`, body).finally(() => Promise.all([list.refresh(), changed()]));
  };
  const editor = ruleEditor(signal, s, async (rule, seen) => {
    await change({add: [rule], expect: seen && [seen]});
    toast('The rule is saved. It applies to every post from now on.');
  });
  const row = rule => h('li', {'data-key': rule.id}, h('div', h('code', rule.value),
    rule.tag && h('a.chip', {href: `#/streams/${name}${search({tag: rule.tag})}`}, h('bdi', rule.tag))),
    h('div.actions', button('Edit', () => editor.edit(rule), 'small'),
      destroy('Delete', 'Delete this rule?', h('code', rule.value), () => change({delete: [rule.id], expect: [rule]}))));
  const pages = pager(() => list.refresh());
  const text = input('text', {type: 'search', value: query.get('text')}), tag = input('with_tag', {type: 'search', value: query.get('tag')});
  function narrow() {
    if (signal.aborted) return;
    id = undefined;
    setQuery(search({text: text.value, tag: tag.value}));
    pages.reset();
    return list.refresh();
  }
  text.oninput = tag.oninput = debounced(narrow, 250);
  const none = () => id ? empty('That rule is gone', 'It has been deleted since.')
    : text.value || tag.value ? empty('No rule fits', 'Text is looked for in rules, tags and ids. A tag must be exact.')
      : empty('No rules yet', 'Until it has one, this stream selects nothing.');
  const list = live(signal, {
    load: () => pages.read('rules', path`/v1/streams/${name}/rules`, {limit: rulesPerPage, id, text: text.value.trim(), tag: tag.value}),
    render: page => [id && h('p.notice.info', h('span', 'The rule that was linked to'), button('Show all rules', narrow, 'small')),
      page.rules.length ? h('ul.rows', page.rules.map(row)) : none(), pages.buttons(page.next)],
  });
  const found = card({id: 'rules', title: 'Rules'}, h('div.filters', field('Find text', text), field('With the tag', tag)), list);
  return id || tag.value || text.value ? [found, editor] : [editor, found];
}

/** stream is the page of one stream. */
export function stream({id: name, query, signal}) {
  const about = h('span.chips'), body = h('div.stack'), actions = h('div.actions');
  const {status, refresh} = watch(signal, {
    load: () => get(path`/v1/streams/${name}`),
    show(s) {
      const byRules = s.kind === 'rules';
      paint(about, [...traits(s), ...byRules ? [count(s.rules, 'rule')] : []].map(chip));
      if (body.hasChildNodes()) return;
      actions.append(destroy('Delete stream', `Delete ${name}?`, 'Its rules go with it, and its readers are cut off.', async () => {
        await reread(path`/v1/streams/${name}`, s);
        await call('DELETE', path`/v1/streams/${name}`);
        location.hash = '#/streams';
      }));
      const reading = card({title: 'Read it from a program', about: ['Set ', h('code', 'MILLRACE_KEY'), ' to a ', h('a', {href: '#/keys'}, 'key'), ' with the scope streams.']},
        command(`curl -N -H "Authorization: Bearer $MILLRACE_KEY" \\\n  ${base}/v1/streams/${name}/events`));
      const columns = h('div.columns', {class: query.size > 0 && 'sought'}, tail(signal, name), h('div.stack', byRules ? rules(signal, s, query, refresh) : reading));
      body.append(columns, settingsCard(signal, s, refresh), ...byRules ? [ranking(signal, name), reading] : []);
    },
  });
  return [heading([h('a', {href: '#/streams'}, 'Streams'), h('span.muted', ' / '), name], about, actions), status, body];
}
