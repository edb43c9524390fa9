/** @import { Alert, Notification, Position, Reject, Row } from './types.js' */
/** @import { Tone } from './widgets.js' */
import { h } from './dom.js';
import { count, moment } from './format.js';
import { badge, table, tableRow, triggerLink, whyLink } from './widgets.js';

/** @param {Position} position @returns {string} */
export const positionKey = ({ source, partition, offset }) => `${source} ${partition} ${offset}`;

/** @param {Row<Notification>[]} rows @returns {HTMLElement} */
export const notificationTable = (rows) => table('notifications', ['Time', 'To', 'Trigger', 'Text', 'Outcome'], rows.map(({ record: n }) => tableRow(n.id, [
  moment(n.time),
  whyLink(n.to),
  [triggerLink(n.trigger), h('small', {}, `version ${n.version} · ${n.channel}`)],
  [n.text, h('small', {}, Object.entries(n.fields).map(([name, json]) => `${name}: ${json}`).join(' · '))],
  n.reason ? badge(`withheld: ${n.reason}`, 'plain') : badge('sent', 'good'),
])));

/** Writes bytes as text if they are that, else with escapes. @param {string} base64 @returns {string} */
function readable(base64) {
  const binary = atob(base64);
  const text = new TextDecoder().decode(Uint8Array.from(binary, (char) => char.charCodeAt(0)), { stream: true });
  if (!/[\0-\b\ufffd]/.test(text)) return text;
  return binary.replace(/[^ -[\]-~]/g, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** @param {Row<Reject>[]} rows @returns {HTMLElement} */
export const rejectTable = (rows) => table('rejects', ['Seen', 'Key', 'Source', 'Reason', 'Cause'], rows.map(({ written, record: r }) => tableRow(`${positionKey(r)} ${r.trigger}`, [
  moment(written),
  r.key ? whyLink(r.key) : '–',
  [r.source, h('small', {}, `partition ${r.partition}, offset ${r.offset}`)],
  [
    h('div', {}, r.trigger && [triggerLink(r.trigger), ': '], r.reason),
    h('details', {}, h('summary', {}, `${count(r.bytes)} bytes`), h('pre', {}, readable(r.value), atob(r.value).length < r.bytes && '…')),
  ],
  badge(r.cause, r.cause === 'late' ? 'warn' : 'bad'),
])));

/** @param {Row<unknown>[]} rows @returns {HTMLElement} */
export const tailNote = (rows) =>
  h('p', { class: 'muted' }, `The newest ${count(rows.length)}. Filters search about the last 2,000 records of a topic; older ones are still in Kafka.`);

/** @type {Record<Alert['state'], Tone>} */
const alertTones = { ok: 'good', pending: 'warn', firing: 'bad', off: 'plain', unknown: 'plain' };

/** @param {Alert} alert @returns {HTMLElement} */
export const alertBadge = ({ state }) => badge(state, alertTones[state]);
