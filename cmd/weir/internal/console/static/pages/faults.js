/** @import { Child } from '../dom.js' */
/** @import { Alert, Fault, Rate, Visit } from '../types.js' */
import * as api from '../api.js';
import { fill, h } from '../dom.js';
import { capitalized } from '../format.js';
import { alertBadge } from '../records.js';
import { address, attempt, button, card, empty, form, heading, labelled, live, notice, select, table, tableRow } from '../widgets.js';

/** @param {Visit} visit @returns {Promise<Child>} */
export async function faultsPage({ signal }) {
  const [rates, faults] = await Promise.all([api.rates(), api.faults()]);
  const outcome = h('div');
  /** @param {Fault} fault */
  const set = (fault) => attempt(outcome, async () => {
    await api.setFault(fault);
    await active.refresh();
  });
  const active = live(signal, () => Promise.all([api.faults(), api.alerts()]), ([all, alerts]) => {
    const rows = all.filter((fault) => fault.active).map((fault) => tableRow(`${fault.kind} ${fault.target}`, [
      [title(fault.kind), h('small', {}, fault.description)], fault.target || '–', alertOf(fault, alerts), button('End', () => set({ ...fault, active: false })),
    ]));
    return rows.length ? table('faults', ['Fault', 'Where', 'Its alert', 'Action'], rows) : empty('No fault is active', 'Inject one, and watch its alert here. With the default thresholds that can take a few minutes.');
  });
  return [
    heading('Traffic and faults', 'Change what the generators send, or break something and watch its alert fire.'),
    h('div', { class: 'halves' }, card('Generated traffic', ratesForm(rates)), card('Inject a fault', faultForm(faults, set), outcome)),
    h('h2', {}, 'Active faults'),
    active.element,
  ];
}

/** @param {string} kind @returns {string} */
const title = (kind) => capitalized(kind.replaceAll('-', ' '));

/** @param {Fault} fault @param {Alert[]} alerts @returns {Child} */
function alertOf(fault, alerts) {
  const alert = alerts.find((each) => each.name === fault.alert);
  return alert ? [h('a', { href: address('alerts') }, alert.name), ' ', alertBadge(alert)] : '–';
}

/** @param {Rate[]} rates @returns {HTMLElement} */
function ratesForm(rates) {
  const outcome = h('div');
  const inputs = rates.map((rate) => h('input', { type: 'number', name: rate.source, min: 0, step: 'any', required: true, value: rate.per_second }));
  const apply = () => attempt(outcome, async () => {
    for (const input of inputs.filter((each) => each.value !== each.defaultValue)) {
      await api.setRate(input.name, input.valueAsNumber);
      input.defaultValue = input.value;
    }
    return notice('good', 'These rates are in force.');
  });
  return form(apply, 'stack',
    h('p', { class: 'muted' }, 'Events per second. A source’s rhythm multiplies this, and journeys add to it.'),
    h('div', { class: 'fields' }, inputs.map((input) => labelled(input.name, input))),
    h('div', { class: 'actions' }, h('button', {}, 'Apply rates'), outcome));
}

/** @param {Fault[]} faults @param {(fault: Fault) => unknown} set @returns {HTMLElement} */
function faultForm(faults, set) {
  let chosen = faults[0];
  const amount = h('input', { type: 'number', min: 0, step: 'any' });
  const description = h('p', { class: 'muted' });
  const settings = h('div', { class: 'contents' });
  /** @param {Fault} fault */
  const choose = (fault) => {
    chosen = fault;
    amount.valueAsNumber = fault.amount;
    fill(description, `${fault.description}.`, fault.alert && ` Expect ${fault.alert}.`);
  };
  /** @param {string} kind */
  const chooseKind = (kind) => {
    const ofKind = faults.filter((fault) => fault.kind === kind);
    const targets = ofKind.map((fault) => fault.target);
    choose(ofKind[0]);
    fill(settings,
      chosen.target && labelled('Where', select(targets, chosen.target, (target) => choose(ofKind[targets.indexOf(target)]))),
      chosen.unit && labelled(chosen.unit === 'share' ? 'Share, from 0 to 1' : capitalized(chosen.unit), amount));
  };
  chooseKind(chosen.kind);
  const kinds = select([...new Set(faults.map((fault) => fault.kind))].map((kind) => [kind, title(kind)]), chosen.kind, chooseKind);
  kinds.name = 'fault';
  return form(() => set({ ...chosen, active: true, amount: amount.valueAsNumber || 0 }), 'stack',
    description,
    h('div', { class: 'fields' }, labelled('Fault', kinds), settings),
    h('div', { class: 'actions' }, h('button', { class: 'primary' }, 'Inject')));
}
