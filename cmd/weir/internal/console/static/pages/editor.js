/** @import { Child } from '../dom.js' */
/** @import { Checked, Problem, Project, Visit } from '../types.js' */
import * as api from '../api.js';
import { fill, h, update } from '../dom.js';
import { TriggerForm } from '../form/form.js';
import { unshown } from '../form/language.js';
import { address, attempt, button, card, heading, notice } from '../widgets.js';

const typingPause = 250;

/** @param {Visit} visit @returns {Promise<Child>} */
export async function editorPage({ project, name: id, query }) {
  if (!id) return new Editor(project, { yaml: '', tree: { entries: [{ key: 'notify', entries: [] }] }, problems: [] }, '', 0).view('New trigger', address('triggers'));
  const trigger = await api.trigger(id);
  const start = trigger.versions.find((each) => String(each.version) === query.get('version')) ?? trigger.versions[0];
  const editor = new Editor(project, await api.check({ yaml: start.yaml }), id, trigger.withdrawn ? 0 : trigger.version);
  return editor.view(`Edit ${id}`, address('trigger', id));
}

/** Holds one trigger, as a form or as YAML. */
class Editor {
  #body = h('div', { class: 'stack' });
  #text = h('textarea', { class: 'yaml', spellcheck: 'false', 'aria-label': 'The trigger as YAML', oninput: () => this.#changed() });
  #preview = h('pre', { tabindex: 0 });
  #verdict = h('div');
  #outcome = h('div');
  #switch = button('Edit as YAML', () => attempt(this.#outcome, () => this.#toggle()));
  #submit = button('Submit', () => this.#send(), 'primary');
  /** It is about this one submission, and no part of the trigger. */
  #state = h('select', {},
    h('option', { value: 'keep' }, 'Keep all of it'),
    h('option', { value: 'drop' }, 'Drop what this version lacks'),
    h('option', { value: 'reset' }, 'Start empty, with every cap at 0'));
  /** @type {TriggerForm | null} null while the YAML is edited */
  #form = null;
  /** Until the form is changed, the text that it came from counts, byte for byte. */
  #isFormChanged = false;
  /** Before the first try, what is merely not filled in yet is no mistake. */
  #wasTried = false;
  #checks = 0;
  #timer = 0;

  /** @param {Project} project @param {Checked} start @param {string} id @param {number} inForce the version of `id` that is replaced */
  constructor(project, start, id, inForce) {
    this.project = project;
    this.id = id;
    this.inForce = inForce;
    this.#text.value = start.yaml;
    fill(this.#outcome, this.#showForm(start));
    this.#report(start);
  }

  /** @param {string} title @param {string} back @returns {Child} */
  view(title, back) {
    const lead = this.inForce ? `Submitting replaces version ${this.inForce} with no pause.` : 'An event goes through the steps in order. One that passes them all sends a notification.';
    const state = this.inForce > 0 && h('label', {}, `The state of version ${this.inForce} `, this.#state);
    const side = card('As YAML', this.#preview, this.#verdict, this.#outcome, state, h('div', { class: 'actions' }, this.#submit, this.#switch, h('a', { href: back }, 'Cancel')));
    return [heading(title, lead), h('div', { class: 'editor' }, this.#body, side)];
  }

  /** @returns {api.Draft} */
  #draft() {
    return this.#form && (this.#isFormChanged || !this.#text.value) ? { tree: this.#form.tree } : { yaml: this.#text.value };
  }

  #showText() {
    this.#form = null;
    this.#preview.hidden = true;
    this.#switch.textContent = 'Edit in the form';
    fill(this.#body, this.#text);
  }

  /** @param {Checked} checked @returns {Child} why the form cannot be shown */
  #showForm({ tree }) {
    const lost = tree ? unshown(tree) : [];
    if (!tree || lost.length) {
      this.#showText();
      return notice('warn', tree ? `The form has no place for ${lost.join(', ')}. Correct that here first.` : 'The form opens once this is valid YAML.');
    }
    this.#isFormChanged = false;
    this.#form = new TriggerForm(this.project, tree, () => {
      this.#isFormChanged = true;
      this.#changed();
    });
    this.#preview.hidden = false;
    this.#switch.textContent = 'Edit as YAML';
    fill(this.#body, this.#form.element);
    return null;
  }

  /** @returns {Promise<Child>} */
  async #toggle() {
    const checked = await api.check(this.#draft());
    let obstacle;
    if (this.#form) {
      this.#text.value = checked.yaml;
      this.#showText();
    } else {
      obstacle = this.#showForm(checked);
    }
    this.#report(checked);
    return obstacle;
  }

  #changed() {
    clearTimeout(this.#timer);
    const own = ++this.#checks;
    this.#timer = setTimeout(() => attempt(this.#outcome, async () => {
      const checked = await api.check(this.#draft());
      if (own === this.#checks) this.#report(checked);
    }), typingPause);
  }

  /** @param {Checked} checked */
  #report({ yaml, problems }) {
    const isBlank = yaml === '';
    const lines = isBlank ? ['# It appears as you fill in the form.'] : yaml.trimEnd().split('\n');
    update(this.#preview, lines.map((line) => h('span', {}, line || '\n')));
    const shown = this.#form?.showProblems(problems, this.#wasTried) ?? problems;
    /** @param {Problem} problem @returns {HTMLElement} */
    const item = ({ line, message }) => h('li', {}, `Line ${line}: ${message}`);
    if (!this.#form && shown.length) update(this.#verdict, notice('bad', h('ul', {}, shown.map(item))));
    else if (shown.length) update(this.#verdict, notice('bad', shown.length === 1 ? 'One thing is marked in the form.' : `${shown.length} things are marked in the form.`));
    else update(this.#verdict, problems.length || isBlank ? notice('plain', 'It is not complete yet.') : notice('good', 'It fits the project’s schemas.'));
  }

  async #send() {
    clearTimeout(this.#timer);
    this.#checks++;
    this.#wasTried = this.#submit.disabled = true;
    await attempt(this.#outcome, async () => {
      const draft = this.#draft();
      const checked = await api.check(draft);
      this.#report(checked);
      if (checked.problems.length) return this.#form?.focusProblem();
      const id = checked.tree?.entries?.find((entry) => entry.key === 'id')?.text;
      const state = this.#state.value;
      const answer = await api.submit(draft, { replaces: id === this.id ? this.inForce : 0, drop_state: state === 'drop', reset: state === 'reset' });
      location.hash = address('trigger', answer.id, { [answer.unchanged ? 'unchanged' : 'accepted']: String(answer.version) });
    });
    this.#submit.disabled = false;
  }
}
