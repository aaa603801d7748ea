import {h} from './dom.js';

const formatter = options => new Intl.NumberFormat('en', options).format;

export const whole = formatter({maximumFractionDigits: 0});
export const short = formatter({notation: 'compact', maximumSignificantDigits: 3});
export const spoken = formatter({notation: 'compact', compactDisplay: 'long', maximumSignificantDigits: 3});
export const percent = formatter({style: 'percent', maximumSignificantDigits: 2});

export const rate = n => n < 10 ? String(+n.toFixed(1)) : n < 10_000 ? whole(n) : short(n);

export const count = (n, one, many = `${one}s`) => `${whole(n)} ${n === 1 ? one : many}`;

export const milliseconds = ms => ms >= 1000 ? `${short(ms / 1000)} s` : `${+ms.toFixed(ms < 1 ? 2 : ms < 10 ? 1 : 0)} ms`;

export const bytes = n => n < 2 ** 20 ? `${whole(n / 2 ** 10)} KiB` : n < 2 ** 30 ? `${whole(n / 2 ** 20)} MiB` : `${(n / 2 ** 30).toFixed(1)} GiB`;

export function duration(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 2 * 86400 ? `${Math.floor(seconds / 3600)} h` : `${whole(Math.floor(seconds / 86400))} days`;
}

/** when shows a time as a distance from now. */
export function when(time) {
  const date = new Date(time), seconds = (Date.now() - date) / 1000;
  const text = Math.abs(seconds) < 1 ? 'now' : seconds > 0 ? `${duration(seconds)} ago` : `in ${duration(-seconds)}`;
  return h('time', {datetime: time, title: date.toLocaleString()}, text);
}

export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1);

/** words splits a list that a person typed. */
export const words = text => text.split(/[\s,]+/).filter(Boolean);
