// The session's cookie is out of scripts' reach, but goes to every port of the host. Its proof is
// stored for this origin alone, and a request needs both.

import {forPage} from './wording.js';

/** stored is the browser's storage, or memory where that is forbidden. */
export const stored = (() => {
  try { return localStorage; } catch { return {}; }
})();

const readTimeoutMS = 30_000;

const proofName = `millrace-proof ${location.pathname}`;

/** Problem is a refusal by the server, or the failure to reach it. */
export class Problem extends Error {
  constructor({status = 0, code, detail, errors}) {
    super(forPage(detail, code));
    Object.assign(this, {status, code, errors});
  }
}

async function send(method, url, body, signal, headers) {
  let response, text;
  if (method === 'GET') signal = AbortSignal.any([signal, AbortSignal.timeout(readTimeoutMS)].filter(Boolean));
  try {
    response = await fetch(url, {method, signal, headers: {'Millrace-Proof': stored[proofName] ?? '', ...headers},
      body: body === undefined || body instanceof Blob ? body : JSON.stringify(body)});
    text = await response.text();
  } catch {
    throw new Problem({code: 'unreachable', detail: 'The server does not answer. Check that it is running.'});
  }
  if (text && !response.headers.get('Content-Type')?.includes('json')) {
    throw new Problem({status: response.status, code: 'unreachable', detail: `Something in front of the server answered with status ${response.status}.`});
  }
  const data = text ? JSON.parse(text) : undefined;
  if (response.ok) return {data, headers: response.headers};
  throw new Problem({detail: `The server answered with status ${response.status}.`, ...data, status: response.status});
}

const isSignedOut = problem => ['signed_out', 'proof_missing'].includes(problem.code);

/** exchange calls the API, and gives the reply's data and headers. */
export async function exchange(method, path, body, signal, headers) {
  try {
    return await send(method, `api${path}`, body, signal, headers);
  } catch (problem) {
    if (isSignedOut(problem)) dispatchEvent(new Event('signed-out'));
    throw problem;
  }
}

export const call = async (...request) => (await exchange(...request)).data;

export const get = (path, query = {}, signal) => call('GET', path + search(query), undefined, signal);

/** create makes a named thing. A bare PUT would replace the one that has the name. */
export async function create(path, settings) {
  try {
    await get(path);
  } catch (problem) {
    if (problem.status === 404) return call('PUT', path, settings);
    throw problem;
  }
  throw new Problem({detail: 'That name is taken. Choose another.'});
}

/** reread gets a named thing as it is now. It refuses one that has been made anew under that name since it was seen. */
export async function reread(path, seen) {
  const now = await get(path);
  if (now.created_at === seen.created_at) return now;
  throw new Problem({detail: `Someone has deleted ${seen.name} and made it anew since this was shown, so nothing was changed.`});
}

/** search writes a query, without the parameters that have no value. */
export function search(query) {
  const given = Object.entries(query).flatMap(([name, values]) => [values].flat().map(value => [name, value]))
    .filter(([, value]) => value !== undefined && value !== null && value !== '');
  return given.length ? `?${new URLSearchParams(given)}` : '';
}

/** path is a template tag that encodes each value as one segment. */
export function path(parts, ...values) {
  // However it is encoded, a browser takes such a segment as a step to another route.
  const dots = values.find(value => value === '.' || value === '..');
  if (dots) throw new Problem({code: 'invalid_request', detail: `A browser cannot ask for the id "${dots}", so the console cannot show it.`});
  return String.raw({raw: parts}, ...values.map(encodeURIComponent));
}

export async function signIn(key) {
  const {data} = await send('POST', 'session', {key});
  stored[proofName] = data.proof;
  return data;
}

/** resume gives the session that this browser has, if any. */
export async function resume() {
  try {
    return stored[proofName] && (await send('GET', 'session')).data;
  } catch (problem) {
    if (!isSignedOut(problem)) throw problem;
    delete stored[proofName];
  }
}

export async function signOut() {
  try {
    await send('DELETE', 'session');
  } catch (problem) {
    if (!isSignedOut(problem)) throw problem;
  }
  delete stored[proofName];
}

/** base is the server's address as this browser knows it. */
export const base = new URL('..', location.href).href.slice(0, -1);
