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
 * and open details. Of the handlers it carries over `onclick`.
 * @param {HTMLElement} element @param {Child[]} children
 */
export function update(element, ...children) {
  patchChildren(element, h('div', {}, ...children));
}

/** @param {HTMLElement} shown @param {HTMLElement} wanted */
function patchChildren(shown, wanted) {
  const next = [...wanted.childNodes];
  for (const extra of [...shown.childNodes].slice(next.length)) extra.remove();
  next.forEach((node, i) => {
    const old = shown.childNodes[i];
    if (!old) shown.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof HTMLElement && node instanceof HTMLElement) patch(old, node);
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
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
