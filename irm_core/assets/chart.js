// Draws a Plotly figure, and updates it in place. See irm_core/ui/display.py.
// A named chart outlives its place on the page, so it keeps its zoom and its hidden lines.
const named = new Map();
const placed = new WeakMap();
const AXES = ["xaxis", "yaxis"];
// The two thumbs of the test β range. See test_grid in irm_core/ui/controls.py.
const THUMBS = ".st-key-url-test_betas [aria-valuetext]";
// The address that the page was loaded from, which also preloaded Plotly.
const FIRST_URL = performance.getEntriesByType("navigation")[0].name;
let betaRange = [];

// Streamlit tells the server of a slider only when it is let go. Without thumbs, charts wait.
function followSlider() {
  const shown = [...document.querySelectorAll(THUMBS)].map((thumb) => thumb.ariaValueText);
  const now = shown.map(Number).filter(Number.isFinite);
  if (String(now) === String(betaRange)) return;
  betaRange = now;
  for (const chart of named.values()) if (window.Plotly && chart.data.whole.length) chart.draw();
}
followSlider();
new MutationObserver(followSlider).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["aria-valuetext"],
});

export default async function ({ data, parentElement }) {
  const name = data.name && `${location.pathname}/${data.name}`;
  const chart = placed.get(parentElement) ?? named.get(name) ?? new Chart();
  placed.set(parentElement, chart);
  if (name) named.set(name, chart);
  if (chart.frame.parentElement !== parentElement) parentElement.append(chart.frame);
  chart.take({ ...data, figure: JSON.parse(data.figure), whole: JSON.parse(data.whole) });
  if (!window.Plotly) await import(new URL(data.plotly, FIRST_URL));
  await chart.draw();
}

const lineOf = (trace) => trace.meta?.line ?? trace.legendgroup ?? trace.name;

/** The slider decides, so a figure that the server drew before it moved cannot pull lines back. */
function cutToRange(traces, whole) {
  if (betaRange.length !== 2) return;
  const [low, high] = betaRange;
  whole.forEach(({ x, y }, place) => {
    const isInRange = (_, point) => x[point] > low - 1e-6 && x[point] < high + 1e-6;
    const trace = Object.assign(traces[place], { x: x.filter(isInRange), y: y.filter(isInRange) });
    if (!trace.marker) return;
    const [size, last] = [trace.marker.size[0], trace.x.length - 1];
    trace.marker.size = trace.x.map((_, point) => (point === 0 || point === last ? size : 0));
  });
}

class Chart {
  zoom = {};
  hidden = new Set();

  constructor() {
    this.frame = Object.assign(document.createElement("div"), { className: "chart" });
    this.plot = this.frame.appendChild(document.createElement("div"));
    this.plot.setAttribute("role", "figure");
    const tools = this.frame.appendChild(document.createElement("div"));
    tools.className = "chart-tools";
    const button = (textContent, title, onclick) =>
      tools.appendChild(
        Object.assign(document.createElement("button"), { textContent, title, onclick }),
      );
    this.zoomButton = button("", "You can also drag over a part of the chart.", () =>
      this.setZoom(this.isZoomed ? {} : { yaxis: this.rangeOfLines() }),
    );
    this.saveButtons = ["svg", "png"].map((format) =>
      button(format.toUpperCase(), "Save the chart as it is drawn.", () => this.save(format)),
    );
    new ResizeObserver(() => {
      if (this.width && this.frame.clientWidth !== this.width) this.draw();
    }).observe(this.frame);
  }

  get isZoomed() {
    return Object.keys(this.zoom).length > 0;
  }

  take(data) {
    const { xaxis, yaxis } = data.figure.layout;
    const meaning = JSON.stringify([xaxis?.title, xaxis?.range, yaxis?.title, yaxis?.type]);
    if (meaning !== this.meaning) this.zoom = {};
    Object.assign(this, { data, meaning });
    this.saveButtons.forEach((button) => (button.hidden = !data.saves));
  }

  async draw() {
    if (!this.frame.clientWidth) return void (this.width = -1);
    this.width = this.frame.clientWidth;
    // Plotly writes into what it is given.
    const { data: traces, layout: { meta, ...layout } } = structuredClone(this.data.figure);
    cutToRange(traces, this.data.whole);
    for (const trace of traces) if (this.hidden.has(lineOf(trace))) trace.visible = "legendonly";
    for (const axis of AXES) {
      layout[axis] = { ...layout[axis], fixedrange: false };
      if (!this.zoom[axis]) continue;
      Object.assign(layout[axis], { range: [...this.zoom[axis]], autorange: false });
      delete layout[axis].dtick;
    }
    if (this.isZoomed) for (const trace of traces) trace.cliponaxis = true;
    // A finger on a chart must scroll the page.
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
    Object.assign(layout, { width: this.width, dragmode, template: this.theme() });
    this.zoomButton.textContent = this.isZoomed ? "Reset zoom" : "Zoom in";

    const picture = JSON.stringify([traces, layout]);
    if (picture !== this.picture) {
      const isNew = !this.plot.on;
      const config = { displayModeBar: false, doubleClick: false, showTips: false };
      this.picture = picture;
      this.drawn = window.Plotly.react(this.plot, traces, layout, config);
      if (isNew) this.listen();
    }
    await this.drawn;
    this.plot.setAttribute("aria-label", meta ?? "");
    this.zoomButton.hidden = !this.isZoomed && !this.rangeOfLines();
  }

  listen() {
    this.plot.on("plotly_relayout", (change) => {
      const moved = AXES.filter((axis) => Object.keys(change).some((key) => key.startsWith(axis)));
      const ranges = moved.map((axis) => [axis, [...this.plot.layout[axis].range]]);
      if (moved.length) this.setZoom({ ...this.zoom, ...Object.fromEntries(ranges) });
    });
    this.plot.on("plotly_doubleclick", () => this.setZoom({}));
    this.plot.on("plotly_restyle", () => {
      const hidden = this.plot.data.filter((trace) => trace.visible === "legendonly");
      this.hidden = new Set(hidden.map(lineOf));
    });
  }

  setZoom(zoom) {
    this.zoom = zoom;
    this.draw();
  }

  /** The part of a fixed vertical axis that the shown lines use. */
  rangeOfLines() {
    const values = this.plot.data
      .filter((trace) => trace.type === "scatter" && trace.visible !== "legendonly")
      .flatMap((trace) => (Array.isArray(trace.y) ? trace.y : []))
      .filter(Number.isFinite);
    const { range, type, scaleanchor } = this.data.figure.layout.yaxis ?? {};
    if (!values.length || !range || type === "log" || scaleanchor) return null;
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const margin = Math.max(0.08 * (high - low), 0.005 * Math.abs(range[1] - range[0]));
    return [low - margin, high + margin];
  }

  theme() {
    const look = getComputedStyle(this.frame);
    const value = (name) => look.getPropertyValue(`--st-${name}`);
    const [ground, line] = [value("background-color"), value("border-color")];
    const font = { family: value("font"), color: value("text-color") };
    const title = { standoff: 12, font: { size: 14 } };
    const axis = { automargin: true, gridcolor: line, zerolinecolor: line, title };
    return {
      layout: {
        font,
        paper_bgcolor: ground,
        plot_bgcolor: ground,
        hoverlabel: { bgcolor: ground, bordercolor: line, font },
        xaxis: { ...axis, showgrid: false },
        yaxis: { ...axis, ticklabelstandoff: 4 },
      },
    };
  }

  save(format) {
    const { clientWidth: width, clientHeight: height } = this.plot;
    const scale = format === "png" ? 3 : 1;
    const filename = this.data.name;
    window.Plotly.downloadImage(this.plot, { format, filename, width, height, scale });
  }
}
