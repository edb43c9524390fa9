/** @import { Child } from '../dom.js' */
/** @import { Tree, TriggerDetail, Version, Visit } from '../types.js' */
import * as api from '../api.js';
import { h } from '../dom.js';
import { count, moment } from '../format.js';
import { notificationTable } from '../records.js';
import { address, attempt, badge, bar, button, card, heading, live, notice } from '../widgets.js';

/** @param {Visit} visit @returns {Child} */
export function triggerPage({ name: id, query, signal }) {
  const outcome = h('div', {},
    query.has('accepted') && notice('good', `Version ${query.get('accepted')} was accepted. It applies to every event that arrives from now on.`),
    query.has('unchanged') && notice('plain', `Nothing was changed, so version ${query.get('unchanged')} stays in force.`));
  const withdraw = () => confirm(`Withdraw ${id}? Its state, and every event that waits in it, is dropped.`) && attempt(outcome, async () => {
    await api.withdraw(id);
    await region.refresh();
  });
  const load = () => Promise.all([api.trigger(id), api.notifications(new URLSearchParams({ trigger: id, limit: '5' }))]);
  const region = live(signal, load, ([trigger, notifications]) => [
    heading(id, trigger.description,
      !trigger.withdrawn && button('Withdraw', withdraw),
      h('a', { class: 'button primary', href: address('edit', id) }, trigger.withdrawn ? 'Edit and submit again' : 'Edit')),
    h('div', {},
      trigger.withdrawn && notice('warn', 'This trigger has been withdrawn.'),
      trigger.shadow && notice('plain', 'It runs in shadow: its notifications are withheld.'),
      trigger.problem && notice('bad', 'It does not fit this worker’s weir.yaml:', h('pre', {}, trigger.problem))),
    h('div', { class: 'halves' },
      card('Funnel', h('p', { class: 'muted' }, 'How many events went on from each step, since this worker started.'), funnelView(trigger)),
      card('Versions', trigger.versions.map((version, i) => versionView(trigger, version, trigger.versions[i + 1])))),
    ...(notifications.length ? [
      h('h2', {}, 'Latest notifications ', h('a', { href: address('notifications', '', { trigger: id }) }, 'See more')),
      notificationTable(notifications),
    ] : []),
  ]);
  return [outcome, region.element];
}

/** @param {Tree} node @returns {string} */
function inline(node) {
  const members = node.items ?? node.entries ?? [];
  return node.text ?? members.map((member) => (member.key && member.key !== 'set' ? `${member.key}: ` : '') + inline(member)).join(', ');
}

/** @param {TriggerDetail} trigger @returns {HTMLElement} */
function funnelView({ funnel, tree, sources, channel }) {
  const written = tree.entries?.find((entry) => entry.key === 'steps')?.items ?? [];
  const withheld = Object.entries(funnel.withheld);
  const whole = funnel.steps[0]?.in ?? withheld.reduce((sum, [, n]) => sum + n, funnel.sent);
  /** @param {string} name @param {string} detail @param {number} n @returns {HTMLElement} */
  const stage = (name, detail, n) => h('li', {}, h('div', {}, h('strong', {}, name), ' ', h('code', {}, detail)), h('b', {}, count(n)), bar(n, whole));
  return h('div', {},
    h('ol', { class: 'funnel' },
      stage('events', sources.join(', '), whole),
      written.map(({ entries: [step] = [] }, i) => stage(step.key ?? '', inline(step), funnel.steps[i]?.out ?? 0)),
      stage('sent', channel, funnel.sent),
      withheld.map(([reason, n]) => stage('withheld', reason, n))),
    funnel.waiting > 0 && h('p', { class: 'muted' }, `Waiting in its steps now: ${count(funnel.waiting)}.`));
}

/** Marks the lines that the version before did not have. @param {TriggerDetail} trigger @param {Version} version @param {Version} [before] @returns {HTMLElement} */
function versionView(trigger, { version, submitted, yaml }, before) {
  const isNewest = version === trigger.version;
  const known = new Set((before?.yaml ?? yaml).split('\n'));
  return h('details', { class: 'version', 'data-key': version, open: isNewest },
    h('summary', {}, `Version ${version} `, isNewest && !trigger.withdrawn && badge('in force', 'good'), h('span', { class: 'muted' }, moment(submitted))),
    h('pre', {}, yaml.trimEnd().split('\n').map((line) => h(known.has(line) ? 'span' : 'mark', {}, line || '\n'))),
    !isNewest && h('a', { href: address('edit', trigger.id, { version: String(version) }) }, 'Edit from this version'));
}
