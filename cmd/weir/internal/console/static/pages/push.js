/** @import { Child } from '../dom.js' */
/** @import { Field, Input, Visit } from '../types.js' */
import * as api from '../api.js';
import { fill, h } from '../dom.js';
import { moment } from '../format.js';
import { dossierView, loadDossier, waitNote } from '../story.js';
import { address, attempt, card, empty, form, heading, labelled, live, notice, select, tabs } from '../widgets.js';

/** What was last typed, by input and field, so that the next event can differ a little. @type {Map<string, Map<string, string>>} */
const typed = new Map();

/** @param {Visit} visit @returns {Child} */
export function pushPage({ project, name, signal }) {
  const inputs = ['source', 'table'].flatMap((kind) => project.inputs.filter((each) => each.kind === kind));
  const input = inputs.find((each) => each.name === name) ?? inputs[0];
  const values = typed.get(input.name) ?? new Map();
  typed.set(input.name, values);
  const outcome = h('div');
  const result = h('div', {}, input.kind === 'source' && empty('What the triggers do with it appears here', waitNote([input])));
  let followed = new AbortController();

  const push = () => attempt(outcome, async () => {
    const [{ partition, offset }] = await api.push(input.name, recordJSON(input.fields, values, '') ?? '{}');
    followed.abort();
    followed = new AbortController();
    const key = values.get(input.key ?? '') ?? '';
    const noSteps = empty('No trigger has seen an event of this key yet', waitNote([input]));
    fill(result, input.kind === 'source' && key && live(AbortSignal.any([signal, followed.signal]), () => loadDossier(key), (dossier) => dossierView(dossier, noSteps)).element);
    return notice('good', `Pushed at ${moment(Date.now())} to partition ${partition}, offset ${offset}.`);
  });
  return [
    heading('Push an event', 'Send one event or table row, and follow it through the triggers.'),
    tabs('Sources and tables', inputs.map((each) => ({ title: each.name, href: address('push', each.name), isCurrent: each === input }))),
    card(input.kind === 'table' ? `A row of the table ${input.name}` : `An event of ${input.name}`, form(push, 'stack',
      h('div', { class: 'fields wide' }, input.fields.filter((field) => field.type !== 'record').map((field) => fieldView(input, field, values))),
      h('div', { class: 'actions' }, h('button', { class: 'primary' }, 'Push'), outcome))),
    result,
  ];
}

/** @param {Input} input @param {Field} field @param {Map<string, string>} values @returns {HTMLElement} */
function fieldView(input, { name, type, required, symbols }, values) {
  const options = symbols ?? (type === 'bool' ? ['true', 'false'] : null);
  const isTime = name === input.time;
  /** @type {HTMLInputElement | HTMLSelectElement} */
  const control = options
    ? select([['', required ? 'Choose…' : ''], ...options], values.get(name) ?? '', (value) => values.set(name, value))
    : h('input', { value: values.get(name), placeholder: isTime && 'now, or as in -5m', oninput: () => values.set(name, control.value) });
  control.name = name;
  control.required = required && !isTime;
  const notes = [type.includes(' of ') ? `${type}, as JSON` : type, name === input.key && 'the key', !control.required && 'optional'];
  return labelled(name, control, h('small', {}, notes.filter(Boolean).join(', ')));
}

/**
 * Writes JSON by hand, since a number that passes through JavaScript is rounded.
 * @param {Field[]} fields @param {Map<string, string>} values @param {string} prefix the record's name and a dot
 * @returns {string | null} null if none of the record's fields has a value
 */
function recordJSON(fields, values, prefix) {
  const members = fields.flatMap(({ name, type }) => {
    const own = name.slice(prefix.length);
    if (!name.startsWith(prefix) || own.includes('.')) return [];
    const json = type === 'record' ? recordJSON(fields, values, `${name}.`) : valueJSON(type, values.get(name) ?? '');
    return json === null ? [] : [`${JSON.stringify(own)}:${json}`];
  });
  return members.length ? `{${members}}` : null;
}

/** @param {string} type @param {string} text @returns {string | null} */
function valueJSON(type, text) {
  if (text === '') return null;
  const isLiteral = type.includes(' of ') || (type !== 'string' && /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(text.trim()));
  return isLiteral ? text : JSON.stringify(text);
}
