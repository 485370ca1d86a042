// Connects the mouse, the touch screen and the keyboard to the timeline, and draws the page for the first time.

byId("timeline").hidden = false;
byId("logs").hidden = !logLines.length;
byId("log-cut").hidden = data.logs.is_whole;
const chart = byId("chart");
let settling;
const timeline = new Timeline(() => {
  clearTimeout(settling);
  settling = setTimeout(settle, 120);
});

// Does the work that would be too slow, or would flicker, at each step of a drag.
function settle() {
  clearTimeout(settling);
  timeline.layOut();
  timeline.draw();
  drawLogs(timeline);
}

function zoomTo(violation) {
  const pinned = data.violations[violations.indexOf(violation)];
  byId("find").value = "";
  timeline.highlight(pinned);
  timeline.frame(pinned.evidence.length ? pinned.evidence.map((event) => event.at) : [0, data.end]);
  settle();
}

function revealTimeline() {
  const { top, bottom } = chart.getBoundingClientRect();
  if (top > innerHeight - 200 || bottom < 100) byId("timeline").scrollIntoView({ block: "nearest" });
}

for (const violation of violations) {
  violation.addEventListener("chosen", () => zoomTo(violation));
}

function tell(thing) {
  if (!thing) return;
  byId("detail").textContent = describe(thing);
  byId("detail").classList.add("told");
}

const whole = () => timeline.show(0, timeline.end);
const KEYS = new Map(Object.entries({
  ArrowLeft: () => timeline.move(-0.15),
  ArrowRight: () => timeline.move(0.15),
  "+": () => timeline.zoom(0.6),
  "=": () => timeline.zoom(0.6),
  "-": () => timeline.zoom(1 / 0.6),
  0: whole,
  n: () => tell(timeline.step(1)),
  p: () => tell(timeline.step(-1)),
}));
addEventListener("keydown", (event) => {
  if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input[type=search], select, .wide")) return;
  event.preventDefault();
  revealTimeline();
  KEYS.get(event.key)();
});
// These keys scroll the page, unless the chart has the focus.
const SCROLLS = { ArrowUp: -60, ArrowDown: 60, PageUp: -500, PageDown: 500 };
chart.addEventListener("keydown", (event) => {
  if (!SCROLLS[event.key]) return;
  event.preventDefault();
  byId("scroller").scrollBy(0, SCROLLS[event.key]);
});
byId("zoom-in").addEventListener("click", KEYS.get("+"));
byId("zoom-out").addEventListener("click", KEYS.get("-"));
byId("whole").addEventListener("click", whole);

chart.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  timeline.zoom(Math.exp(clamp(event.deltaY, -60, 60) / 200), timeline.timeAt(event.clientX));
}, { passive: false });

// A press that stays within this many pixels is a tap or a click. A press that moves further is a drag.
const TAP_SLOP = 8;
let press = null;
chart.addEventListener("pointerdown", (event) => {
  const isOurs = event.target instanceof SVGElement && !event.button && event.isPrimary;
  press = isOurs ? { x: event.clientX, time: timeline.timeAt(event.clientX), isDrag: false } : null;
});
addEventListener("pointermove", (event) => {
  if (!press) return tell(timeline.things.get(event.target));
  press.isDrag ||= Math.abs(event.clientX - press.x) > TAP_SLOP;
  if (press.isDrag) timeline.move((press.time - timeline.timeAt(event.clientX)) / (timeline.until - timeline.since));
});
addEventListener("pointerup", (event) => {
  if (press && !press.isDrag) tell(timeline.pickAt(event.clientX, event.clientY));
  press = null;
});
addEventListener("pointercancel", () => (press = null));

byId("scroller").addEventListener("scroll", () => timeline.draw());
byId("find").addEventListener("input", () => {
  timeline.seek();
  settle();
});
for (const file of logFiles.filter((it) => logLines.some((line) => line.file === it))) {
  add(byId("log-file"), "option", { value: file.name }, file.name);
}
for (const id of ["log-find", "log-file", "log-all"]) byId(id).addEventListener("input", () => drawLogs(timeline));

function drawAll() {
  timeline.layOut();
  timeline.draw();
  if (data.load?.windows.length) drawPlots();
}
addEventListener("resize", drawAll);

const opened = document.querySelector(".violation[open]");
if (opened) zoomTo(opened);
else settle();
drawAll();
// The browser looked for the address before the timeline and the logs were there.
byId(location.hash.slice(1))?.scrollIntoView();
