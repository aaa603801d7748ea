import {base, call, get, path, reread} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {count, whole} from '../lib/format.js';
import {destroy} from '../lib/forms.js';
import {live, pager, watch} from '../lib/live.js';
import {button, card, chip, command, empty, heading, toast} from '../lib/parts.js';
import {postView} from '../lib/post.js';
import {ruleEditor} from './editor.js';
import {ranking} from './ranking.js';

const tailPosts = 30;

export const traits = s => [
  {rules: 'by rules', firehose: 'every post', sample: `${s.percent}% of posts`, links: 'posts with links', mentions: `mentions of ${count(s.users?.length, 'user')}`}[s.kind],
  s.enrich?.length > 0 && 'links expanded', s.format !== 'native' && `format ${s.format}`, s.deletes === 'all' && 'with deletes', s.feed && `filed under ${s.feed}`,
].filter(Boolean);

function tail(signal, name) {
  const list = h('div.posts.tail', {tabindex: 0, role: 'group', 'aria-label': 'Matches'}), pace = h('span');
  let shown = [], cursor, paused = false, serial = 0;
  // Posts must not move from under someone who has scrolled down, or gone to a link among them.
  const isHeld = () => paused || list.scrollTop > 0 || list.querySelector('a:focus');
  const {status, refresh} = watch(signal, {
    every: 1000,
    load: () => isHeld() ? undefined : get(path`/v1/insight/tail/${name}`, {cursor, limit: cursor ? 10 : tailPosts}),
    show(reply) {
      if (!reply || isHeld()) return paint(pace, paused ? 'Paused' : 'Held while you read. Scroll up to go on.');
      paint(pace, h('i.pulse'), cursor && reply.skipped ? `The newest matches; ${whole(reply.skipped)} more went by` : 'Matches as they come');
      cursor = reply.cursor;
      shown = [...reply.posts.map(post => ({post, key: serial++})), ...shown].slice(0, tailPosts);
      paint(list, shown.length ? shown.map(({post, key}) => postView(post, key, post.rules?.map(rule => chip(rule.tag || rule.value)),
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

function rules(signal, name, changed) {
  const change = async body => {
    await call('POST', path`/v1/streams/${name}/rules`, body).finally(() => Promise.all([list.refresh(), changed()]));
  };
  const editor = ruleEditor(signal, async (rule, seen) => {
    await change({add: [rule], expect: seen && [seen]});
    toast('The rule is saved. It applies to every post from now on.');
  });
  const row = rule => h('li', {'data-key': rule.id}, h('div', h('code', rule.value), rule.tag && chip(rule.tag)),
    h('div.actions', button('Edit', () => editor.edit(rule), 'small'),
      destroy('Delete', 'Delete this rule?', h('code', rule.value), () => change({delete: [rule.id], expect: [rule]}))));
  const pages = pager(() => list.refresh());
  const list = live(signal, {
    load: () => get(path`/v1/streams/${name}/rules`, {limit: 8, cursor: pages.cursor}),
    render: page => [page.rules.length ? h('ul.rows', page.rules.map(row)) : empty('No rules yet', 'Until it has one, this stream selects nothing.'), pages.buttons(page.next)],
  });
  return [editor, card({id: 'rules', title: 'Rules'}, list)];
}

/** stream is the page of one stream. */
export function stream({id: name, signal}) {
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
      const reading = card({title: 'Read it from a program'}, command(`curl -N -H "Authorization: Bearer $MILLRACE_KEY" \\\n  ${base}/v1/streams/${name}/events`));
      body.append(h('div.columns', tail(signal, name), h('div.stack', byRules && rules(signal, name, refresh), reading)), byRules ? ranking(signal, name) : '');
    },
  });
  return [heading([h('a', {href: '#/streams'}, 'Streams'), h('span.muted', ' / '), name], about, actions), status, body];
}
