// A load run's figures over time, with its stages named and its faults shaded.

const showTime = (seconds) => (seconds < 1 ? `${Number((seconds * 1000).toPrecision(3))} ms` : `${Number(seconds.toPrecision(3))} s`);
const showNumber = (value) => `${Number(value.toPrecision(3))}`;
const PLOTS = [
  { title: "Time to answer a submit", series: { "submit.p50": "p50", "submit.p95": "p95" }, show: showTime },
  { title: "Time from submit to start", series: { "start.p50": "p50", "start.p95": "p95" }, show: showTime },
  { title: "Throughput, each second", series: { submits: "submits acknowledged", finished: "jobs finished" }, show: showNumber },
  { title: "Commands failed or missed", series: { failed: "" }, show: (value) => `${showNumber(value)}%` },
  { title: "Time to answer a status query", series: { "status.p50": "p50", "status.p95": "p95" }, show: showTime },
  { title: "Jobs queued, at most", series: { queue: "" }, show: showNumber },
];

// Times can differ by a factor of thousands, so their scale is logarithmic.
function scaleFor(plot, values) {
  if (plot.show !== showTime) {
    const most = Math.max(...values, 1) * 1.08;
    return { marks: ticks(0, most, 4), share: (value) => value / most };
  }
  const power = (value) => Math.log10(Math.max(value, 1e-4));
  const least = Math.floor(power(Math.min(...values)));
  const most = Math.max(least + 1, Math.ceil(power(Math.max(...values))));
  const marks = Array.from({ length: most - least + 1 }, (_, n) => 10 ** (least + n));
  return { marks, share: (value) => (power(value) - least) / (most - least) };
}

function drawPlots() {
  const { windows } = data.load;
  const holder = byId("plots");
  holder.replaceChildren();
  const valuesOf = (plot) => windows.flatMap((it) => Object.keys(plot.series).flatMap((key) => it.figures[key] ?? []));
  const figures = PLOTS.filter((plot) => valuesOf(plot).length).map((plot) => [plot, add(holder, "figure")]);
  for (const [plot, figure] of figures) {
    add(figure, "figcaption", {}, plot.title);
    const svg = figure.appendChild(document.createElementNS(byId("top").namespaceURI, "svg"));
    svg.setAttribute("role", "img");
    svg.setAttribute("aria-label", `${plot.title}. The table below has the figures.`);
    drawPlot(svg, plot, scaleFor(plot, valuesOf(plot)), figure.clientWidth);
    // A touch screen never shows a tooltip.
    const reading = add(figure, "p", { class: "faint reading", "aria-live": "polite" });
    for (const type of ["pointermove", "pointerdown"]) {
      svg.addEventListener(type, (event) => event.target.matches(".window") && (reading.textContent = event.target.textContent));
    }
  }
}

function drawPlot(svg, plot, scale, width) {
  const { windows, stages } = data.load;
  const [left, right, top, bottom] = [52, width - 12, 38, 150];
  const [since, until] = [windows[0].since, windows.at(-1).until];
  const x = (time) => left + ((clamp(time, since, until) - since) / (until - since)) * (right - left);
  const y = (value) => bottom - scale.share(value) * (bottom - top);
  const column = (it) => ({ x: x(it.since), width: Math.max(2, x(it.until) - x(it.since)), y: top, height: bottom - top });
  blank(svg, width, bottom + 20);
  for (const mark of scale.marks) {
    add(svg, "line", { x1: left, x2: right, y1: y(mark), y2: y(mark), class: "rule" });
    add(svg, "text", { x: left - 6, y: y(mark) + 4, class: "faint right" }, plot.show(mark));
  }
  for (const tick of ticks(since, until, width / 80)) add(svg, "text", { x: x(tick), y: bottom + 15, class: "faint middle" }, `${tick} s`);
  for (const [name, from, to] of stages) {
    add(svg, "line", { x1: x(from), x2: x(from), y1: top - 14, y2: bottom, class: "rule" });
    if (widthOf(name) + 6 < x(to) - x(from)) add(svg, "text", { x: x(from) + 4, y: top - 5, class: "faint" }, name);
  }
  for (const fault of data.faults) add(svg, "rect", { ...column(fault), class: "fault" });
  let keyAt = width < 440 ? 0 : left;
  const key = (name, tag, attributes) => {
    add(svg, tag, attributes);
    add(svg, "text", { x: keyAt + 25, y: 15, class: "faint" }, name);
    keyAt += widthOf(name) + 40;
  };
  Object.entries(plot.series).forEach(([figure, name], index) => {
    const style = `series series-${index}`;
    // Each window is a flat step. The line breaks at the start of each stage, and where nothing was measured.
    const path = windows.map((it, n) => {
      const startsStage = stages.some(([, from]) => Math.abs(from - it.since) < 1e-5);
      const follows = !startsStage && figure in (windows[n - 1]?.figures ?? {}) && it.since - windows[n - 1].until < 0.01;
      return figure in it.figures ? `${follows ? "L" : "M"}${x(it.since)} ${y(it.figures[figure])}H${x(it.until)}` : "";
    });
    add(svg, "path", { d: path.join(""), class: style, "data-figure": figure });
    if (name) key(name, "path", { d: `M${keyAt} 11h20`, class: style });
  });
  if (data.faults.length) key("fault", "rect", { x: keyAt, y: 6, width: 20, height: 10, class: "fault" });
  for (const it of windows) {
    const said = Object.keys(plot.series).filter((figure) => figure in it.figures).map((figure) => `${figure} ${plot.show(it.figures[figure])}`);
    add(add(svg, "rect", { ...column(it), class: "window" }), "title", {}, `${it.since.toFixed(1)} to ${it.until.toFixed(1)} s: ${said.join(", ")}`);
  }
}
