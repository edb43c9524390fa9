/** @type {string | undefined} */
let timeZone;

/** Shows all times on the project's clock. @param {string} zone */
export function useZone(zone) {
  timeZone = zone;
}

/** @param {number | string} time @returns {string[]} the date and the time of day */
const local = (time) => new Date(time).toLocaleString('sv-SE', { timeZone }).split(' ');

/** Leaves out the date if it is today's. @param {number | string} time @returns {string} */
export function moment(time) {
  const [date, clock] = local(time);
  return date === local(Date.now())[0] ? clock : `${date} ${clock}`;
}

/** @param {number} time @returns {string} */
export const timeOfDay = (time) => local(time)[1];

/** @param {number} n @returns {string} */
export const count = (n) => n.toLocaleString('en');

/** @param {number} n @returns {string} */
const short = (n) => n.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: n < 1 ? 2 : 3 });

/** @param {number} n @param {[number, string][]} scale descending @returns {string} */
function scaled(n, scale) {
  const [size, name] = scale.find(([each]) => n >= each) ?? scale[scale.length - 1];
  return n === 0 ? '0' : `${short(n / size)} ${name}`;
}

/** @param {number} seconds @returns {string} */
export const duration = (seconds) => scaled(seconds, [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's'], [0.001, 'ms']]);

/** @param {number | null} value @param {string} unit a unit of the metrics catalogue @returns {string} */
export function measure(value, unit) {
  if (value === null) return '–';
  switch (unit) {
    case 'per second': return `${short(value)}/s`;
    case 'seconds': return duration(value);
    case 'bytes': return scaled(value, [[2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [2 ** 10, 'KiB'], [1, 'B']]);
    case 'epoch seconds': return value === 0 ? 'none yet' : moment(value * 1000);
    default: return short(value);
  }
}

/** @param {string} text @returns {string} */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {unknown} error @returns {string} */
export const messageOf = (error) => capitalized(error instanceof Error ? error.message : String(error));
