// The log lines of the period that the timeline shows, with the evidence in its place among them.

const MOST_LOG_ROWS = 600;
const MOST_PINS = 6;
// Many logs have whole seconds for stamps.
const LOG_SLACK_S = 1;

const logFiles = data.logs.files.map(([host, name]) => ({ host, name }));
const logLines = data.logs.lines.map(([at, file, number, text]) => ({ at, file: logFiles[file], number, text }));

function drawLogs({ since, until, evidence }) {
  const [sought, file] = [byId("log-find").value.toLowerCase(), byId("log-file").value];
  const found = logLines.filter((line) => (
    line.at >= since - LOG_SLACK_S && line.at <= until + LOG_SLACK_S
    && (!file || line.file.name === file) && line.text.toLowerCase().includes(sought)
  ));
  const pins = evidence.map((event, index) => ({ ...event, pin: `${index + 1}` }));
  const moments = pins.length ? pins.map((pin) => pin.at) : [(since + until) / 2];
  const distance = (line) => Math.min(...moments.map((at) => Math.abs(line.at - at)));
  // Files take turns, so that a talkative daemon does not crowd the others out.
  const turns = [...groupBy(found, (line) => line.file).values()].flatMap((lines) => (
    lines.map((line) => [distance(line), line]).sort(([a], [b]) => a - b).map(([, line], turn) => [turn, line])
  ));
  const nearest = new Set(turns.sort(([a], [b]) => a - b).slice(0, MOST_LOG_ROWS).map(([, line]) => line));
  const panel = byId("log-lines");
  panel.replaceChildren();
  for (const line of [...found.filter((it) => nearest.has(it)), ...pins].sort((a, b) => a.at - b.at)) {
    const row = add(panel, "div", line.pin ? { class: "evidence" } : {});
    add(row, "span", {}, moment(line.at));
    const source = add(row, "span", line.pin ? {} : { title: `${line.file.name}:${line.number}` });
    if (line.pin) add(source, "b", { class: "number" }, line.pin);
    source.append(line.pin ? "evidence" : line.file.name);
    add(row, "span", {}, line.text);
  }
  const marked = [...panel.querySelectorAll(".evidence")];
  const scrollTo = (row) => (panel.scrollTop = row ? row.offsetTop - panel.clientHeight * 0.6 : 0);
  scrollTo(marked.at(-1));
  byId("log-pins").replaceChildren();
  marked.slice(0, MOST_PINS).forEach((row, index) => {
    const button = add(byId("log-pins"), "button", { "aria-label": `Go to evidence ${index + 1}` }, `${index + 1}`);
    button.addEventListener("click", () => scrollTo(row));
  });
  const some = nearest.size < found.length ? `the nearest ${nearest.size} of ` : "";
  const cut = data.logs.is_whole ? "" : " The run's folder has more.";
  byId("log-count").textContent = `${some}${count(found.length, "line")} around the period above.${cut}`;
}
