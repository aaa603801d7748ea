import {h, svg} from '../lib/dom.js';
import {count, milliseconds, rate, short} from '../lib/format.js';

// A stage works in batches, so only a longer lag than this is worth a warning.
const lateSeconds = 3;

/** Each stage has a step along the flow, a lane across it, and the stages that feed it with the rate of each. */
function stagesOf(stats, rates) {
  const plain = Math.max(0, rates.matches - rates.enriched_matches), {enrichment, timelines} = stats;
  return [
    {name: 'Intake', step: 0, lane: 1, rate: rates.posts, unit: 'posts', note: `${short(stats.rejected)} rejected`},
    {name: 'Log', step: 1, lane: 1, from: {Intake: rates.posts}, rate: rates.posts, unit: 'posts', note: `${short(stats.posts)} this run`},
    {name: 'Matcher', step: 2, lane: 0, from: {Log: rates.posts}, rate: plain, unit: 'matches', lag: stats.lag.match},
    {name: 'Links', step: 2, lane: 1, from: {Log: rates.lookups}, rate: rates.lookups, unit: 'lookups', note: `${short(enrichment.waiting)} waiting`},
    {name: 'Store', step: 2, lane: 2, from: {Log: rates.posts}, rate: rates.posts, unit: 'posts', lag: stats.lag.store},
    {name: 'Enriched', step: 3, lane: 1, from: {Links: rates.lookups}, rate: rates.enriched_matches, unit: 'matches', lag: stats.lag.match_enriched},
    {name: 'Fan-out', step: 3, lane: 2, from: {Store: rates.fan_out}, rate: rates.fan_out, unit: 'keys', lag: stats.lag.fanout, note: count(timelines.queues, 'queue')},
    {name: 'Delivery', step: 4, lane: 0, from: {Matcher: plain, Enriched: rates.enriched_matches}, rate: rates.delivered, unit: 'events', note: count(stats.readers, 'reader')},
    {name: 'Timelines', step: 4, lane: 2, from: {'Fan-out': rates.fan_out}, rate: rates.pages, unit: 'pages', note: `${short(timelines.listeners)} live`},
  ];
}

/** channels draws the links between stages, a unit to a cell. The style sheet shows one direction, by the width. */
function channels(stages, direction) {
  const at = (along, across) => direction === 'across' ? `${along} ${across + 0.5}` : `${across + 0.5} ${along}`;
  const paths = stages.flatMap(to => Object.entries(to.from ?? {}).map(([name, flow]) => {
    const from = stages.find(stage => stage.name === name), start = from.step + 0.8, end = to.step + 0.2, middle = (start + end) / 2;
    const d = `M${at(start, from.lane)}C${at(middle, from.lane)} ${at(middle, to.lane)} ${at(end, to.lane)}`;
    return svg('g', svg('path.bed', {d}), flow > 0 && svg('path.flow', {d}));
  }));
  return svg('svg', {class: direction, viewBox: direction === 'across' ? '0 0 5 3' : '0 0 3 5', preserveAspectRatio: 'none', 'aria-hidden': 'true'}, paths);
}

export function pipeline(stats, rates) {
  const stages = stagesOf(stats, rates);
  return h('div.pipeline', channels(stages, 'across'), channels(stages, 'down'), stages.map(({name, step, lane, lag, ...stage}) =>
    h('div.stage', {'data-key': name, class: lag?.seconds > lateSeconds && 'late', style: {'--step': step + 1, '--lane': lane + 1}},
      h('h3', name), h('p', h('b', rate(stage.rate)), ' ', h('span', `${stage.unit}/s`)),
      h('small', {title: lag && `${count(lag.events, 'event')} to handle`}, lag ? `lag ${milliseconds(1000 * lag.seconds)}` : stage.note))));
}
