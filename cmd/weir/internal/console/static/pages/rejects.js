/** @import { Child } from '../dom.js' */
/** @import { Visit } from '../types.js' */
import * as api from '../api.js';
import { rejectTable, tailNote } from '../records.js';
import { empty, filterBar, heading, live } from '../widgets.js';

/** @param {Visit} visit @returns {Child} */
export function rejectsPage({ project, query, signal }) {
  const region = live(signal, () => api.rejects(query), (rows) => {
    if (rows.length) return [rejectTable(rows), tailNote(rows)];
    return query.size
      ? empty('No recent event matches', 'A key must be given in full.')
      : empty('No event is late or has failed', 'One that comes behind its watermark, cannot be read, or fails in a trigger appears here.');
  });
  return [
    heading('Late and failed events', 'Events that were set aside, each with its reason and its bytes.'),
    filterBar(query, region, [
      { name: 'source', label: 'Source', options: project.inputs.filter((input) => input.kind !== 'service').map((input) => input.name) },
      { name: 'cause', label: 'Cause', options: [['late', 'Late'], ['failed', 'Failed']] },
      { name: 'key', label: 'Key' },
    ]),
    region.element,
  ];
}
