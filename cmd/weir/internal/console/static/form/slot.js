/** @import { Tree } from '../types.js' */

/**
 * A place in a trigger's tree, which may hold nothing yet. The form changes the
 * tree only through slots, so what nobody touches stays as it was.
 * @typedef {{path: string[], get: () => Tree | undefined, set: (value: Tree | undefined) => void}} Slot
 */

/** @param {Tree} node @param {string[]} path @returns {Slot} a slot that is emptied, and never removed */
export const fixed = (node, path) => ({
  path,
  get: () => node,
  set: (value) => Object.assign(node, { text: value?.text, items: value?.items, entries: value?.entries }),
});

/**
 * A map is made with its first member, and removed with its last.
 * @param {Slot} parent @param {string} key @param {string[]} order where a new key goes among the others
 * @returns {Slot}
 */
export function member(parent, key, order) {
  const get = () => child(parent.get(), key);
  const path = [...parent.path, key];
  return {
    path,
    get,
    set(value) {
      const old = get();
      if (old && value) return fixed(old, path).set(value);
      const entries = (parent.get()?.entries ?? []).filter((entry) => entry !== old);
      const later = entries.findIndex((entry) => order.indexOf(entry.key ?? '') > order.indexOf(key));
      if (value) entries.splice(later < 0 ? entries.length : later, 0, { ...value, key });
      parent.set(entries.length || !parent.path.length ? { entries } : undefined);
    },
  };
}

/** @param {Tree | undefined} node @param {string} key @returns {Tree | undefined} a map's member or a list's item */
export const child = (node, key) => node?.items?.[Number(key)] ?? node?.entries?.find((entry) => entry.key === key);

/** @param {Tree | undefined} node @returns {string[]} the texts of a list, or of a single value */
export const textsOf = (node) => (node?.items ?? [node]).flatMap((item) => item?.text ?? []);

/** @param {string[]} texts @returns {Tree | undefined} */
export function ofTexts(texts) {
  const items = texts.filter((text) => text !== '').map((text) => ({ text }));
  return items.length > 1 ? { items } : items[0];
}
