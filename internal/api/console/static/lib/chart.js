import {h, paint, svg} from './dom.js';

/** ceiling is the first round number that is at least n. */
function ceiling(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * [1, 2, 4, 6, 8, 10].find(step => step * power >= n);
}

/**
 * chart plots points of the server's history. Each series is [label, value of a point], where a value may be missing.
 * The legend reads the point under the pointer, or else the latest.
 */
export function chart({series, format, least, nothing}) {
  const element = h('div.chart');
  let points = [], pointer;

  function draw() {
    const times = points.map(point => Date.parse(point.at)), end = times.at(-1);
    const minutes = Math.max(1, Math.min(5, Math.ceil((end - times[0]) / 60_000) || 1));
    const xs = times.map(time => 100 - 100 * (end - time) / (minutes * 60_000));
    const lines = series.map(([label, valueOf]) => ({label, values: points.map(valueOf)}));
    const all = lines.flatMap(line => line.values).filter(value => value !== undefined).sort((a, b) => a - b);
    // One spike must not flatten the rest. It is cut off at the top, which the scale says and the pointer reads in full.
    const top = ceiling(Math.max(least, Math.min(all.at(-1), 2 * all[Math.floor(0.95 * all.length)] || Infinity) || 0));
    const at = pointer === undefined ? -1 : xs.findIndex(x => x >= pointer);
    const reading = ({values}) => at < 0 ? values.slice(-10).findLast(value => value !== undefined) : values[at];
    // A point with no neighbour is a line of no length, which a round cap shows as a dot.
    const trace = values => values.map((value, i) => value === undefined || xs[i] < 0 ? '' :
      `${values[i - 1] === undefined || xs[i - 1] < 0 ? 'M' : 'L'}${xs[i].toFixed(2)} ${Math.max(0, 100 - 100 * value / top).toFixed(2)}h0`).join('');

    paint(element,
      h('ul.legend', lines.map((line, i) => h('li', {class: `series${i}`}, line.label, h('b', reading(line) === undefined ? '–' : format(reading(line)))))),
      h('div.scale', {'aria-hidden': 'true'}, [top, top / 2, 0].map(value => h('span', value === top && all.at(-1) > top && '≥ ', format(value)))),
      h('div.plot', {onpointermove: point, onpointerleave: point},
        svg('svg', {viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': 'true'},
          svg('path.grid', {d: `M0 0H100M0 50H100M0 100H100${at < 0 ? '' : `M${xs[at]} 0V100`}`}),
          lines.map((line, i) => svg('path.line', {class: `series${i}`, d: trace(line.values)})).reverse()),
        !all.length && h('p', nothing)),
      h('div.span', h('span', `${minutes} min ago`), h('span', at < 0 ? 'now' : new Date(times[at]).toLocaleTimeString())));
  }

  function point(event) {
    const box = event.currentTarget.getBoundingClientRect();
    pointer = event.type === 'pointerleave' ? undefined : 100 * (event.clientX - box.left) / box.width;
    draw();
  }

  return Object.assign(element, {plot(fresh) { points = fresh; draw(); }});
}
