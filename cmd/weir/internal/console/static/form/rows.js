/** @import { Child } from '../dom.js' */
import { fill, h } from '../dom.js';
import { button } from '../widgets.js';

/** @param {string} symbol @param {string} label @param {() => unknown} onclick @returns {HTMLButtonElement} */
export const iconButton = (symbol, label, onclick) => h('button', { type: 'button', class: 'icon', 'aria-label': label, title: label, onclick }, symbol);

/** @param {Element | null | undefined} within */
export function focusFirst(within) {
  const control = within?.querySelector('input, textarea, select');
  if (control instanceof HTMLElement) control.focus();
}

/**
 * Edits a list that grows and shrinks, and always shows at least one row.
 * @template Row
 * @param {object} list
 * @param {Row[]} list.rows @param {() => Row} list.blank @param {(row: Row) => Child} list.view
 * @param {() => void} list.change @param {string} list.more the label that adds a row
 * @param {Child} [list.beside] stands next to that label
 * @returns {HTMLElement}
 */
export function growing({ rows, blank, view, change, more, beside }) {
  const element = h('div', { class: 'rows' });
  /** @param {number} [focused] */
  function render(focused) {
    if (rows.length === 0) rows.push(blank());
    /** @param {number} i */
    const remove = (i) => {
      rows.splice(i, 1);
      change();
      render(0);
    };
    fill(element,
      rows.map((row, i) => h('div', { class: 'row' }, view(row), rows.length > 1 && iconButton('×', 'Remove this row', () => remove(i)))),
      h('div', { class: 'more' }, button(more, () => render(rows.push(blank()) - 1), 'link'), beside));
    if (focused !== undefined) focusFirst(element.children[focused]);
  }
  render();
  return element;
}
