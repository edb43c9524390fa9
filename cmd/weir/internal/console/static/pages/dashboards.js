/** @import { Child } from '../dom.js' */
/** @import { Panel, Visit } from '../types.js' */
import * as api from '../api.js';
import { Graph } from '../chart.js';
import { fill, h, update } from '../dom.js';
import { measure } from '../format.js';
import { address, bar, heading, poll, select, tabs } from '../widgets.js';

/** @param {Visit} visit @returns {Child} */
export function dashboardsPage({ project, name, query, signal }) {
  const shown = name || project.dashboards[0].name;
  const minutes = query.get('minutes') ?? '15';
  /** @param {string} board @returns {string} */
  const linkTo = (board) => address('dashboards', board, { minutes });
  const period = select(['5', '15', '30'].map((n) => [n, `Last ${n} minutes`]), minutes, (chosen) => {
    location.hash = address('dashboards', shown, { minutes: chosen });
  });
  period.ariaLabel = 'Period';

  const tables = project.inputs.filter((input) => input.kind === 'table').map((input) => input.name);
  const stats = h('div', { class: 'stats' });
  /** @type {ReturnType<typeof panelCard>[] | undefined} */
  let cards;
  const region = poll(signal, () => api.dashboard(shown, minutes), ({ times, panels }, body) => {
    const large = panels.filter((panel) => panel.view !== 'stat');
    if (!cards) {
      cards = large.map((panel) => panelCard(panel, signal, panel.details && linkTo(panel.details), tables));
      fill(body, stats, h('div', { class: 'panels' }, cards.map((card) => card.element)));
    }
    update(stats, panels.filter((panel) => panel.view === 'stat').map((panel) => stat(panel, linkTo(panel.details ?? shown))));
    cards.forEach((card, i) => card.show(times, large[i]));
  });
  return [
    heading('Dashboards', project.dashboards.find((board) => board.name === shown)?.description, period),
    tabs('Dashboards', project.dashboards.map((board) => ({ title: board.title, href: linkTo(board.name), isCurrent: board.name === shown }))),
    region.element,
  ];
}

/** @param {Panel} panel @param {string} href @returns {HTMLElement} */
const stat = (panel, href) => h('a', { class: `card stat ${panel.color ?? ''}`, href, title: panel.description },
  h('span', {}, panel.title), h('strong', {}, measure(panel.lines[0]?.values[0] ?? null, panel.unit)));

/**
 * @param {Panel} first @param {AbortSignal} signal @param {string | undefined} details an address @param {string[]} tables
 * @returns {{element: HTMLElement, show: (times: number[], panel: Panel) => void}}
 */
function panelCard(first, signal, details, tables) {
  // A table that is read in at once would flatten the lines of the sources.
  const hidden = first.title.startsWith('Incoming events') ? tables : [];
  const graph = first.view === 'timeseries' ? new Graph(signal, hidden) : null;
  const body = graph?.element ?? h('div');
  const limit = first.limit === undefined ? '' : ` The alert’s threshold is ${measure(first.limit, first.unit)}.`;
  return {
    element: h('section', { class: 'card panel' },
      h('h2', {}, first.title, details && h('a', { href: details }, 'Details')), h('p', { class: 'muted' }, first.description + limit), body),
    show: (times, panel) => (graph ? graph.show(times, panel) : update(body, bars(panel))),
  };
}

/** @param {Panel} panel @returns {HTMLElement} */
function bars({ lines, unit }) {
  const most = Math.max(0, ...lines.map((line) => Number(line.values[0])));
  if (most === 0) return h('div', { class: 'plot' }, h('p', {}, 'Nothing in this period'));
  return h('div', { class: 'bars' }, lines.flatMap(({ name, values: [value] }) => [
    h('span', {}, name), unit === 'epoch seconds' ? h('span') : bar(Number(value), most), h('b', {}, measure(value, unit)),
  ]));
}
