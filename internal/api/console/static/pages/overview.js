import {get} from '../lib/api.js';
import {chart} from '../lib/chart.js';
import {h, paint} from '../lib/dom.js';
import {bytes, count, duration, milliseconds, rate, sentence, short, spoken, whole} from '../lib/format.js';
import {live, watch} from '../lib/live.js';
import {badge, card, heading, meter} from '../lib/parts.js';
import {guide} from './guide.js';
import {pipeline} from './pipeline.js';

const keptPoints = 300, smoothedPoints = 5;

const tile = (label, value, note, kind) => h('div.tile', {class: kind}, h('dt', label), h('dd', h('b', value), h('small', note)));

function meanRates(points) {
  const names = ['posts', 'matches', 'enriched_matches', 'lookups', 'delivered', 'fan_out', 'pages'];
  return Object.fromEntries(names.map(name => [name, points.reduce((sum, point) => sum + (point.rates[name] ?? 0) / points.length, 0)]));
}

function headline(stats, rates, points, stored) {
  const medians = points.slice(-60).flatMap(point => point.latency.match?.median_ms ?? []).sort((a, b) => a - b);
  return [
    tile('Posts a second', rate(rates.posts), stored === undefined ? `${count(stats.posts, 'post')} since the start` : `${count(stored, 'post')} stored`),
    tile('Rules', whole(stats.rules), `${whole(stats.unique_rules)} unique, in ${count(stats.streams, 'stream')}`),
    tile('Time to match', medians.length ? milliseconds(medians[medians.length >> 1]) : '–', 'a minute’s median, with fsync'),
    tile('Hyperbole number', stats.hyperbole < 1e15 ? spoken(stats.hyperbole) : stats.hyperbole.toExponential(2),
      `${count(stats.rules, 'rule')} × ${short(stats.posts_per_day)} posts a day`, 'feature'),
  ];
}

function shards({of, held, total, items}) {
  const most = Math.max(1, ...items ?? []);
  // A node of a cluster holds some, and does not say which: those with anything in them come first.
  if (items && held < total) items = items.toSorted((a, b) => b - a);
  return h('div.shards', h('p', h('b', sentence(of)), ` ${held} of ${count(total, 'shard')}`),
    h('div', {'aria-hidden': 'true', class: total > 64 && 'many'}, Array.from({length: held}, (_, i) =>
      h('i', {title: items && `${held < total ? '' : `Shard ${i}: `}${whole(items[i])} ${of}`, style: {'--fill': `${items ? 12 + 88 * items[i] / most : 45}%`}}))));
}

const node = ({name, roles, version, started_at, cores, memory_bytes, disk, shards: kinds}) => h('div.node', {'data-key': name + started_at},
  h('div', h('h3', name, ' ', badge(disk, `Disk ${disk}`)),
    h('p.muted', `Version ${version || 'unknown'} · up ${duration(Math.max(0, Date.now() - Date.parse(started_at)) / 1000)}`),
    h('p.muted', roles.join(', ')),
    h('p.muted', `${count(cores, 'core')} · ${bytes(memory_bytes)} of memory`)),
  kinds.filter(kind => kind.held > 0).map(shards));

export function overview({signal}) {
  const tiles = h('dl.tiles'), first = h('div.status'), flow = h('div.flowing');
  const median = stage => point => point.latency[stage]?.median_ms;
  const charts = [
    chart({format: rate, least: 2, nothing: 'The first point comes in a second.',
      series: [['Posts', point => point.rates.posts], ['Matches', point => point.rates.matches], ['Delivered', point => point.rates.delivered]]}),
    chart({format: milliseconds, least: 2, nothing: 'No post has come in lately.',
      series: [['Matched', median('match')], ['On disk', median('log')], ['Slowest', point => point.latency.match?.max_ms]]}),
    chart({format: milliseconds, least: 2, nothing: 'Nothing was posted or read lately.',
      series: [['Post filed', median('store')], ['Home read', point => point.home_ms]]}),
  ];
  let points = [], stored;
  const store = live(signal, {
    every: 3000,
    load: () => get('/v1/insight/posts'),
    render({partitions}) {
      storeCard.hidden = partitions.length === 1 && partitions[0].stored !== undefined;
      const counts = partitions.map(partition => partition.stored), most = Math.max(1, ...counts.map(n => n ?? 0));
      stored = counts.includes(undefined) ? undefined : counts.reduce((a, b) => a + b);
      return h('ol.ranking.partitions', counts.map((n, i) => h('li', h('span', `Database ${i + 1}`),
        n === undefined ? badge('failed', 'Cannot be read') : h('b', count(n, 'post')), meter((n ?? 0) / most))));
    },
  });
  const storeCard = card({id: 'partitions', title: 'Stored posts', about: 'Each database is a partition'}, store);
  storeCard.hidden = true;
  const {status, refresh} = watch(signal, {
    every: 1000,
    load: () => Promise.all([get('/v1/stats'), get('/v1/insight/history', {since: points.at(-1)?.at})]),
    show([stats, history]) {
      points = [...points, ...history.points.filter(point => !points.length || Date.parse(point.at) > Date.parse(points.at(-1).at))].slice(-keptPoints);
      const rates = meanRates(points.slice(-smoothedPoints));
      paint(tiles, headline(stats, rates, points, stored));
      paint(first, guide(stats, stored, refresh));
      paint(flow, pipeline(stats, rates));
      for (const each of charts) each.plot(points);
    },
  });
  return [
    heading('Overview', 'What the server is doing now.'), status, first, tiles,
    card({title: 'Pipeline'}, flow),
    h('div.columns.three',
      card({title: 'Throughput', about: 'Events a second'}, charts[0]),
      card({title: 'Stream latency', about: 'From a post’s place in the log'}, charts[1]),
      card({title: 'Timeline latency', about: 'To file a post, and to read a home'}, charts[2])),
    card({title: 'Nodes and shards'}, live(signal, {every: 5000, load: () => get('/v1/insight/nodes'), render: ({nodes}) => nodes.map(node)})),
    storeCard,
  ];
}
