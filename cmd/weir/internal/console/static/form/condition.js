// A condition that only compares names with constants is edited as rows, and any other as an expression.

/** @import { Name } from './names.js' */
import { fill, h } from '../dom.js';
import { button, select } from '../widgets.js';
import { completing } from './complete.js';
import { focusFirst, growing } from './rows.js';

/** @typedef {{name: string, operator: string, value: string}} Comparison */

/** @type {[string, string][]} */
const operators = [['==', 'is'], ['!=', 'is not'], ['>', 'is more than'], ['>=', 'is at least'], ['<', 'is less than'], ['<=', 'is at most']];
const bare = /^(-?\d+(\.\d+)?|true|false)$/;

/** @param {Comparison} comparison @param {Name[]} names @returns {string} */
function write({ name, operator, value }, names) {
  const type = names.find((each) => each.name === name)?.type ?? 'value';
  const isText = type === 'string' || (type === 'value' && value !== '' && !bare.test(value.trim()));
  return `${name} ${operator} ${isText ? JSON.stringify(value) : value.trim()}`;
}

/** @param {string} text @param {Name[]} names @returns {Comparison[] | null} null unless the rows would write the same text */
function read(text, names) {
  const rows = [];
  for (const part of text ? text.split(' and ') : []) {
    const [, name, operator, quoted, plain] = part.match(/^([\w.]+) ([=!<>]=|[<>]) (?:"([^"\\]*)"|(\S+))$/) ?? [];
    const row = { name, operator, value: quoted ?? plain };
    if (!name || (plain && !bare.test(plain)) || write(row, names) !== part) return null;
    rows.push(row);
  }
  return rows;
}

/** @param {Name | undefined} field @returns {Name[]} */
const valuesOf = (field) => (field?.symbols ?? (field?.type === 'bool' ? ['true', 'false'] : [])).map((name) => ({ name, type: '' }));

/** @param {string} label @param {string} start @param {() => Name[]} names @param {(text: string) => void} change @returns {HTMLElement} */
export function conditionEditor(label, start, names, change) {
  const element = h('div');
  let text = start;

  function showExpression() {
    const asRows = button('Edit as comparisons', () => show(true), 'link');
    const offerRows = () => { asRows.hidden = !read(text, names()); };
    offerRows();
    fill(element, completing({ label, text, names, change: (typed) => { change(text = typed); offerRows(); } }), h('div', { class: 'more' }, asRows));
  }

  /** @param {Comparison[]} rows */
  function showRows(rows) {
    const save = () => change(text = rows.filter((row) => row.name || row.value).map((row) => write(row, names())).join(' and '));
    /** @param {Comparison} row @returns {HTMLElement[]} */
    const view = (row) => {
      const operator = select(operators, row.operator, (chosen) => { row.operator = chosen; save(); });
      operator.ariaLabel = 'Comparison';
      return [
        completing({ label: 'Field', text: row.name, example: 'field', names, change: (typed) => { row.name = typed.trim(); save(); } }),
        operator,
        completing({ label: 'Value', text: row.value, example: 'value', names: () => valuesOf(names().find(({ name }) => name === row.name)), change: (typed) => { row.value = typed; save(); } }),
      ];
    };
    const beside = button('Write an expression', () => { showExpression(); focusFirst(element); }, 'link');
    fill(element, growing({ rows, view, beside, change: save, more: '+ And', blank: () => ({ name: '', operator: '==', value: '' }) }));
  }

  /** @param {boolean} takesFocus */
  function show(takesFocus) {
    const rows = read(text, names());
    if (rows) showRows(rows);
    else showExpression();
    if (takesFocus) focusFirst(element);
  }

  show(false);
  return element;
}
