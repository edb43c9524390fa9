/** @import { Child } from './dom.js' */
/** @import { Project, Visit } from './types.js' */
import * as api from './api.js';
import { fill, h, update } from './dom.js';
import { messageOf, useZone } from './format.js';
import { alertsPage } from './pages/alerts.js';
import { dashboardsPage } from './pages/dashboards.js';
import { editorPage } from './pages/editor.js';
import { faultsPage } from './pages/faults.js';
import { notificationsPage } from './pages/notifications.js';
import { pushPage } from './pages/push.js';
import { rejectsPage } from './pages/rejects.js';
import { triggerPage } from './pages/trigger.js';
import { triggersPage } from './pages/triggers.js';
import { whyPage } from './pages/why.js';
import { address, attempt, badge, button, empty, notice, poll } from './widgets.js';

/**
 * A page has a title in the menu, or stands `under` another page's.
 * @typedef {{show: (visit: Visit) => Child | Promise<Child>, title?: string, under?: string, isPreprod?: boolean}} Page
 * @type {Map<string, Page>}
 */
const pages = new Map([
  ['dashboards', { show: dashboardsPage, title: 'Dashboards' }],
  ['triggers', { show: triggersPage, title: 'Triggers' }],
  ['trigger', { show: triggerPage, under: 'triggers' }],
  ['edit', { show: editorPage, under: 'triggers' }],
  ['notifications', { show: notificationsPage, title: 'Notifications' }],
  ['rejects', { show: rejectsPage, title: 'Late and failed' }],
  ['why', { show: whyPage, title: 'Why' }],
  ['alerts', { show: alertsPage, title: 'Alerts' }],
  ['push', { show: pushPage, title: 'Push an event', isPreprod: true }],
  ['faults', { show: faultsPage, title: 'Traffic and faults', isPreprod: true }],
]);

const main = h('main', { tabindex: -1 });
const firing = h('span');
let visit = new AbortController();

/** @param {Project} project @returns {HTMLElement} */
function sidebar(project) {
  /** @param {boolean} isPreprod @returns {HTMLElement[]} */
  const links = (isPreprod) => [...pages]
    .filter(([, page]) => page.title && Boolean(page.isPreprod) === isPreprod)
    .map(([name, page]) => h('a', { href: address(name) }, page.title, name === 'alerts' && firing));
  return h('aside', {},
    h('div', { class: 'brand' }, h('img', { src: 'static/icon.svg', alt: '' }), h('div', {}, h('strong', {}, 'Weir'), h('span', {}, project.name))),
    h('nav', { 'aria-label': 'Pages' }, links(false), project.preproduction && [h('span', { class: 'group' }, 'Preproduction'), ...links(true)]),
    h('footer', {}, project.worker && h('div', {}, `Worker ${project.worker}`), h('div', {}, `Times are in ${project.timezone}`)));
}

/** Says when this worker's figures are not the platform's. @returns {HTMLElement} */
function platformNotice() {
  return poll(new AbortController().signal, () => api.status().catch(() => null), (status, body) => {
    if (!status) return; // Each page reports this itself.
    update(firing, status.firing > 0 && badge(`${status.firing} firing`, 'bad'));
    update(body,
      status.trouble && notice('bad', `The Kafka brokers do not answer: ${status.trouble}`),
      !status.trouble && status.workers === 0 && notice('warn', 'No worker is running the engine at the moment. Events and submissions wait in Kafka.'),
      status.holds.map((hold) => notice('warn', h('strong', {}, 'Triggers are waiting: '), `${hold}.`)),
      status.workers > 1 && notice('plain', h('strong', {}, `This is one of ${status.workers} workers. `),
        'Charts, counts, alerts and the steps in “Why” cover only its share; Grafana and ', h('code', {}, 'weir trace'),
        ' have them all. The lists of triggers, notifications, and late and failed events are the whole platform’s.'));
  }).element;
}

/** @param {Project} project */
async function navigate(project) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, search] = location.hash.slice(2).split('?');
  const [first, name = ''] = path.split('/');
  const page = pages.get(first || 'dashboards');
  const section = page?.under ?? (first || 'dashboards');
  for (const link of document.querySelectorAll('nav[aria-label=Pages] a')) {
    link.ariaCurrent = link.getAttribute('href') === address(section) ? 'page' : null;
  }
  document.title = `${pages.get(section)?.title ?? 'Not found'} · ${project.name} · Weir`;
  const content = h('div', { class: 'stack' });
  fill(main, content);
  scrollTo(0, 0);
  await attempt(content, async () => (page && (project.preproduction || !page.isPreprod)
    ? page.show({ project, name: decodeURIComponent(name), query: new URLSearchParams(search), signal })
    : empty('There is no such page', 'Choose one from the menu.')));
}

try {
  const project = await api.project();
  useZone(project.timezone);
  fill(document.body, button('Skip to the page', () => main.focus(), 'skip'), sidebar(project), h('div', { class: 'page' }, platformNotice(), main));
  onhashchange = () => {
    navigate(project);
    main.focus({ preventScroll: true });
  };
  navigate(project);
} catch (error) {
  fill(document.body, h('div', { class: 'page' }, notice('bad', messageOf(error))));
}
