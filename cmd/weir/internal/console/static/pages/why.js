/** @import { Child } from '../dom.js' */
/** @import { Visit } from '../types.js' */
import * as api from '../api.js';
import { h } from '../dom.js';
import { dossierView, loadDossier, waitNote } from '../story.js';
import { address, attempt, button, card, empty, form, heading, labelled, live, notice, whyLink } from '../widgets.js';

/** @param {Visit} visit @returns {Child} */
export function whyPage(visit) {
  const key = visit.query.get('key') ?? '';
  const input = h('input', { type: 'search', name: 'key', value: key, required: true });
  const search = () => { location.hash = address('why', '', { key: input.value.trim() }); };
  return [
    heading('Why', 'Why one subscriber got a notification, or did not.'),
    form(search, 'filters', labelled('Subscriber or other key', input), h('button', { class: 'primary' }, 'Explain')),
    ...(key ? explanation(visit, key) : [watchedKeys(visit)]),
  ];
}

/** @param {Visit} visit @returns {HTMLElement} */
const watchedKeys = ({ signal }) => live(signal, api.watched, (keys) => (keys.length
  ? card('Watched keys', h('ul', { class: 'keys' }, keys.map((key) => h('li', { 'data-key': key }, whyLink(key)))))
  : empty('No key is watched', 'Enter a key, or choose a recipient among the ', h('a', { href: address('notifications') }, 'notifications'), '.'))).element;

/** @param {Visit} visit @param {string} key @returns {HTMLElement[]} */
function explanation({ project, signal }, key) {
  const outcome = h('div');
  /** @param {boolean} isWatched */
  const watch = (isWatched) => attempt(outcome, async () => {
    await api.watch(key, isWatched);
    await region.refresh();
  });
  const unwatched = project.preproduction
    ? 'The steps of events that you push are always recorded. Those of generated traffic are recorded only while their key is watched.'
    : 'This key is not watched, so its steps are not recorded. Watching applies to events that arrive from then on, and writes their values to the workers’ logs.';
  const region = live(signal, () => loadDossier(key), (dossier) => [
    dossier.story.watched
      ? notice('good', h('span', {}, 'This key is watched: its steps are recorded.'), button('Stop watching', () => watch(false)))
      : notice('plain', h('span', {}, unwatched), button('Watch this key', () => watch(true))),
    ...dossierView(dossier, empty('No step is recorded for this key', dossier.story.watched
      ? `Steps appear when its next event reaches a trigger. ${waitNote(project.inputs)}`
      : 'Watch it to see what becomes of its next events.')),
  ]);
  return [outcome, region.element];
}
