// Ties the mouse and the keyboard to the timeline, and draws the page for the first time.

byId("timeline").hidden = false;
byId("logs").hidden = !logLines.length;
const chart = byId("chart");
let settling;
const timeline = new Timeline(() => {
  clearTimeout(settling);
  settling = setTimeout(settle, 120);
});

// What is too slow, or too restless, to do at each step of a drag.
function settle() {
  clearTimeout(settling);
  timeline.layOut();
  timeline.draw();
  drawLogs(timeline);
}

function zoomTo(violation) {
  const pinned = data.violations[violation.id.split("-")[1]];
  const times = pinned.evidence.map((event) => event.at);
  const [since, until] = times.length ? [Math.min(...times), Math.max(...times)] : [0, data.end];
  const margin = Math.max((until - since) * 0.25, 1.5);
  timeline.highlight(pinned);
  timeline.show(Math.max(0, since - margin), Math.min(data.end, until + margin));
  settle();
}

for (const violation of document.querySelectorAll(".violation")) {
  violation.querySelector("summary").addEventListener("click", (event) => {
    // A second click goes back to the evidence, and does not hide it.
    event.preventDefault();
    violation.open = true;
    byId("find").value = "";
    zoomTo(violation);
    if (chart.getBoundingClientRect().top > innerHeight - 200) byId("timeline").scrollIntoView({ block: "nearest" });
  });
}

function tell(thing) {
  if (thing) byId("detail").textContent = describe(thing);
}

const whole = () => timeline.show(0, timeline.end);
const KEYS = new Map(Object.entries({
  ArrowLeft: () => timeline.move(-0.15),
  ArrowRight: () => timeline.move(0.15),
  ArrowUp: () => byId("scroller").scrollBy(0, -60),
  ArrowDown: () => byId("scroller").scrollBy(0, 60),
  PageUp: () => byId("scroller").scrollBy(0, -500),
  PageDown: () => byId("scroller").scrollBy(0, 500),
  "+": () => timeline.zoom(0.6),
  "=": () => timeline.zoom(0.6),
  "-": () => timeline.zoom(1 / 0.6),
  0: whole,
  n: () => tell(timeline.step(1)),
  p: () => tell(timeline.step(-1)),
}));
chart.addEventListener("keydown", (event) => {
  if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS.get(event.key)();
});
byId("zoom-in").addEventListener("click", KEYS.get("+"));
byId("zoom-out").addEventListener("click", KEYS.get("-"));
byId("whole").addEventListener("click", whole);

chart.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  timeline.zoom(Math.exp(clamp(event.deltaY, -60, 60) / 200), timeline.timeAt(event.clientX));
}, { passive: false });

let heldAt = null;
chart.addEventListener("pointerdown", (event) => {
  if (event.target instanceof SVGElement && !event.button) heldAt = timeline.timeAt(event.clientX);
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (heldAt = null));
addEventListener("pointermove", (event) => {
  if (heldAt === null) tell(timeline.things.get(event.target));
  else timeline.move((heldAt - timeline.timeAt(event.clientX)) / (timeline.until - timeline.since));
});

byId("scroller").addEventListener("scroll", () => timeline.draw());
byId("find").addEventListener("input", settle);
for (const file of logFiles.filter((it) => logLines.some((line) => line.file === it))) {
  add(byId("log-file"), "option", { value: file.name }, file.name);
}
for (const id of ["log-find", "log-file"]) byId(id).addEventListener("input", () => drawLogs(timeline));

function drawAll() {
  timeline.draw();
  if (data.load?.windows.length) drawPlots();
}
addEventListener("resize", drawAll);

const opened = document.querySelector(".violation[open]");
if (opened) zoomTo(opened);
else settle();
drawAll();
