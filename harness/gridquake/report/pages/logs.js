// The log lines of the period that the timeline shows, with the evidence in its place among them.

const MOST_LOG_ROWS = 600;
const MOST_PINS = 6;
// Many logs have stamps in whole seconds.
const LOG_SLACK_S = 1;

const logFiles = data.logs.files.map(([host, name]) => ({ host, name }));
const logLines = data.logs.lines.map(([at, file, number, text], index) => ({ at, file: logFiles[file], number, text, jobs: data.logs.jobs[index] }));

// Returns the lines to show, and words that say which lines they are.
function chooseLines(timeline) {
  const typed = new Query(byId("log-find").value);
  // A job that the timeline's search has found is looked up here too.
  const query = typed.text || !timeline.query.jobs.size ? typed : timeline.query;
  const file = byId("log-file").value;
  const lines = logLines.filter((line) => !file || line.file.name === file);
  if (query.text) {
    const found = lines.filter((line) => query.isIn(line.text) || line.jobs.some((job) => query.jobs.has(job)));
    const about = query.jobs.size ? `job ${someOf([...query.jobs].map(withId))}` : `“${query.text}”`;
    return [found, `Found ${count(found.length, "line")} for ${about} among the ${lines.length.toLocaleString("en")} on this page.`];
  }
  if (byId("log-all").checked) return [lines, `Showing ${count(lines.length, "line")}.`];
  // At either end of the timeline, the period includes the lines from before or after the run.
  const since = timeline.since > 0 ? timeline.since - LOG_SLACK_S : -Infinity;
  const until = timeline.until < timeline.end ? timeline.until + LOG_SLACK_S : Infinity;
  const near = nearestLines(lines.filter((line) => line.at >= since && line.at <= until), timeline);
  const early = lines.filter((line) => line.at < 0 && !near.has(line)).length;
  const notice = early ? ` “All lines” adds ${count(early, "line")} from before the run.` : "";
  return [lines.filter((line) => near.has(line)), `Showing ${near.size} of ${count(lines.length, "line")}, around the period above.${notice}`];
}

// Takes lines from each file in turn, so that one daemon does not hide the others. Lines from before the run come last.
function nearestLines(lines, { since, until, evidence }) {
  const moments = evidence.length ? evidence.map((event) => event.at) : [(since + until) / 2];
  const distance = (line) => Math.min(...moments.map((at) => Math.abs(line.at - at)));
  const turns = [...groupBy(lines, (line) => line.file).values()].flatMap((its) => (
    its.map((line) => [distance(line), line]).sort(([a], [b]) => a - b).map(([, line], turn) => [turn + (line.at < 0 ? lines.length : 0), line])
  ));
  return new Set(turns.sort(([a], [b]) => a - b).slice(0, MOST_LOG_ROWS).map(([, line]) => line));
}

function addLogRow(panel, line) {
  const row = add(panel, "div", line.file ? {} : { class: line.pin ? "evidence" : "beginning" });
  add(row, "span", {}, moment(line.at));
  const source = add(row, "span", line.file ? { title: `${line.file.name}:${line.number}` } : {}, line.file?.name);
  if (line.pin) source.append(add(source, "b", { class: "number" }, line.pin), "evidence");
  const text = add(row, "span", {}, line.text);
  if (line.jobs?.length) add(text, "small", {}, someOf(line.jobs));
}

function drawLogs(timeline) {
  const [lines, words] = chooseLines(timeline);
  const pins = timeline.evidence.map((event, index) => ({ ...event, pin: `${index + 1}` }));
  const beginning = lines[0]?.at < 0 ? [{ at: 0, text: "The run begins here. The lines above are from before the run." }] : [];
  const panel = byId("log-lines");
  panel.replaceChildren();
  for (const line of [...beginning, ...lines, ...pins].sort((a, b) => a.at - b.at)) addLogRow(panel, line);
  const marked = [...panel.querySelectorAll(".evidence")];
  const scrollTo = (row) => (panel.scrollTop = row ? row.offsetTop - panel.clientHeight * 0.6 : 0);
  scrollTo(marked.at(-1) ?? panel.querySelector(".beginning"));
  byId("log-pins").replaceChildren();
  marked.slice(0, MOST_PINS).forEach((row, index) => {
    const button = add(byId("log-pins"), "button", { "aria-label": `Go to evidence ${index + 1}` }, `${index + 1}`);
    button.addEventListener("click", () => scrollTo(row));
  });
  byId("log-count").textContent = words;
}
