/** @import { Problem, Project, Tree } from '../types.js' */
/** @import { Setting, StepKind } from './language.js' */
/** @import { Slot } from './slot.js' */
import { fill, h, newID } from '../dom.js';
import { capitalized } from '../format.js';
import { button, card, select } from '../widgets.js';
import { control } from './controls.js';
import { active, basics, flags, notify, stepKinds, topKeys, windowKinds } from './language.js';
import { namesAt } from './names.js';
import { focusFirst, iconButton } from './rows.js';
import { child, fixed, member } from './slot.js';

/** @param {Tree | undefined} node @returns {HTMLElement | null} */
const commentOn = (node) => (node?.comment ? h('p', { class: 'comment' }, node.comment) : null);

/** @param {Setting[]} settings @returns {string[]} */
const keysOf = (settings) => settings.map((setting) => setting.key);

/** Edits a trigger's tree in place. The tree must have nothing unshown. */
export class TriggerForm {
  element = h('div', { class: 'stack' });
  /** Where the problems at each path are shown. @type {Map<string, HTMLElement>} */
  #outlets = new Map();

  /** @param {Project} project @param {Tree} tree @param {() => void} changed */
  constructor(project, tree, changed) {
    this.project = project;
    this.tree = tree;
    this.changed = changed;
    this.#render();
  }

  /**
   * Shows each problem at its field, or at the nearest part that holds it.
   * @param {Problem[]} problems @param {boolean} withGaps also those about what is not filled in
   * @returns {Problem[]} those shown
   */
  showProblems(problems, withGaps) {
    /** @param {Problem} problem @returns {boolean} */
    const isGap = ({ path, missing }) => {
      const node = path.reduce(child, /** @type {Tree | undefined} */ (this.tree));
      return Boolean(missing) || (node !== undefined && !(node.text ?? node.items ?? node.entries));
    };
    const shown = problems.filter((problem) => withGaps || !isGap(problem));
    for (const outlet of this.#outlets.values()) fill(outlet);
    for (const problem of shown) {
      const { path, message } = problem;
      const prefixes = [...path.map((_, cut) => path.slice(0, path.length - cut)), []];
      const outlets = prefixes.map((prefix) => this.#outlets.get(JSON.stringify(prefix)));
      outlets.find(Boolean)?.append(h('p', {}, isGap(problem) && outlets[0] ? 'This is needed.' : capitalized(message)));
    }
    return shown;
  }

  focusProblem() {
    focusFirst(this.element.querySelector('.problems:not(:empty)')?.parentElement);
  }

  /** @param {string[]} path @returns {HTMLElement} */
  #outlet(path) {
    const outlet = h('div', { class: 'problems', id: newID(), 'aria-live': 'polite' });
    this.#outlets.set(JSON.stringify(path), outlet);
    return outlet;
  }

  #render() {
    this.#outlets.clear();
    const root = fixed(this.tree, []);
    const [steps, notification, period] = ['steps', 'notify', 'active'].map((key) => member(root, key, topKeys));
    fill(this.element,
      card('Trigger', commentOn(this.tree), this.#fields(root, basics, 0, topKeys), this.#outlet([])),
      (steps.get()?.items ?? []).map((step, i) => this.#step(steps, step, i)),
      h('section', { class: 'adding' }, h('h2', {}, 'Add a step'), commentOn(steps.get()),
        h('div', {}, [...stepKinds].map(([key, kind]) => Object.assign(button(kind.title, () => this.#add(steps, key)), { title: kind.help }))),
        this.#outlet(steps.path)),
      card('Notification', commentOn(notification.get()), this.#fields(notification, notify, Infinity), this.#outlet(notification.path)),
      card('Options', commentOn(period.get()), this.#fields(period, active, 0), this.#fields(root, flags, 0, topKeys)));
  }

  /** Draws the form again after a change to its shape. @param {number} position of the step that gets the focus @param {string} [action] the label of its button that does */
  #reshape(position, action) {
    this.#render();
    this.changed();
    const step = this.element.querySelectorAll('.step')[position] ?? this.element.querySelector('.adding');
    const again = step.querySelector(action ? `[aria-label="${action}"]:enabled` : ':scope.adding button');
    if (again instanceof HTMLElement) again.focus();
    else focusFirst(step);
  }

  /** @param {Slot} steps @param {string} key */
  #add(steps, key) {
    const items = [...(steps.get()?.items ?? []), { entries: [key === 'window' ? { key, entries: [{ key: 'sliding' }] } : { key }] }];
    steps.set({ items });
    this.#reshape(items.length - 1);
  }

  /** @param {Slot} steps @param {Tree} step @param {number} position @returns {HTMLElement} */
  #step(steps, step, position) {
    const items = steps.get()?.items ?? [];
    const [body] = step.entries ?? [];
    const key = body.key ?? '';
    const kind = /** @type {StepKind} */ (stepKinds.get(key));
    const slot = fixed(body, ['steps', String(position), key]);
    /** @param {string} symbol @param {string} label @param {number} to @returns {HTMLElement} */
    const mover = (symbol, label, to) => Object.assign(iconButton(symbol, label, () => {
      steps.set({ items: items.with(position, items[to]).with(to, step) });
      this.#reshape(to, label);
    }), { disabled: !items[to] });
    const remove = () => {
      steps.set(items.length > 1 ? { items: items.toSpliced(position, 1) } : undefined);
      this.#reshape(position);
    };
    const fields = kind.value ? h('div', { class: 'fields' }, this.#field(slot, kind.value, position)) : this.#fields(slot, kind.settings ?? [], position);
    if (key === 'window') fields.prepend(this.#windowKind(body, position));
    return h('section', { class: 'card step' },
      h('header', {}, h('span', { class: 'number' }, String(position + 1)), h('h2', {}, kind.title), h('span', { class: 'muted' }, kind.help),
        mover('↑', 'Move up', position - 1), mover('↓', 'Move down', position + 1), iconButton('×', 'Remove this step', remove)),
      commentOn(step), fields, this.#outlet(['steps', String(position)]));
  }

  /** The kind of a window is the key of its length. @param {Tree} body @param {number} position @returns {HTMLElement} */
  #windowKind(body, position) {
    const findLength = () => body.entries?.find((entry) => windowKinds.some(([key]) => key === entry.key));
    const kinds = select(windowKinds, findLength()?.key ?? '', (key) => {
      const length = findLength();
      if (length) length.key = key;
      else body.entries = [{ key }, ...(body.entries ?? [])];
      this.#reshape(position);
    });
    kinds.ariaLabel = 'Kind';
    return h('div', { class: 'field' }, h('span', { class: 'label' }, 'Kind'), kinds);
  }

  /** @param {Slot} parent @param {Setting[]} settings @param {number} position @param {string[]} [order] @returns {HTMLElement} */
  #fields(parent, settings, position, order = keysOf(settings)) {
    const fields = settings.map((setting) => this.#field(member(parent, setting.key, order), setting, position));
    /** @param {Setting} setting @returns {boolean} */
    const isNeeded = ({ key, applies }) => !applies || applies(parent.get()) || child(parent.get(), key) !== undefined;
    fields.forEach((field, i) => { field.hidden = !isNeeded(settings[i]); });
    // Typing can bring a field out, and never takes one away.
    const oninput = () => fields.forEach((field, i) => { field.hidden &&= !isNeeded(settings[i]); });
    return h('div', { class: 'fields', oninput }, fields);
  }

  /** @param {Slot} slot @param {Setting} setting @param {number} position @returns {HTMLElement} */
  #field(slot, setting, position) {
    const outlet = this.#outlet(slot.path);
    const editor = control({
      project: this.project, setting, value: slot.get(),
      names: () => namesAt(this.project, this.tree, position, setting.offers),
      save: (value) => {
        slot.set(value);
        this.changed();
      },
    });
    return h('div', { class: `field is-${setting.control}`, role: 'group', 'aria-label': setting.label, 'aria-describedby': outlet.id, 'data-path': slot.path.join('.') },
      setting.control !== 'flag' && h('span', { class: 'label' }, setting.label),
      editor, setting.hint && h('small', {}, setting.hint), commentOn(slot.get()), outlet);
  }
}
