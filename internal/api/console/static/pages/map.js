import {h, svg} from '../lib/dom.js';
import {count} from '../lib/format.js';

const size = 600, margin = 44, kmPerDegree = 111.2, colours = 6, mostLabels = 20, mostUnzoomed = 40;

/** project fits places into the drawing. It returns a function of [lon, lat], and how many units a kilometre is. */
function project(places) {
  const [lon0, lat0] = places[0], narrow = Math.max(0.05, Math.cos(lat0 * Math.PI / 180));
  const flat = ([lon, lat]) => [((lon - lon0 + 540) % 360 - 180) * narrow * kmPerDegree, (lat0 - lat) * kmPerDegree];
  const [xs, ys] = [0, 1].map(axis => places.map(place => flat(place)[axis]));
  const [[x, width], [y, height]] = [xs, ys].map(all => [(Math.min(...all) + Math.max(...all)) / 2, Math.max(...all) - Math.min(...all)]);
  const perKM = (size - 2 * margin) / Math.max(width, height, 100);
  return {perKM, to: place => [x, y].map((middle, axis) => +(size / 2 + (flat(place)[axis] - middle) * perKM).toFixed(1))};
}

/** colour gives each centre the colour whose nearest use so far is furthest away, so that neighbours differ. */
function colour(centres) {
  const used = Array.from({length: colours}, () => []);
  return centres.map(([x, y]) => {
    const gaps = used.map(points => points.reduce((least, p) => Math.min(least, (p[0] - x) ** 2 + (p[1] - y) ** 2), Infinity));
    const best = gaps.indexOf(Math.max(...gaps));
    used[best].push([x, y]);
    return best;
  });
}

/** labels names the chosen district and then the largest, where there is room. */
function labels(districts, centres, chosen) {
  const placed = [];
  for (const i of new Set([chosen, ...districts.keys()])) {
    if (i < 0 || placed.length === mostLabels || centres[i].some(value => value < 0 || value > size)) continue;
    const name = districts[i].name, half = 4 + 4.6 * Math.min(name.length, 24), [x, y] = centres[i];
    const label = [y - 9, y + 21]
      .map(line => ({name: name.length > 24 ? `${name.slice(0, 23)}…` : name, half, x: Math.min(size - half, Math.max(half, x)), y: line}))
      .find(spot => placed.every(other => Math.abs(other.x - spot.x) > other.half + half || Math.abs(other.y - spot.y) > 24));
    if (label) placed.push(label);
  }
  return placed.map(({name, x, y}) => svg('text', {x, y}, name));
}

const dots = points => points.map(point => `M${point}h0`).join('');

/** land stands in for borders, which are not known: it is what lies near a place, or between two that are close. */
function land(towns) {
  const cell = 12, spread = [...new Map(towns.map(([x, y]) => [`${Math.round(x / cell)} ${Math.round(y / cell)}`, [x, y]])).values()];
  const gap = size / Math.sqrt(spread.length), close = Math.max(70, 1.5 * gap);
  const spans = spread.flatMap((a, i) => spread.slice(0, i).filter(b => Math.hypot(a[0] - b[0], a[1] - b[1]) < close).map(b => `M${a}L${b}`));
  return svg('path.land', {d: dots(spread) + spans.join(''), 'stroke-width': Math.min(140, 0.66 * gap)});
}

/** neighbourhood is the part of a crowded map around one centre. */
function neighbourhood(positions, [lon, lat]) {
  const distance = p => Math.hypot((p[0] - lon) * Math.cos(lat * Math.PI / 180), p[1] - lat);
  const near = positions.toSorted((a, b) => distance(a) - distance(b)).slice(0, 12);
  return [...near, ...near.map(p => [2 * lon - p[0], 2 * lat - p[1]])]; // mirrored, to have it in the middle
}

const isInView = point => point.every(value => value > -margin && value < size + margin);

/** map draws a preview of districts. Where they are many, it closes in on the chosen one. */
export function map({districts, places}, chosenID, choose) {
  const positions = districts.map(d => [d.lon, d.lat]), chosen = districts.findIndex(d => d.id === chosenID);
  const isZoomed = chosen >= 0 && districts.length > mostUnzoomed;
  const {to, perKM} = project(isZoomed ? neighbourhood(positions, positions[chosen]) : [...positions, ...places]);
  const ring = points => `M${points.map(to).join('L')}z`;
  const centres = positions.map(to), hues = colour(centres), towns = [...centres, ...places.map(to)].filter(isInView);
  const barKM = [1000, 500, 200, 100, 50, 20, 10].find(km => km * perKM < 130) ?? 5;
  return h('div.map', svg('svg', {viewBox: `0 0 ${size} ${size}`, role: 'img', 'aria-label': `A map of ${count(districts.length, 'district')}`},
    svg('mask', {id: 'land'}, !isZoomed && land(towns)), // from so near, the gaps between places would look like lakes
    svg('g', {mask: !isZoomed && 'url(#land)'},
      svg('g.extents', districts.map((d, i) => svg('path', {class: `hue${hues[i]}`, d: ring(d.extent)}))),
      svg('g.cells', districts.map(d => svg('path', {d: ring(d.outline), onclick: () => choose(d.id === chosenID ? '' : d.id)},
        svg('title', `${d.name}: ${count(d.population, 'person', 'people')}`)))),
      chosen >= 0 && svg('path.chosen', {d: ring(districts[chosen].extent)})),
    svg('path.towns', {d: dots(towns)}), svg('path.centres', {d: dots(centres), 'stroke-width': centres.filter(isInView).length > 100 ? 4 : 8}),
    svg('g.labels', labels(districts, centres, chosen)),
    svg('g.bar', svg('path', {d: `M14 ${size - 20}v6h${barKM * perKM}v-6`}), svg('text', {x: 20, y: size - 22}, `${barKM} km`))));
}
