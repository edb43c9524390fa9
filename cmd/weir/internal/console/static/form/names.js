/** @import { Field, Project, Tree } from '../types.js' */
/** @import { Setting } from './language.js' */
import { child, textsOf } from './slot.js';

/** @typedef {Pick<Field, 'name' | 'type' | 'symbols'>} Name */

/** @type {Name[]} */
const aggregates = ['count', 'sum', 'avg', 'min', 'max', 'first', 'last', 'distinct', 'list', 'median', 'stddev']
  .map((name) => ({ name: `${name}()`, type: 'aggregate' }));

/** @param {Project} project @param {string | undefined} name @returns {Name[]} */
const fieldsOf = (project, name) => project.inputs.find((input) => input.name === name)?.fields ?? [];

/** @param {Project} project @param {Tree} step a step's keyword with its settings @returns {Name[]} */
function rowOf(project, step) {
  const from = child(step, step.key === 'lookup' ? 'from' : 'source')?.text;
  const alias = child(step, 'as')?.text ?? (step.key === 'lookup' ? from : 'next');
  return fieldsOf(project, from).map((field) => ({ ...field, name: `${alias}.${field.name}` }));
}

/** @param {Project} project @param {Tree} step @returns {Name[]} */
function definedBy(project, step) {
  if (step.key === 'lookup' || step.key === 'followed_by') return rowOf(project, step);
  const values = step.key === 'set' ? step : child(step, 'set');
  return (values?.entries ?? []).map(({ key = '' }) => ({ name: key, type: 'value' }));
}

/**
 * Lists the names that an expression can use.
 * @param {Project} project @param {Tree} tree
 * @param {number} position of its step; Infinity for the notification
 * @param {Setting['offers']} offers
 * @returns {Name[]}
 */
export function namesAt(project, tree, position, offers) {
  const steps = (child(tree, 'steps')?.items ?? []).flatMap((step) => step.entries ?? []);
  if (offers === 'awaited') return fieldsOf(project, child(steps[position], 'source')?.text);
  const names = [
    ...(offers === 'aggregates' ? aggregates : []),
    ...(offers === 'both' ? rowOf(project, steps[position]) : []),
    ...textsOf(child(tree, 'source')).flatMap((source) => fieldsOf(project, source)),
    ...steps.slice(0, position).flatMap((step) => definedBy(project, step)),
  ];
  return [...new Map(names.map((each) => [each.name, each])).values()];
}
