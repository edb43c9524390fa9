// Pages are built from nodes and never from markup, so text stays text.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/** @param {Child[]} children @returns {(Node | string)[]} */
const present = (children) => children.flat().flatMap((child) => (child ? [child] : []));

/**
 * Makes an element. A function becomes a handler, as in `onclick`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Object.assign(element, { [name]: value });
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/**
 * Like fill, but changes only what differs, which keeps the focus, the selection
 * and open details. Of the handlers it carries over `onclick`. In a list that
 * moves, a `data-key` ties an element to its record instead of its position.
 * @param {HTMLElement} element @param {Child[]} children
 */
export function update(element, ...children) {
  patchChildren(element, h('div', {}, ...children));
}

/** @param {Node} node @returns {string} what a node must share with the one that it is patched into */
const identity = (node) => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key ?? '' : ''}`;

/** @param {HTMLElement} shown @param {HTMLElement} wanted */
function patchChildren(shown, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = Map.groupBy(shown.childNodes, identity);
  const pairs = [...wanted.childNodes].map((node) => ({ node, old: unused.get(identity(node))?.shift() }));
  // These go first, so that what stays need not move, which would cost it the focus.
  for (const extra of [...unused.values()].flat()) extra.remove();
  let place = shown.firstChild;
  for (const { node, old } of pairs) {
    if (old === place) place = old.nextSibling;
    else shown.insertBefore(old ?? node, place);
    if (old instanceof HTMLElement && node instanceof HTMLElement) patch(old, node);
    else if (old && old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  }
}

/** @param {HTMLElement} shown @param {HTMLElement} wanted */
function patch(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (name !== 'open' && !wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (name !== 'open' && shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  shown.onclick = wanted.onclick;
  patchChildren(shown, wanted);
}

let ids = 0;

/** @returns {string} an id that no element has */
export const newID = () => `e${++ids}`;
