/** @import { Line, Panel } from './types.js' */
import { fill, h, update } from './dom.js';
import { measure, timeOfDay } from './format.js';
import uPlot from './vendor/uplot/uPlot.esm.js';

const palette = ['#0b7f8c', '#d9730d', '#6b54c6', '#3f8f3a', '#c2417f', '#2f6fd0', '#8a6d1d', '#5f6b7a', '#b5402f', '#1d4b52'];
const height = 180;
const roundSeconds = [0.001, 0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400, 864000, 8640000, 864000000];
const reference = / (usual|allowed)$/;

/** @type {uPlot.Axis} */
const axis = { stroke: '#596674', font: '11px Inter, system-ui, sans-serif', grid: { stroke: '#edf0f3', width: 1 }, ticks: { show: false } };

/** A graph of a panel's lines over time, with their values in its legend. */
export class Graph {
  #canvas = h('div', { class: 'plot', 'aria-hidden': 'true' });
  #legend = h('div', { class: 'legend' });
  /** @type {uPlot | undefined} */
  #plot;
  /** @type {Line[]} */
  #lines = [];
  #hidden;
  element = h('div', {}, this.#canvas, this.#legend);

  /** @param {AbortSignal} signal @param {string[]} hidden the lines that start switched off */
  constructor(signal, hidden) {
    this.#hidden = new Set(hidden);
    const sizes = new ResizeObserver(() => this.#plot?.setSize({ width: this.#canvas.clientWidth, height }));
    sizes.observe(this.#canvas);
    signal.addEventListener('abort', () => {
      sizes.disconnect();
      this.#plot?.destroy();
    });
  }

  /** @param {number[]} times @param {Panel} panel */
  show(times, panel) {
    // A usual rate is zero until there is a history.
    const lines = panel.lines.filter((line) => !reference.test(line.name) || line.values.some(Boolean));
    const areSame = String(lines.map((line) => line.name)) === String(this.#lines.map((line) => line.name));
    this.#lines = lines;
    /** @type {uPlot.AlignedData} */
    const data = [times.map((time) => time / 1000), ...lines.map((line) => line.values)];
    if (this.#plot && areSame) {
      this.#plot.setData(data);
    } else {
      this.#plot?.destroy();
      fill(this.#canvas, lines.length === 0 && h('p', {}, 'Nothing in this period'));
      this.#drawLegend();
      this.#plot = lines.length ? new uPlot(this.#options(panel), data, this.#canvas) : undefined;
    }
    this.#canvas.dataset.omitted = panel.omitted ? `The ${lines.length} highest of ${lines.length + panel.omitted} lines` : '';
    this.#showValues(panel.unit);
  }

  /** A usual or allowed value has the colour of what it is compared with. @param {Line} line @returns {string} */
  #colorOf(line) {
    const subject = line.name.replace(reference, '');
    const measured = this.#lines.filter((each) => !reference.test(each.name));
    const at = measured.findIndex((each) => `${each.name} `.startsWith(`${subject} `));
    return at < 0 ? '#8793a0' : palette[at % palette.length];
  }

  /** Each entry of the legend switches its line off and on. */
  #drawLegend() {
    fill(this.#legend, this.#lines.map((line, i) => {
      const swatch = h('i', { class: reference.test(line.name) && 'dashed' });
      swatch.style.borderColor = this.#colorOf(line);
      const entry = h('button', { type: 'button', 'aria-pressed': String(!this.#hidden.has(line.name)) }, swatch, line.name, h('b'));
      entry.onclick = () => {
        const show = this.#hidden.delete(line.name);
        if (!show) this.#hidden.add(line.name);
        entry.ariaPressed = String(show);
        this.#plot?.setSeries(i + 1, { show });
      };
      return entry;
    }));
  }

  /** Gives the values under the pointer, or the latest. @param {string} unit */
  #showValues(unit) {
    const at = this.#plot?.cursor.idx ?? -1;
    this.#legend.querySelectorAll('b').forEach((value, i) => update(value, measure(this.#lines[i].values.at(at) ?? null, unit)));
  }

  /** @param {Panel} panel @returns {uPlot.Options} */
  #options(panel) {
    return {
      width: this.#canvas.clientWidth, height, padding: [10, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { size: 6 } },
      hooks: { setCursor: [() => this.#showValues(panel.unit)] },
      scales: {
        x: { range: (_, first, last) => [Math.min(first, last - 60), last] },
        y: { range: (_, __, most) => [0, most > 0 ? most * 1.1 : 1] },
      },
      axes: [
        { ...axis, size: 28, space: 90, grid: { show: false }, values: (_, ticks) => ticks.map((tick) => timeOfDay(tick * 1000)) },
        { ...axis, size: 62, space: 36, ...(panel.unit === 'seconds' && { incrs: roundSeconds }), values: (_, ticks) => ticks.map((tick) => measure(tick, panel.unit)) },
      ],
      series: [{}, ...this.#lines.map((line) => ({
        show: !this.#hidden.has(line.name), stroke: this.#colorOf(line), width: reference.test(line.name) ? 1 : 1.75,
        dash: reference.test(line.name) ? [4, 4] : undefined, points: { show: false },
      }))],
    };
  }
}
