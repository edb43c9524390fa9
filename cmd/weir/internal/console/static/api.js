/** @import * as T from './types.js' */

/**
 * @template Answer
 * @param {string} method @param {string} path @param {string} [body]
 * @returns {Promise<Answer>}
 */
async function call(method, path, body) {
  // The page's own address may hold the token as a password, which fetch refuses.
  const response = await fetch(`${location.origin}${location.pathname}api/${path}`, { method, body }).catch(() => {
    throw new Error('Weir does not answer. Check that it is still running.');
  });
  if (response.headers.get('Content-Type') !== 'application/json') throw new Error(await response.text());
  if (response.ok) return response.json();
  /** @type {{error: string}} */
  const failure = await response.json();
  throw new Error(failure.error);
}

const part = encodeURIComponent;

/** @typedef {{yaml: string} | {tree: T.Tree}} Draft */

/** @type {() => Promise<T.Project>} */
export const project = () => call('GET', 'project');
/** @type {() => Promise<T.Status>} */
export const status = () => call('GET', 'status');
/** @type {() => Promise<T.Trigger[]>} */
export const triggers = () => call('GET', 'triggers');
/** @type {(id: string) => Promise<T.TriggerDetail>} */
export const trigger = (id) => call('GET', `triggers/${part(id)}`);
/** @type {(draft: Draft) => Promise<T.Checked>} */
export const check = (draft) => call('POST', 'check', JSON.stringify(draft));
/** @type {(draft: Draft, terms: {replaces: number, drop_state: boolean, reset: boolean}) => Promise<{id: string, version: number, unchanged?: boolean}>} */
export const submit = (draft, terms) => call('POST', 'triggers', JSON.stringify({ ...draft, ...terms }));
/** @type {(id: string) => Promise<{id: string}>} */
export const withdraw = (id) => call('DELETE', `triggers/${part(id)}`);
/** @type {(filter: URLSearchParams) => Promise<T.Row<T.Notification>[]>} */
export const notifications = (filter) => call('GET', `notifications?${filter}`);
/** @type {(filter: URLSearchParams) => Promise<T.Row<T.Reject>[]>} */
export const rejects = (filter) => call('GET', `rejects?${filter}`);
/** @type {(key: string) => Promise<T.Story>} */
export const why = (key) => call('GET', `why?key=${part(key)}`);
/** @type {() => Promise<string[]>} */
export const watched = () => call('GET', 'watched');
/** @type {(key: string, isWatched: boolean) => Promise<string[]>} */
export const watch = (key, isWatched) => call(isWatched ? 'PUT' : 'DELETE', `watched?key=${part(key)}`);
/** @type {(name: string, minutes: string) => Promise<T.Dashboard>} */
export const dashboard = (name, minutes) => call('GET', `dashboards/${part(name)}?minutes=${part(minutes)}`);
/** @type {() => Promise<T.Alert[]>} */
export const alerts = () => call('GET', 'alerts');
/** @type {(input: string, json: string) => Promise<T.Position[]>} */
export const push = (input, json) => call('POST', `events/${part(input)}`, json);
/** @type {() => Promise<T.Rate[]>} */
export const rates = () => call('GET', 'rates');
/** @type {(source: string, perSecond: number) => Promise<T.Rate[]>} */
export const setRate = (source, perSecond) => call('PUT', `rates/${part(source)}`, JSON.stringify({ per_second: perSecond }));
/** @type {() => Promise<T.Fault[]>} */
export const faults = () => call('GET', 'faults');
/** @type {(fault: T.Fault) => Promise<T.Fault[]>} */
export const setFault = (fault) => call('PUT', 'faults', JSON.stringify(fault));
