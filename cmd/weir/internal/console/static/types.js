// The answers of the JSON API, as docs/console.md describes them.

/** @typedef {{name: string, type: string, required: boolean, symbols?: string[]}} Field */
/** @typedef {{name: string, kind: 'source' | 'table' | 'service', key?: string, time?: string, lateness: number, fields: Field[]}} Input */
/**
 * @typedef {object} Project
 * @property {string} name
 * @property {string} timezone
 * @property {string} [worker]
 * @property {boolean} preproduction
 * @property {Input[]} inputs
 * @property {string[]} channels
 * @property {{name: string, title: string, description: string}[]} dashboards
 */
/** @typedef {{workers: number, trouble?: string, firing: number, holds: string[]}} Status */

/** @typedef {{key?: string, text?: string, items?: Tree[], entries?: Tree[], comment?: string}} Tree */
/** @typedef {{path: string[], line: number, column: number, message: string, missing?: boolean}} Problem */
/** @typedef {{yaml: string, tree: Tree | null, problems: Problem[]}} Checked */
/** @typedef {{steps: {kind: string, in: number, out: number}[], waiting: number, sent: number, withheld: Record<string, number>}} Funnel */
/**
 * @typedef {object} Trigger
 * @property {string} id
 * @property {number} version
 * @property {string} submitted
 * @property {string} description
 * @property {string[]} sources
 * @property {string} channel
 * @property {boolean} shadow
 * @property {string} [problem]
 * @property {Funnel} funnel
 */
/** @typedef {{version: number, submitted: string, yaml: string}} Version */
/** @typedef {Trigger & {withdrawn: boolean, tree: Tree, versions: Version[]}} TriggerDetail */

/** @typedef {{id: string, trigger: string, version: number, channel: string, to: string, time: string, text: string, fields: Record<string, string>, reason?: string}} Notification */
/** @typedef {{source: string, partition: number, offset: number}} Position */
/** @typedef {Position & {cause: string, reason: string, trigger?: string, key: string, value: string, bytes: number}} Reject */
/**
 * @template T
 * @typedef {{written: string, record: T}} Row
 */
/** @typedef {{trigger: string, step: string, time: number, outcome: 'passed' | 'stopped' | 'waits' | 'failed', detail: string}} Trace */
/** @typedef {Position & {time: number, steps: Trace[]}} StoryEvent */
/** @typedef {{key: string, watched: boolean, events: StoryEvent[]}} Story */

/** @typedef {{name: string, values: (number | null)[]}} Line */
/** @typedef {{view: string, title: string, description: string, unit: string, details?: string, color?: string, limit?: number, omitted?: number, lines: Line[]}} Panel */
/** @typedef {{times: number[], panels: Panel[]}} Dashboard */
/**
 * @typedef {object} Alert
 * @property {string} name
 * @property {string} severity
 * @property {'ok' | 'pending' | 'firing' | 'off' | 'unknown'} state
 * @property {string} dashboard
 * @property {{summary: string, since: number, firing: boolean}[]} instances
 * @property {{fires: string, impact: string, check: string, fix: string}} runbook
 */
/** @typedef {{source: string, per_second: number}} Rate */
/** @typedef {{kind: string, target: string, active: boolean, amount: number, unit: string, description: string, alert: string}} Fault */

/**
 * What a page is given. `name` is the part of the address behind the page's own,
 * and `signal` ends when the reader leaves.
 * @typedef {{project: Project, name: string, query: URLSearchParams, signal: AbortSignal}} Visit
 */

export {};
