/** @import { Input, Notification, Reject, Row, Story, StoryEvent, Trace } from './types.js' */
/** @import { Tone } from './widgets.js' */
import * as api from './api.js';
import { h } from './dom.js';
import { duration, moment } from './format.js';
import { notificationTable, positionKey, rejectTable } from './records.js';
import { badge, triggerLink } from './widgets.js';

/** @typedef {{story: Story, notifications: Row<Notification>[], rejects: Row<Reject>[]}} Dossier */

/** @type {Record<Trace['outcome'], Tone>} */
const tones = { passed: 'good', stopped: 'plain', waits: 'warn', failed: 'bad' };

/** Loads all that is known of a key. @param {string} key @returns {Promise<Dossier>} */
export async function loadDossier(key) {
  const [story, notifications, rejects] = await Promise.all([
    api.why(key),
    api.notifications(new URLSearchParams({ to: key, limit: '10' })),
    api.rejects(new URLSearchParams({ key, limit: '10' })),
  ]);
  return { story, notifications, rejects };
}

/** @param {Dossier} dossier @param {HTMLElement} noSteps stands in for an empty story @returns {HTMLElement[]} */
export function dossierView({ story, notifications, rejects }, noSteps) {
  return [
    ...(notifications.length ? [h('h2', {}, 'Latest notifications'), notificationTable(notifications)] : []),
    ...(rejects.length ? [h('h2', {}, 'Late and failed events'), rejectTable(rejects)] : []),
    h('h2', {}, 'What each trigger did, newest event first'),
    ...(story.events.length ? story.events.map(eventView) : [noSteps]),
  ];
}

/** @param {Input[]} inputs @returns {string} */
export function waitNote(inputs) {
  const longest = Math.max(...inputs.map((input) => input.lateness));
  return longest > 0 ? `A trigger that does more than filter first waits for the source’s lateness: up to ${duration(longest / 1000)} here.` : '';
}

/** @param {StoryEvent} event @returns {HTMLElement} */
function eventView(event) {
  const triggers = [...new Set(event.steps.map((step) => step.trigger))];
  return h('section', { class: 'card story', 'data-key': positionKey(event) },
    h('header', {}, h('h3', {}, `${moment(event.time)} · ${event.source}`), h('span', { class: 'muted' }, `partition ${event.partition}, offset ${event.offset}`)),
    triggers.map((id) => pathView(id, event.steps.filter((step) => step.trigger === id), event.time)));
}

/** @param {Trace} last @returns {HTMLElement} */
function verdict(last) {
  if (last.outcome === 'passed') return last.step === 'notify' && last.detail.startsWith('sent') ? badge('notified', 'good') : badge('on its way', 'warn');
  return badge(`${last.outcome} at ${last.step}`, tones[last.outcome]);
}

/** @param {string} id @param {Trace[]} steps @param {number} eventTime @returns {HTMLElement} */
function pathView(id, steps, eventTime) {
  return h('div', { class: 'path' },
    h('div', {}, triggerLink(id), verdict(steps[steps.length - 1])),
    h('ol', {}, steps.map((step) => h('li', { class: tones[step.outcome] },
      h('span', {}, step.step, h('span', { class: 'unseen' }, ` ${step.outcome}: `)),
      h('code', {}, step.time !== eventTime && `at ${moment(step.time)}: `, step.detail || step.outcome)))));
}
