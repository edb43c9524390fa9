// What a trigger can hold, as docs/triggers.md defines it.

/** @import { Tree } from '../types.js' */
import { child } from './slot.js';

/**
 * A setting is one key of a map, and how the form edits it.
 * @typedef {object} Setting
 * @property {string} key
 * @property {string} label
 * @property {'text' | 'prose' | 'flag' | 'choice' | 'sources' | 'expression' | 'condition' | 'template' | 'keys' | 'pairs'} control
 * @property {string} [hint]
 * @property {string} [example] shown while it is empty: the default, or an example
 * @property {'sources' | 'lookups' | 'channels' | [string, string][]} [options]
 * @property {'awaited' | 'both' | 'aggregates'} [offers] names besides, or instead of, the event's
 * @property {(map: Tree | undefined) => boolean} [applies] unless it does, it is shown only if it has a value
 */

/**
 * A step has settings, or is a single value.
 * @typedef {{title: string, help: string, settings?: Setting[], value?: Setting}} StepKind
 */

/** @param {string[]} keys @returns {(map: Tree | undefined) => boolean} */
const has = (...keys) => (map) => keys.some((key) => child(map, key));

/** @type {Setting} */
const by = { key: 'by', label: 'For each', control: 'keys', example: 'the event’s key' };
/** @type {Setting} */
const starts = { key: 'starts', label: 'Month starts on day', control: 'expression', example: '1', applies: (map) => ['per', 'tumbling'].some((key) => child(map, key)?.text === '1mo') };
/** @type {Setting[]} */
const pattern = [
  { key: 'source', label: 'An event of', control: 'choice', options: 'sources' },
  { key: 'within', label: 'Within', control: 'text', example: 'e.g. 30m' },
  { key: 'as', label: 'Name it', control: 'text', example: 'next' },
  by,
  { key: 'match', label: 'Equal to its', control: 'keys', example: 'its key', offers: 'awaited' },
  { key: 'where', label: 'Only if', control: 'condition', offers: 'both' },
];

/** @type {[string, string][]} */
export const windowKinds = [['sliding', 'Sliding'], ['tumbling', 'Calendar period'], ['hopping', 'Hopping'], ['session', 'Session']];

/** @type {Map<string, StepKind>} */
export const stepKinds = new Map([
  ['filter', { title: 'Filter', help: 'Goes on only if this holds.', value: { key: 'filter', label: 'Condition', control: 'condition' } }],
  ['set', { title: 'Set values', help: 'Names values for later steps and the text.', value: { key: 'set', label: 'Values', control: 'pairs' } }],
  ['previous', { title: 'Previous event', help: 'Recalls values of the last event that got here.', settings: [
    by,
    { key: 'within', label: 'Forget after', control: 'text', example: 'never' },
    { key: 'set', label: 'Values', control: 'pairs' },
  ] }],
  ['lookup', { title: 'Look up', help: 'Finds a table’s row, or asks a service.', settings: [
    { key: 'from', label: 'In', control: 'choice', options: 'lookups' },
    { ...by, label: 'By' },
    { key: 'as', label: 'Name it', control: 'text', example: 'as the table' },
  ] }],
  ['window', { title: 'Window', help: 'Counts or adds up over a span of time.', settings: [
    { key: 'sliding', label: 'Over the last', control: 'text', example: 'e.g. 1h', applies: has('sliding') },
    { key: 'tumbling', label: 'Period', control: 'text', example: '1d, 1w or 1mo', applies: has('tumbling') },
    { key: 'hopping', label: 'Length', control: 'text', example: 'e.g. 1h', applies: has('hopping') },
    { key: 'session', label: 'Ends after a gap of', control: 'text', example: 'e.g. 30m', applies: has('session') },
    { key: 'every', label: 'Starts every', control: 'text', example: 'e.g. 10m', applies: has('hopping') },
    { key: 'emit', label: 'Goes on', control: 'choice', applies: has('tumbling', 'session'), options: [['', 'Each time'], ['close', 'When it closes']] },
    by,
    starts,
    { key: 'set', label: 'Values', control: 'pairs', offers: 'aggregates' },
  ] }],
  ['followed_by', { title: 'Followed by', help: 'Waits for another event, and goes on when it comes.', settings: pattern }],
  ['not_followed_by', { title: 'Not followed by', help: 'Goes on if another event does not come in time.', settings: pattern }],
  ['limit', { title: 'Limit', help: 'Passes the first few in each calendar period.', settings: [
    { key: 'count', label: 'At most', control: 'text', example: 'e.g. 1' },
    { key: 'per', label: 'Per', control: 'text', example: 'ever' },
    by,
    starts,
  ] }],
  ['cooldown', { title: 'Cool down', help: 'Passes one, and then none for a while.', settings: [{ key: 'for', label: 'For', control: 'text', example: 'e.g. 1d' }, by] }],
  ['delay', { title: 'Delay', help: 'Goes on later.', value: { key: 'delay', label: 'By', control: 'text', example: 'e.g. 15m' } }],
  ['holdout', { title: 'Control group', help: 'Withholds the notifications of a stable share.', settings: [
    { key: 'percent', label: 'Percent', control: 'text', example: 'e.g. 10' },
    by,
    { key: 'salt', label: 'Salt', control: 'text', example: 'the trigger’s id' },
  ] }],
]);

/** @type {Setting[]} */
export const basics = [
  { key: 'id', label: 'Id', control: 'text', example: 'e.g. promo-bonus' },
  { key: 'description', label: 'Description', control: 'prose' },
  { key: 'source', label: 'Starts with an event of', control: 'sources' },
];

/** @type {Setting[]} */
export const notify = [
  { key: 'channel', label: 'Channel', control: 'choice', options: 'channels' },
  { key: 'to', label: 'To', control: 'expression', example: 'the event’s key' },
  { key: 'expires', label: 'Expires after', control: 'text', example: 'never' },
  { key: 'text', label: 'Text', control: 'template', hint: 'Type {{ to insert a value.' },
  { key: 'fields', label: 'Fields', control: 'pairs' },
];

/** @type {Setting[]} */
export const active = [
  { key: 'from', label: 'Active from', control: 'text', example: 'now', hint: 'As in 2025-03-01 10:00.' },
  { key: 'until', label: 'Until', control: 'text', example: 'withdrawn' },
];

/** @type {Setting[]} */
export const flags = [
  { key: 'shadow', label: 'Shadow: run it, but withhold its notifications', control: 'flag' },
];

/** The order of a trigger's keys. */
export const topKeys = ['id', 'description', 'source', 'shadow', 'active', 'steps', 'notify'];

/** @param {Tree} node @returns {boolean} */
const isSingle = (node) => !node.items && !node.entries;

/** @param {Tree} node @returns {boolean} */
const isMap = (node) => !node.items && node.text === undefined;

/** @param {Tree} node @param {Setting | undefined} setting @returns {boolean} */
function fits(node, setting) {
  if (setting?.control === 'pairs') return isMap(node) && (node.entries ?? []).every(isSingle);
  if (setting?.control === 'keys' || setting?.control === 'sources') return (node.items ?? [node]).every(isSingle);
  return setting !== undefined && isSingle(node);
}

/** @param {Tree} node @param {Setting[]} settings @param {string} name @returns {string[]} */
function unshownIn(node, settings, name) {
  if (!isMap(node)) return [name];
  return (node.entries ?? []).filter((entry) => !fits(entry, settings.find(({ key }) => key === entry.key))).map(({ key }) => `“${key}” in ${name}`);
}

/** @param {Tree} step @param {number} index @returns {string[]} */
function unshownInStep({ entries = [] }, index) {
  const name = `step ${index + 1}`;
  const kind = entries.length === 1 ? stepKinds.get(entries[0].key ?? '') : undefined;
  if (kind?.settings) return unshownIn(entries[0], kind.settings, name);
  return kind && fits(entries[0], kind.value) ? [] : [name];
}

/** Names all in a trigger that the form could not show. @param {Tree} tree @returns {string[]} */
export function unshown(tree) {
  if (!isMap(tree)) return ['this text'];
  return (tree.entries ?? []).flatMap((entry) => {
    if (entry.key === 'notify') return unshownIn(entry, notify, '“notify”');
    if (entry.key === 'active') return unshownIn(entry, active, '“active”');
    if (entry.key === 'steps') return entry.entries || entry.text !== undefined ? ['“steps”'] : (entry.items ?? []).flatMap(unshownInStep);
    return unshownIn({ entries: [entry] }, [...basics, ...flags], 'the trigger');
  });
}
