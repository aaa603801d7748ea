import {Problem, call, get, path} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {count, when, whole} from '../lib/format.js';
import {ask, field, input, select} from '../lib/forms.js';
import {debounced, live, watch} from '../lib/live.js';
import {badge, button, card, chip, command, empty, heading, photo, toast, verdictLog} from '../lib/parts.js';
import {map} from './map.js';
import {enlargeable} from './member.js';

const regions = new Intl.DisplayNames('en', {type: 'region'});

/** dial is a slider over round values, with a box for any other. */
function dial(name, label, hint, stops, limits, changed) {
  const box = input(name, {type: 'number', min: 0, required: true, 'aria-label': label, ...limits});
  const slider = h('input', {type: 'range', min: 0, max: stops.length - 1, 'aria-label': label});
  const follow = () => {
    slider.value = Math.max(0, stops.findLastIndex(stop => stop <= box.valueAsNumber));
    slider.ariaValueText = box.value;
  };
  slider.oninput = () => { slider.ariaValueText = box.value = stops[slider.value]; changed(); };
  box.oninput = () => { follow(); changed(); };
  return Object.assign(h('div.dial', h('div', h('b', label), h('small', hint)), box, slider), {
    get: () => box.validity.valid ? box.valueAsNumber : undefined,
    check: () => box.reportValidity(),
    set(value) { box.value = value; follow(); },
  });
}

/** districtCard calls drawn with the id of the chosen district, if any, and all that are on the map. */
function districtCard(signal, code, drawn) {
  const drawing = h('div'), summary = h('span'), refreshSoon = debounced(() => refresh(), 60);
  const redraw = () => { showState(); refreshSoon(); };
  const dials = {
    min_population: dial('min_population', 'Population threshold', 'Larger places are centres',
      [5, 10, 15, 20, 30, 40, 50, 75, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000, 2000, 5000].map(n => 1000 * n), {}, redraw),
    extra_km: dial('extra_km', 'Extra distance, km', 'How far districts overlap',
      [0, 5, 10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 125, 150, 200, 300], {max: 20000, step: 'any'}, redraw),
  };
  const names = Object.keys(dials), address = path`/v1/spotlight/countries/${code}`;
  const typed = () => Object.fromEntries(names.map(name => [name, dials[name].get()]));
  const tryOut = settings => get(path`/v1/insight/countries/${code}/districts`, settings, signal);
  let saved, preview, chosen = '';

  const reset = button('Reset', async () => {
    saved = await get(address);
    for (const name of names) dials[name].set(saved[name]);
    await refresh();
  });
  // What is saved comes from the boxes, since the map may lag behind them.
  const save = button('Save', async () => {
    if (!names.every(name => dials[name].check())) return;
    const settings = typed(), {districts} = await tryOut(settings);
    const describe = ({min_population, extra_km}) => `a threshold of ${whole(min_population)} and ${extra_km} km of extra distance`;
    ask({
      title: `Divide ${regions.of(code)} into ${count(districts.length, 'district')}?`, action: 'Save',
      fields: h('p', `That is with ${describe(settings)}. Live entries move to their new districts at once.`),
      async submit() {
        const seen = saved;
        saved = await get(address);
        showState();
        if (names.some(name => saved[name] !== seen[name] && saved[name] !== settings[name])) {
          throw new Problem({detail: `Someone has saved ${describe(saved)} since you opened this page. Save again to replace that.`});
        }
        saved = await call('PUT', address, {...saved, ...settings});
        toast('The districts are saved.');
        await refresh();
      },
    });
  }, 'primary');
  const controls = h('div.stack', {hidden: true}, h('div.dials', Object.values(dials)), h('div.buttons', reset, save));

  function choose(id) {
    chosen = id;
    draw();
  }
  function showState() {
    const isSaved = names.every(name => dials[name].get() === saved[name]);
    reset.disabled = save.disabled = isSaved;
    paint(summary, count(preview.districts.length || 1, 'district'), !isSaved && [' ', badge('held', 'Not saved')]);
  }
  function draw() {
    if (!preview.districts.some(({id}) => id === chosen)) chosen = '';
    drawn(chosen, preview.districts);
    showState();
    controls.hidden = !preview.districts.length;
    paint(drawing, preview.districts.length ? map(preview, chosen, choose)
      : empty('No places in this country', 'So it is a single district. To divide it, load some with ', h('code', 'millrace import places'), '.'));
  }
  const {status, refresh} = watch(signal, {
    load: () => tryOut(typed()),
    show(reply) {
      if (!saved) for (const name of names) dials[name].set(reply.settings[name]);
      saved ??= reply.settings;
      preview = reply;
      draw();
    },
  });
  return Object.assign(card({id: 'districts', title: 'Districts', about: summary}, status, drawing, controls), {choose});
}

const face = ({user, name = user, photo: {url, alt}}) =>
  h('li', {'data-key': user, title: name}, enlargeable(photo(url, alt || `Photo of ${name}`, [...name][0]), user, url), h('bdi', name));

const block = ({district_id, district_name, audience, entries, waiting}, slots) => h('div.block', {'data-key': `${district_id} ${audience}`},
  h('header', h('h3', h('bdi', district_name)), chip(audience), h('small', `${entries.length} of ${slots}`, waiting > 0 && ` · ${whole(waiting)} waiting`)),
  h('ol', entries.map(face)));

function countryView(signal, code) {
  let district = '';
  const blocks = live(signal, {
    every: 2000,
    load: () => get(path`/v1/insight/countries/${code}/blocks`, {district, limit: district ? 100 : 3}),
    render: ({blocks: shown, total, slots}) => [
      shown.length ? shown.map(each => block(each, slots))
        : empty('No one is in the spotlight here', 'A block fills as your app enters its members.'),
      total > shown.length && h('p.muted', `And ${count(total - shown.length, 'more block')}. Choose a district to see its own.`),
    ],
  });
  const picker = h('select', {'aria-label': 'District', onchange: () => districts.choose(picker.value)});
  const districts = districtCard(signal, code, (id, all) => {
    paint(picker, h('option', {value: ''}, 'All districts'), all.map(each => h('option', {value: each.id}, each.name)));
    picker.value = id;
    if (district === id) return;
    district = id;
    blocks.refresh();
  });
  return h('div.columns', districts, card({id: 'blocks', title: 'Live blocks', about: 'Looking counts no view', actions: picker}, blocks));
}

function moderation(signal) {
  const most = 24, verdicts = verdictLog();
  const judge = ({user, id, url}, status) => async () => {
    const address = path`/v1/spotlight/members/${user}/photos/${id}`;
    await call('PATCH', address, {status, expect: {url, status: 'pending'}}).finally(queue.refresh);
    verdicts.add(status === 'approved' ? 'Approved' : 'Rejected', `Photo ${id} of ${user}`, async () => {
      await call('POST', `${address}/undo`, {expect: {url, status}}).finally(queue.refresh);
      return 'Undone. The photo waits for a verdict again.';
    });
  };
  const review = each => h('li', {'data-key': JSON.stringify([each.user, each.id, each.url])},
    enlargeable(photo(each.url, `Photo of ${each.user}`, h('small', 'It did not load')), each.user, each.url,
      [['Reject', judge(each, 'rejected'), 'risky'], ['Approve', judge(each, 'approved'), 'primary']]),
    h('p', h('bdi', h('b', each.user)), h('small', when(each.since))), each.urgent && badge('urgent', 'An entry waits'),
    h('div', button('Approve', judge(each, 'approved'), 'small'), button('Reject', judge(each, 'rejected'), 'small risky')));
  const queue = live(signal, {
    every: 5000, steady: true,
    load: () => get('/v1/spotlight/moderation', {limit: most + 1}),
    render: ({photos}) => photos.length ? [h('ul.reviews', photos.slice(0, most).map(review)), photos.length > most && h('p.muted', 'More wait behind these.')]
      : empty('No photos to review', 'A new photo waits here, and is in no block until it is approved.'),
  });
  return [card({id: 'moderation', title: 'Photo moderation', about: 'From all countries. Those that an entry waits for come first.'}, queue), verdicts];
}

export function spotlight({id, signal}) {
  const body = h('div'), picker = h('div.inline');
  const {status} = watch(signal, {
    load: () => get('/v1/insight/countries'),
    show({countries}) {
      if (!countries.length) {
        return body.append(card({title: 'Districts'}, empty('No places yet', 'Districts form around a country’s larger places. Load a GeoNames dump, or a CSV file, to draw them.'),
          command('millrace import places cities15000.zip')));
      }
      const {code} = countries.find(each => each.code === id.toUpperCase()) ?? countries.toSorted((a, b) => b.blocks - a.blocks || b.places - a.places)[0];
      const choice = select('country', countries.map(each => [each.code, regions.of(each.code)]).sort((a, b) => a[1].localeCompare(b[1])), code);
      choice.onchange = () => location.hash = `#/spotlight/${choice.value}`;
      picker.append(field('Country', choice));
      body.append(countryView(signal, code));
    },
  });
  return [heading('Spotlight', 'Who is shown near whom.', picker), status, body, ...moderation(signal)];
}
