/** @import { Child } from '../dom.js' */
/** @import { Visit } from '../types.js' */
import * as api from '../api.js';
import { notificationTable, tailNote } from '../records.js';
import { empty, filterBar, heading, live } from '../widgets.js';

/** @param {Visit} visit @returns {Promise<Child>} */
export async function notificationsPage({ query, signal }) {
  const triggers = await api.triggers();
  const region = live(signal, () => api.notifications(query), (rows) => {
    if (rows.length) return [notificationTable(rows), tailNote(rows)];
    return query.size
      ? empty('No recent notification matches', 'A recipient must be given in full.')
      : empty('No notification yet', 'They appear here as triggers send or withhold them.');
  });
  return [
    heading('Notifications', 'What was sent or withheld, as it happens. Choose a recipient to see why.'),
    filterBar(query, region, [
      { name: 'trigger', label: 'Trigger', options: triggers.map((trigger) => trigger.id) },
      { name: 'outcome', label: 'Outcome', options: [['sent', 'Sent'], ['withheld', 'Withheld']] },
      { name: 'to', label: 'Recipient' },
    ]),
    region.element,
  ];
}
