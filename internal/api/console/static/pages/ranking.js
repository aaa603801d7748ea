import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {count, percent} from '../lib/format.js';
import {live} from '../lib/live.js';
import {button, card, empty, meter} from '../lib/parts.js';
import {ruleLink} from '../lib/post.js';

/** ranking lists the noisiest and costliest rules, of one stream or of all. It is measured only when asked for, as that takes work. */
export function ranking(signal, stream) {
  const list = (title, about, loads, score, describe, none) => h('div', h('h3', title), h('p.muted', about),
    loads.length ? h('ol.ranking', loads.map(load => h('li',
      h('a.rule', {href: ruleLink(load.stream, load.rule.id), title: load.rule.value}, h('code', load.rule.value)), h('b', describe(load)), meter(score(load) / score(loads[0])),
      !stream && h('a.owner', {href: `#/streams/${load.stream}`}, load.stream)))) : h('p.empty', none));
  const lists = live(signal, {
    load: () => get('/v1/insight/rules', {stream, limit: 6}, signal),
    render: ({sample, cost, noisiest, costliest}) => sample.posts ? h('div.columns',
      list('Noisiest', `Share of the last ${count(sample.posts, 'post')} that each matched`, noisiest,
        load => load.matches, load => percent(load.matches / sample.posts), 'No rule matched.'),
      list('Costliest', 'Share of the work of running rules in full', costliest,
        load => load.cost, load => percent(load.cost / cost), 'The index alone settled every post.'),
    ) : empty('Nothing to measure yet', 'Rules are measured on recent posts, and there are none.'),
  });
  return card({id: 'ranking', title: 'Noisiest and costliest rules', actions: button('Measure again', lists.refresh, 'small')}, lists);
}
