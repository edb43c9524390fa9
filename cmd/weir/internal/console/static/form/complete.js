/** @import { Name } from './names.js' */
import { fill, h, newID } from '../dom.js';

/**
 * Makes a box for an expression or a text, which offers names for the word at the caret.
 * @param {object} box
 * @param {string} box.label @param {string} box.text @param {string} [box.example]
 * @param {boolean} [box.isTemplate] names are offered only inside {{ }}
 * @param {() => Name[]} box.names @param {(text: string) => void} box.change
 * @returns {HTMLElement}
 */
export function completing({ label, text, example, isTemplate, names, change }) {
  const list = h('ul', { id: newID(), role: 'listbox', 'aria-label': 'Names', hidden: true, tabindex: -1, onmousedown: (event) => event.preventDefault() });
  const input = h('textarea', {
    rows: 1, class: !isTemplate && 'code', placeholder: example, spellcheck: String(Boolean(isTemplate)),
    'aria-label': label, 'aria-autocomplete': 'list', 'aria-controls': list.id,
  }, text);
  /** @type {Name[]} */
  let offered = [];
  let marked = -1;

  const before = () => input.value.slice(0, input.selectionStart);
  const word = () => before().match(/[\p{L}\p{N}_.]*$/u)?.[0] ?? '';

  /** @param {Name[]} shown @param {number} at */
  function show(shown, at) {
    [offered, marked] = [shown, at];
    list.hidden = shown.length === 0;
    fill(list, shown.map((each, i) => h('li', { id: `${list.id}-${i}`, role: 'option', 'aria-selected': String(i === at), onclick: () => take(each) },
      each.name, h('span', {}, each.type))));
    input.setAttribute('aria-activedescendant', list.children[at]?.id ?? '');
    list.children[at]?.scrollIntoView({ block: 'nearest' });
  }

  /** @param {boolean} isAsked also before the first letter of a word */
  function offer(isAsked) {
    const isPlace = isTemplate ? /\{\{[^}]*$/.test(before()) : isAsked || word() !== '' || input.value === '';
    const typed = word().toLowerCase();
    show(isPlace ? names().filter(({ name }) => name.toLowerCase().includes(typed) && name !== word()) : [], -1);
  }

  /** @param {Name} chosen */
  function take({ name }) {
    const closing = isTemplate && !/^[^{]*\}\}/.test(input.value.slice(input.selectionEnd)) ? ' }}' : '';
    const start = input.selectionStart - word().length;
    input.setRangeText((input.value[start - 1] === '{' ? ' ' : '') + name + closing, start, input.selectionEnd, 'end');
    if (name.endsWith('()') && name !== 'count()') input.selectionEnd -= 1;
    change(input.value);
    show([], -1);
  }

  input.oninput = () => {
    change(input.value);
    offer(false);
  };
  input.onfocus = () => input.value === '' && offer(false);
  input.onblur = () => show([], -1);
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && offered.length) show(offered, (Math.max(marked, step < 0 ? 0 : -1) + step + offered.length) % offered.length);
    else if (step === 1 && input.selectionStart === input.value.length) offer(true);
    else if (event.key === 'Escape') show([], -1);
    else return;
    event.preventDefault();
  };
  input.onbeforeinput = (event) => {
    if (event.inputType !== 'insertLineBreak' || (isTemplate && offered.length === 0)) return;
    event.preventDefault();
    if (offered.length) take(offered[Math.max(marked, 0)]);
  };
  return h('div', { class: 'completing' }, input, list);
}
