/** @import { Child } from '../dom.js' */
/** @import { Trigger, Visit } from '../types.js' */
import * as api from '../api.js';
import { h } from '../dom.js';
import { count } from '../format.js';
import { address, badge, empty, heading, live, table, tableRow, triggerLink } from '../widgets.js';

/** @param {Visit} visit @returns {Child} */
export const triggersPage = ({ signal }) => [
  heading('Triggers', 'The rules in force. Counts run from the start of this worker.', h('a', { class: 'button primary', href: address('edit') }, 'New trigger')),
  live(signal, api.triggers, (triggers) => (triggers.length
    ? table('triggers', ['Trigger', 'Source', 'Channel', 'Version', 'Events', 'Sent', 'Withheld'], triggers.map(row))
    : empty('No trigger is in force', 'Build one with “New trigger”, or send the project’s with ', h('code', {}, 'weir trigger submit'), '.'))).element,
];

/** @param {Trigger} trigger @returns {HTMLElement} */
function row({ id, description, sources, channel, version, shadow, problem, funnel }) {
  const withheld = Object.values(funnel.withheld).reduce((sum, n) => sum + n, 0);
  return tableRow(id, [
    [triggerLink(id), ' ', shadow && badge('shadow', 'plain'), problem && badge('does not fit weir.yaml', 'bad'), h('small', {}, description)],
    sources.join(', '), channel, String(version), count(funnel.steps[0]?.in ?? funnel.sent + withheld), count(funnel.sent), count(withheld),
  ]);
}
