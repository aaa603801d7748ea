import {base, get} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {field, input} from '../lib/forms.js';
import {watch} from '../lib/live.js';
import {card, chip, command, empty, heading} from '../lib/parts.js';

/** A route belongs to the first topic that its path fits. */
const topics = [
  ['Posts', /^\/v1\/(posts|ingest|reactions|hidden)/], ['Search and trends', /^\/v1\/(search|trends)/], ['Streams and rules', /^\/v1\/(streams|rules|lists)/], ['Sources and webhooks', /^\/v1\/(sources|webhooks)/],
  ['Users and timelines', /^\/v1\/(users|feeds|follows|rankings)/], ['Feeds on Bluesky', /^\/(xrpc|\.well-known)/], ['Spotlight', /^\/v1\/spotlight/], ['Comment relay', /^\/(api|v1\/(comments|relay|sites|providers))/],
  ['X’s API', /^\/2\//], ['Keys', /^\/v1\/keys/], ['Insight', /^\/v1\/insight/], ['Operations', /^/],
];
const methods = ['get', 'post', 'put', 'patch', 'delete'];

function describer(spec) {
  const resolve = schema => schema?.$ref ? spec.components.schemas[schema.$ref.split('/').at(-1)] : schema ?? {};
  const objectIn = schema => {
    const {properties, items, oneOf} = resolve(schema);
    return properties ? resolve(schema) : items ? objectIn(items) : oneOf?.map(objectIn).find(Boolean);
  };
  const typeOf = schema => {
    const {type = 'any', items, oneOf, format} = resolve(schema);
    if (oneOf) return oneOf.map(typeOf).join(' or ');
    return items ? `list of ${typeOf(items)}` : format === 'date-time' ? 'time' : [type].flat()[0];
  };
  const notes = ({enum: values, default: usual, minimum, maximum}) => [values && `One of ${values.join(', ')}.`,
    minimum !== undefined && maximum !== undefined && `From ${minimum} to ${maximum}.`, usual !== undefined && `The default is ${JSON.stringify(usual)}.`];

  function member(name, schema, required, description = schema.description) {
    const line = [h('code', name), h('span.muted', typeOf(schema), required && ', required'), h('span', [description, ...notes(schema)].filter(Boolean).join(' '))];
    return h('li', objectIn(schema) ? lazily(line, () => members(schema, required !== undefined)) : h('div', line));
  }
  function members(schema, isSent) {
    const {properties = {}, required = []} = objectIn(schema) ?? {};
    return h('ul.members', Object.entries(properties).filter(([, each]) => !(isSent && each.readOnly))
      .map(([name, each]) => member(name, each, isSent ? required.includes(name) : undefined)));
  }
  function body(title, {description, content = {}}, isSent) {
    const types = Object.keys(content);
    return h('div', h('h4', title, ' ', h('span.muted', [description, types.join(', ')].filter(Boolean).join(' · '))), types.length > 0 && members(content[types[0]].schema, isSent));
  }
  function example({method, path, security, requestBody}) {
    const [type, {schema} = {}] = Object.entries(requestBody?.content ?? {})[0] ?? [];
    const data = type?.includes('urlencoded') ? objectIn(schema)?.required?.map(name => ` \\\n  --data-urlencode ${name}=…`).join('') : type && ' \\\n  --data-binary @body';
    return command(`curl${method === 'get' ? '' : ` -X ${method.toUpperCase()}`}${security ? ' -H "Authorization: Bearer $MILLRACE_KEY"' : ''} \\\n  ` +
      base + path.replace(/\{(\w+)\}/g, (_, name) => name.toUpperCase()) + (data ?? ''));
  }
  return route => {
    const scopes = [...new Set(route.security?.flatMap(way => way.token ? 'a user token' : way.bearer ?? []))];
    return h('div.stack', route.description && h('p', route.description),
      h('p.chips', scopes.length ? ['Needs ', scopes.map((scope, i) => [i > 0 && ' or ', chip(scope)])] : 'Needs no key.'), example(route),
      route.parameters && h('div', h('h4', 'Parameters'), h('ul.members', route.parameters.map(p => member(p.name, p.schema, p.required, `In the ${p.in}. ${p.description ?? ''}`)))),
      route.requestBody && body('Body', route.requestBody, true),
      Object.entries(route.responses ?? {}).filter(([status]) => status !== 'default').map(([status, reply]) => body(status, reply, false)));
  };
}

/** lazily fills details when they are first opened. A post can hold a post, so there is no end to them. */
const lazily = (summary, content) => h('details', {ontoggle: ({currentTarget: details}) => details.children.length === 1 && details.append(content())}, h('summary', summary));

export function reference({signal}) {
  const filter = input('filter', {type: 'search', placeholder: 'rules, DELETE, webhook…'}), body = h('div.stack'), none = h('div.status');
  const {status} = watch(signal, {
    load: () => get('/openapi.json'),
    show(spec) {
      const describe = describer(spec);
      const routes = Object.keys(spec.paths).sort().flatMap(path => methods.filter(method => spec.paths[path][method]).map(method => ({method, path, ...spec.paths[path][method]})));
      const line = route => h('li.route', lazily([h('b', {'data-method': route.method}, route.method.toUpperCase()), ' ', h('code', route.path), ' ', h('span', route.summary)], () => describe(route)));
      const byTopic = Map.groupBy(routes, route => topics.find(([, fits]) => fits.test(route.path)));
      body.append(...topics.filter(topic => byTopic.has(topic)).map(topic => card({title: topic[0]}, h('ul', byTopic.get(topic).map(line)))));
      narrow();
    },
  });
  function narrow() {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    for (const route of body.querySelectorAll('.route')) route.hidden = !wanted.every(word => route.querySelector('summary').textContent.toLowerCase().includes(word));
    for (const topic of body.children) topic.hidden = !topic.querySelector('.route:not([hidden])');
    paint(none, body.hasChildNodes() && !body.querySelector('.card:not([hidden])') && empty('No route fits', 'The filter looks at methods, paths and summaries.'));
  }
  filter.oninput = narrow;
  return [
    heading('API reference', ['This server’s routes, from ', h('a', {href: '../openapi.json'}, 'openapi.json'), '. An error is a problem with a stable ', h('code', 'code'), '.'],
      h('div.inline', field('Filter', filter))),
    status, none, body,
  ];
}
