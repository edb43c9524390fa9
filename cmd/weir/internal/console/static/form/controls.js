/** @import { Project, Tree } from '../types.js' */
/** @import { Setting } from './language.js' */
/** @import { Name } from './names.js' */
import { h } from '../dom.js';
import { select } from '../widgets.js';
import { completing } from './complete.js';
import { conditionEditor } from './condition.js';
import { growing } from './rows.js';
import { ofTexts, textsOf } from './slot.js';

/** @typedef {{project: Project, setting: Setting, value: Tree | undefined, names: () => Name[], save: (value: Tree | undefined) => void}} Binding */

/** @param {Project} project @param {Setting['options']} options @returns {(string | [string, string])[]} */
function optionsOf(project, options = []) {
  if (options === 'channels') return project.channels;
  if (typeof options !== 'string') return options;
  return project.inputs.filter((input) => (input.kind === 'source') === (options === 'sources')).map((input) => input.name);
}

/** @param {Binding} binding @returns {HTMLElement} */
export function control(binding) {
  const { project, setting: { control: kind, label, example, options }, value, names, save } = binding;
  const text = value?.text ?? '';
  /** @param {string} typed */
  const change = (typed) => save(ofTexts([typed]));
  switch (kind) {
    case 'text': {
      const input = h('input', { 'aria-label': label, value: text, placeholder: example, oninput: () => { change(input.value.trim()); } });
      return input;
    }
    case 'prose': {
      const input = h('textarea', { 'aria-label': label, rows: 1, oninput: () => { change(input.value); } }, text);
      return input;
    }
    case 'flag': return checkbox(label, text.toLowerCase() === 'true', (isOn) => change(isOn ? 'true' : ''));
    case 'choice': return Object.assign(select(optionsOf(project, options), text, change), { ariaLabel: label });
    case 'expression':
    case 'template': return completing({ label, text, example, names, change, isTemplate: kind === 'template' });
    case 'condition': return conditionEditor(label, text, names, change);
    case 'sources': return sources(binding);
    case 'keys': return keys(binding);
    case 'pairs': return pairs(binding);
  }
}

/** @param {string} label @param {boolean} checked @param {(isOn: boolean) => void} change @returns {HTMLElement} */
function checkbox(label, checked, change) {
  const input = h('input', { type: 'checkbox', value: label, checked, onchange: () => { change(input.checked); } });
  return h('label', { class: 'check' }, input, label);
}

/** @param {Binding} binding @returns {HTMLElement} */
function sources({ project, value, save }) {
  const chosen = new Set(textsOf(value));
  const known = new Set([...optionsOf(project, 'sources').map(String), ...chosen]);
  return h('div', { class: 'checks' }, [...known].map((name) => checkbox(name, chosen.has(name), (isOn) => {
    if (isOn) chosen.add(name);
    else chosen.delete(name);
    save(ofTexts([...chosen]));
  })));
}

/** @param {Binding} binding @returns {HTMLElement} */
function keys({ setting: { label, example }, value, names, save }) {
  const rows = textsOf(value).map((text) => ({ text }));
  const change = () => save(ofTexts(rows.map((row) => row.text)));
  return growing({
    rows, change, more: '+ Part', blank: () => ({ text: '' }),
    view: (row) => completing({ label, text: row.text, example, names, change: (typed) => { row.text = typed; change(); } }),
  });
}

/** @param {Binding} binding @returns {HTMLElement} */
function pairs({ setting, value, names, save }) {
  const rows = (value?.entries ?? []).map(({ key = '', text = '' }) => ({ key, text }));
  const change = () => {
    const entries = rows.filter((row) => row.key || row.text).map(({ key, text }) => ({ key, text: text || undefined }));
    save(entries.length ? { entries } : undefined);
  };
  const example = setting.offers === 'aggregates' ? 'count()' : 'field or expression';
  /** @param {{key: string, text: string}} row @returns {HTMLElement[]} */
  const view = (row) => {
    const name = h('input', { class: 'code', 'aria-label': 'Name', placeholder: 'name', value: row.key, oninput: () => { row.key = name.value.trim(); change(); } });
    return [name, h('span', {}, '='), completing({ label: 'Expression', text: row.text, example, names, change: (typed) => { row.text = typed; change(); } })];
  };
  return growing({ rows, view, change, more: '+ Value', blank: () => ({ key: '', text: '' }) });
}
