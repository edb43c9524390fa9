/** @import { Child } from './dom.js' */
import { fill, h, newID, update } from './dom.js';
import { messageOf } from './format.js';

/** @typedef {'good' | 'warn' | 'bad' | 'plain'} Tone */

const refreshInterval = 2000;

/** @param {string} page @param {string} [name] @param {Record<string, string>} [query] @returns {string} */
export function address(page, name = '', query = {}) {
  const search = new URLSearchParams(query).toString();
  return `#/${page}${name && `/${encodeURIComponent(name)}`}${search && `?${search}`}`;
}

/** @param {string} id @returns {HTMLElement} */
export const triggerLink = (id) => h('a', { href: address('trigger', id) }, id);

/** @param {string} key @returns {HTMLElement} */
export const whyLink = (key) => h('a', { href: address('why', '', { key }), title: 'Why?' }, key);

/** @param {string} title @param {Child} lead @param {Child[]} actions @returns {HTMLElement} */
export const heading = (title, lead, ...actions) =>
  h('header', { class: 'heading' }, h('div', {}, h('h1', {}, title), h('p', {}, lead)), h('div', { class: 'actions' }, ...actions));

/** @param {string} title @param {Child[]} content @returns {HTMLElement} */
export const card = (title, ...content) => h('section', { class: 'card' }, h('h2', {}, title), ...content);

/** @param {string} text @param {Tone} tone @returns {HTMLElement} */
export const badge = (text, tone) => h('span', { class: `badge ${tone}` }, text);

/** @param {Tone} tone @param {Child[]} content @returns {HTMLElement} */
export const notice = (tone, ...content) => h('div', { class: `notice ${tone}`, role: tone === 'bad' ? 'alert' : 'status' }, ...content);

/** @param {string} title @param {Child[]} advice @returns {HTMLElement} */
export const empty = (title, ...advice) => h('div', { class: 'empty' }, h('strong', {}, title), h('p', {}, ...advice));

/** @param {string} label @param {(event: Event) => unknown} onclick @param {string} [style] @returns {HTMLButtonElement} */
export const button = (label, onclick, style) => h('button', { type: 'button', class: style, onclick }, label);

/** @param {string} label @param {{title: string, href: string, isCurrent: boolean}[]} links @returns {HTMLElement} */
export const tabs = (label, links) =>
  h('nav', { class: 'tabs', 'aria-label': label }, links.map(({ title, href, isCurrent }) => h('a', { href, 'aria-current': isCurrent && 'page' }, title)));

/** @param {number} value @param {number} whole @returns {HTMLElement} */
export const bar = (value, whole) => h('progress', { value, max: whole || 1, 'aria-hidden': 'true' });

/** @param {string} key tells the row from the others @param {Child[]} cells @returns {HTMLElement} */
export const tableRow = (key, cells) => h('tr', { 'data-key': key }, cells.map((cell) => h('td', {}, cell)));

/** @param {string} style sets the columns' widths @param {string[]} columns @param {HTMLElement[]} rows @returns {HTMLElement} */
export const table = (style, columns, rows) =>
  h('div', { class: 'sheet', 'data-key': style }, h('table', { class: style },
    h('thead', {}, h('tr', {}, columns.map((column) => h('th', { scope: 'col' }, column)))),
    h('tbody', {}, rows)));

/** @param {string} label @param {HTMLElement} control @param {Child[]} notes @returns {HTMLElement} */
export function labelled(label, control, ...notes) {
  control.id ||= newID();
  return h('div', { class: 'field' }, h('label', { for: control.id }, label), control, ...notes);
}

/**
 * Makes a list to choose from. A chosen value that is not among the options is added.
 * @param {(string | [string, string])[]} options values, or values with their labels
 * @param {string} chosen @param {(value: string) => unknown} choose
 * @returns {HTMLSelectElement}
 */
export function select(options, chosen, choose) {
  const pairs = options.map((option) => (typeof option === 'string' ? [option, option] : option));
  if (!pairs.some(([value]) => value === chosen)) pairs.unshift([chosen, chosen || 'Choose…']);
  const list = h('select', {}, pairs.map(([value, label]) => h('option', { value, selected: value === chosen }, label)));
  list.onchange = () => choose(list.value);
  return list;
}

/** @param {() => unknown} submit @param {string} style @param {Child[]} content @returns {HTMLFormElement} */
export const form = (submit, style, ...content) =>
  h('form', { class: style, onsubmit: (event) => { event.preventDefault(); submit(); } }, ...content);

/**
 * Runs an action and shows what it returns, or why it failed.
 * @param {HTMLElement} outcome @param {() => Promise<Child | void>} action
 */
export async function attempt(outcome, action) {
  try {
    fill(outcome, (await action()) ?? null);
  } catch (error) {
    fill(outcome, notice('bad', messageOf(error)));
  }
}

/**
 * Loads and shows something again and again. After an error it keeps what it
 * had, and says that this is out of date.
 * @template Data
 * @param {AbortSignal} signal @param {() => Promise<Data>} load
 * @param {(data: Data, body: HTMLElement) => void} show
 * @returns {{element: HTMLElement, refresh: () => Promise<void>, isPaused: boolean}}
 */
export function poll(signal, load, show) {
  const trouble = h('div');
  const body = h('div', { class: 'stack' });
  let latest = 0;
  const region = {
    element: h('div', { class: 'stack', 'aria-busy': 'true' }, trouble, body),
    isPaused: false,
    async refresh() {
      const own = ++latest;
      try {
        const data = await load();
        if (own !== latest || signal.aborted) return;
        show(data, body);
        fill(trouble);
      } catch (error) {
        update(trouble, notice('bad', h('div', {}, messageOf(error)), body.hasChildNodes() && h('div', {}, 'What is shown below is out of date.')));
      }
      region.element.removeAttribute('aria-busy');
    },
  };
  const repeat = async () => {
    if (signal.aborted) return;
    if (latest === 0 || !(region.isPaused || document.hidden)) await region.refresh();
    setTimeout(repeat, refreshInterval);
  };
  repeat();
  return region;
}

/**
 * Polls, and keeps a region the same as what `render` makes.
 * @template Data
 * @param {AbortSignal} signal @param {() => Promise<Data>} load @param {(data: Data) => Child} render
 * @returns {ReturnType<typeof poll>}
 */
export const live = (signal, load, render) => poll(signal, load, (data, body) => update(body, render(data)));

/**
 * Makes the controls above a live list. They keep `query`, and the address, up to date.
 * @param {URLSearchParams} query @param {ReturnType<typeof poll>} region
 * @param {{name: string, label: string, options?: (string | [string, string])[]}[]} filters
 * @returns {HTMLElement}
 */
export function filterBar(query, region, filters) {
  const controls = filters.map(({ name, label, options }) => {
    /** @param {string} value */
    const choose = (value) => {
      if (value) query.set(name, value);
      else query.delete(name);
      history.replaceState(null, '', `${location.hash.split('?')[0]}?${query}`);
      region.refresh();
    };
    if (options) return labelled(label, select([['', 'All'], ...options], query.get(name) ?? '', choose));
    const input = h('input', { type: 'search', name, value: query.get(name) ?? '', placeholder: 'Any', oninput: () => { choose(input.value.trim()); } });
    return labelled(label, input);
  });
  const pause = button('Pause', () => {
    region.isPaused = !region.isPaused;
    pause.textContent = region.isPaused ? 'Resume' : 'Pause';
  });
  return h('div', { class: 'filters' }, controls, pause);
}
