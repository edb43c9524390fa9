/** @import { Child } from '../dom.js' */
/** @import { Alert, Visit } from '../types.js' */
import * as api from '../api.js';
import { h } from '../dom.js';
import { moment } from '../format.js';
import { alertBadge } from '../records.js';
import { address, heading, live } from '../widgets.js';

/** @param {Visit} visit @returns {Child} */
export const alertsPage = ({ signal }) => [
  heading('Alerts', 'The rules that Grafana gets, evaluated here. An alert is pending until its condition has held long enough.'),
  live(signal, api.alerts, (alerts) => h('div', { class: 'sheet' }, alerts.map(alertView))).element,
];

/** @param {string} text with `code` in it @returns {Child} */
const prose = (text) => text.split('`').map((part, i) => (i % 2 ? h('code', {}, part) : part));

/** @param {Alert} alert @returns {Child} */
function condition({ state, instances }) {
  if (state === 'off') return 'Switched off in weir.yaml';
  if (state === 'unknown') return 'One of several workers cannot judge this; see Grafana';
  return instances.map(({ summary, since }) => h('span', {}, summary, h('span', { class: 'muted' }, ` since ${moment(since)}`)));
}

/** @param {Alert} alert @returns {HTMLElement} */
function alertView(alert) {
  const { fires, impact, check, fix } = alert.runbook;
  const entries = [['By default', `It fires ${fires}`], ['Impact', impact], ['Check', check], ['Fix', fix]];
  return h('details', { class: 'alert' },
    h('summary', {}, alertBadge(alert), h('strong', {}, alert.name), h('span', { class: 'instances' }, condition(alert)), h('span', { class: 'muted' }, alert.severity)),
    h('dl', {}, entries.flatMap(([term, text]) => [h('dt', {}, term), h('dd', {}, prose(text))]),
      h('dt', {}, 'Charts'), h('dd', {}, h('a', { href: address('dashboards', alert.dashboard) }, 'Open its dashboard'))));
}
