// Draws the period that is in view, and only the lanes that are scrolled to.

const SHORTEST_VIEW_S = 0.005;
// How far from a bar a tap may land, in pixels.
const TAP_REACH = 18;
const SIDES = { said: "The scheduler says", seen: "The witnesses saw", host: "" };

const commands = data.commands.map(([verb, text, since, until, reply]) => ({ verb, text, since, until, reply }));
const faults = data.faults.map((fault) => ({ ...fault, struck: new Set(fault.hosts) }));
const stalls = data.stalls.map(([since, until, cause]) => ({ since, until, cause }));

function describe(thing) {
  const period = `from ${moment(thing.since)} to ${moment(thing.until)}`;
  if (thing.verb) return `At ${moment(thing.since)}, ${thing.text}${thing.reply && `: ${thing.reply} after ${moment(thing.until - thing.since)}`}`;
  if (thing.cause) return `${thing.cause}, ${period}`;
  if (thing.struck) return `${faultTitle(thing)}, ${period}`;
  if (thing.at !== undefined) return `Between ${moment(thing.earliest)} and ${moment(thing.at)}, ${thing.text}`;
  const what = thing.side === "host" ? `${thing.name} is` : `${SIDES[thing.side]}: job ${withId(thing.name)}`;
  return `${what} ${thing.state}${thing.host && ` on ${thing.host}`}, ${period}${thing.ending && `; ${thing.ending}`}`;
}

function faultTitle(fault) {
  const peers = fault.peers.length ? `, towards ${someOf(fault.peers)}` : "";
  return `${fault.name} on ${someOf(fault.hosts)}${peers}${fault.is_confirmed ? "" : " (not confirmed)"}`;
}

// Returns a bar's possible labels, longest first. The first label that fits is used.
function labelsOf(bar) {
  const ending = bar.ending && bar.ending !== "not ended" ? ` → ${bar.ending}` : "";
  const who = bar.lane && bar.side !== "host" ? `${bar.side === "said" ? "scheduler" : "witness"}: ` : "";
  const said = `${bar.name} ${bar.state}`;
  const inFull = `${bar.side === "host" ? bar.name : withId(bar.name)} ${bar.state}${ending}`;
  return [who + inFull, inFull, said + ending, bar.state === "running" ? bar.name + ending : said, bar.name];
}

class Timeline {
  constructor(onMove) {
    this.onMove = onMove;
    this.end = Math.max(data.end, SHORTEST_VIEW_S);
    [this.since, this.until] = [0, this.end];
    this.faultRows = pack(faults, MOST_TRACKS);
    this.things = new Map();
    this.picked = null;
    this.highlight({ evidence: [], hosts: [], jobs: [] });
    this.layOut();
  }

  highlight({ evidence, hosts, jobs }) {
    this.evidence = evidence;
    this.named = { hosts: new Set(hosts), jobs: new Set(jobs) };
    byId("scroller").scrollTop = 0;
  }

  layOut() {
    this.query = new Query(byId("find").value);
    this.left = byId("chart").clientWidth < 600 ? 92 : 124;
    this.lanes = lanesFor(this.query, this.named, (stays) => this.inView(stays), this.left - 8);
    this.height = this.lanes.reduce((sum, lane) => sum + lane.height, 0);
    byId("extent").style.height = `${Math.max(this.height, 24)}px`;
    const scroller = byId("scroller");
    scroller.scrollTop = Math.min(scroller.scrollTop, Math.max(0, this.height - scroller.clientHeight));
  }

  show(since, until) {
    const length = clamp(until - since, SHORTEST_VIEW_S, this.end);
    this.since = clamp(since, 0, this.end - length);
    this.until = this.since + length;
    this.draw();
    this.onMove();
  }

  // Shows these moments, with some room on each side.
  frame(times) {
    const [since, until] = [Math.min(...times), Math.max(...times)];
    const margin = Math.max((until - since) * 0.25, clamp(until - since, 0.5, 1.5));
    this.show(Math.max(0, since - margin), Math.min(this.end, until + margin));
  }

  // Moves to the jobs that the search finds, if none of them is in view.
  seek() {
    this.layOut();
    const found = bars.filter((bar) => this.query.text && bar.side !== "host" && this.query.findsJob(bar.name));
    if (found.length && !this.inView(found).length) this.frame(found.flatMap((bar) => [bar.since, bar.until]));
  }

  // Picks what is drawn nearest to a point of the window. A finger is much wider than a short bar.
  pickAt(x, y) {
    let least = TAP_REACH;
    this.picked = null;
    for (const [element, thing] of this.things) {
      const [box, frame] = [element, element.ownerSVGElement].map((it) => it.getBoundingClientRect());
      const distance = Math.hypot(x - clamp(x, box.left, box.right), y - clamp(y, box.top, box.bottom));
      if (distance <= least && box.bottom > frame.top && box.top < frame.bottom) [least, this.picked] = [distance, thing];
    }
    this.draw();
    return this.picked;
  }

  zoom(factor, around = (this.since + this.until) / 2) {
    const times = Math.max(factor, SHORTEST_VIEW_S / (this.until - this.since));
    this.show(around - (around - this.since) * times, around + (this.until - around) * times);
  }

  move(share) {
    const by = share * (this.until - this.since);
    this.show(this.since + by, this.until + by);
  }

  x(time) {
    return this.left + ((time - this.since) / (this.until - this.since)) * (this.right - this.left);
  }

  timeAt(clientX) {
    const x = clientX - byId("top").getBoundingClientRect().left;
    return this.since + ((x - this.left) / (this.right - this.left)) * (this.until - this.since);
  }

  inView(things) {
    return things.filter((thing) => thing.until >= this.since && thing.since <= this.until);
  }

  // Picks the next or the previous thing in view, and scrolls to that thing.
  step(by) {
    const lanes = this.lanes.flatMap((lane) => lane.rows.flatMap((row) => row.bars));
    const all = this.inView([...faults, ...commands, ...lanes]).sort((a, b) => a.since - b.since);
    this.picked = all[clamp(all.indexOf(this.picked) + by, 0, all.length - 1)];
    const lane = this.lanes.find((each) => each.host === this.picked?.lane);
    if (lane) byId("scroller").scrollTop = lane.top - 100;
    this.draw();
    return this.picked;
  }

  draw() {
    const scroller = byId("scroller");
    this.width = scroller.clientWidth;
    this.right = this.width - 14;
    this.things.clear();
    this.ticks = ticks(this.since, this.until, Math.max(4, (this.right - this.left) / 90));
    this.drawTop(byId("top"));
    this.drawLanes(byId("lanes"), scroller.scrollTop, scroller.clientHeight);
  }

  drawTop(svg) {
    const rows = [
      ...this.faultRows.map((row, index) => [index ? "" : "faults", 20, (y) => this.drawRow(svg, row, y, () => "fault", (it) => [faultTitle(it), it.name])]),
      stalls.length && ["stalls", 20, (y) => this.drawRow(svg, stalls, y, () => "stall", (it) => [it.cause])],
      ["commands", 22, (y) => this.drawCommands(svg, y + ROW / 2)],
    ].filter(Boolean);
    let y = this.evidence.length ? 46 : 24;
    const height = rows.reduce((sum, [, its]) => sum + its, y);
    blank(svg, this.width, height);
    this.drawGrid(svg, 17, height);
    for (const tick of this.ticks) add(svg, "text", { x: this.x(tick), y: 12, class: "faint middle" }, `${tick} s`);
    if (this.evidence.length) add(svg, "text", { x: 4, y: 35, class: "faint" }, "evidence");
    this.drawThreads(svg, 38, height);
    this.drawPins(svg, 31);
    for (const [title, its, draw] of rows) {
      add(svg, "text", { x: 4, y: y + 11, class: "faint" }, title);
      draw(y);
      y += its;
    }
  }

  drawLanes(svg, scrolled, height) {
    blank(svg, this.width, height);
    if (!this.lanes.length) add(svg, "text", { x: 4, y: 16, class: "faint" }, "No job, id, host or role on this page matches.");
    const seen = this.lanes.filter((lane) => lane.top + lane.height > scrolled && lane.top < scrolled + height);
    for (const lane of seen) {
      const y = lane.top - scrolled;
      for (const fault of this.inView(faults).filter((it) => it.struck.has(lane.host))) {
        add(svg, "rect", { ...this.span(fault), y, height: lane.height, class: "band" });
      }
      add(svg, "line", { x1: 0, x2: this.width, y1: y + lane.height - 0.5, y2: y + lane.height - 0.5, class: "rule" });
    }
    this.drawGrid(svg, 0, height);
    this.drawThreads(svg, 0, height);
    for (const lane of seen) this.drawLane(add(svg, "g", { class: "lane" }), lane, lane.top - scrolled);
  }

  drawLane(group, lane, y) {
    const named = this.named.hosts.has(lane.host) ? " named" : "";
    add(group, "text", { x: 4, y: y + 16, class: `name${named}` }, shortened(lane.title, this.width - 8, NAME_FONT));
    if (lane.host && lane.height > 34) add(group, "text", { x: 4, y: y + 30, class: "faint" }, shortened(lane.role, this.left - 10));
    if (lane.hidden) add(group, "text", { x: 4, y: y + 44, class: "faint" }, `+${lane.hidden.toLocaleString("en")} not drawn`);
    if (lane.remark) add(group, "text", { x: this.left + 4, y: y + 16, class: "faint" }, shortened(lane.remark, this.right - this.left));
    const isAside = (bar) => !this.query.text && this.named.jobs.size && bar.side !== "host" && !this.named.jobs.has(bar.name);
    const classOf = (bar) => `${bar.side} ${bar.state}${isAside(bar) ? " aside" : ""}`;
    for (const row of lane.rows) this.drawRow(group, row.bars, y + row.y, classOf, labelsOf);
  }

  span({ since, until }) {
    const x = Math.max(this.left, this.x(since));
    return { x, width: Math.max(2, Math.min(this.right, this.x(until)) - x) };
  }

  // A label that is too long for its bar is drawn after the bar, if there is room and the row is not dense.
  drawRow(parent, things, y, classOf, labels) {
    const shown = this.inView(things);
    const isDense = shown.length > 6;
    let covered = -Infinity;
    shown.forEach((thing, index) => {
      const { x, width } = this.span(thing);
      if (x + width < covered + 1 && width <= 2 && thing !== this.picked) return;
      covered = x + width;
      this.note(thing, add(parent, "rect", { x, width, y: y + 0.5, height: ROW - 1, rx: 2, class: classOf(thing) }));
      const roomAfter = isDense ? 0 : (shown[index + 1] ? this.x(shown[index + 1].since) : this.width) - covered;
      if (Math.max(width, roomAfter) < 20) return;
      const label = labels(thing).find((it) => widthOf(it) + 8 < Math.max(width, roomAfter));
      const isInside = label && widthOf(label) + 8 < width;
      const style = isInside ? classOf(thing) : `faint${classOf(thing).endsWith("aside") ? " aside" : ""}`;
      if (label) add(parent, "text", { x: (isInside ? x : covered) + 4, y: y + 11, class: style }, label);
    });
  }

  drawCommands(svg, y) {
    const shown = commands.filter((it) => it.since >= this.since && it.since <= this.until);
    let [last, verbs] = [{ x: -Infinity }, new Set()];
    shown.forEach((command, index) => {
      const x = this.x(command.since);
      const shape = command.reply === "refused" ? "m-4-4l8 8m0-8l-8 8" : "m0-5l5 5-5 5-5-5z";
      if (x - last.x > 2 || command.reply !== last.reply || command === this.picked) {
        this.note(command, add(svg, "path", { d: `M${x} ${y}${shape}`, class: `command ${command.reply}` }));
        last = { x, reply: command.reply };
      }
      // Commands that are too close for separate labels share one label, after the last command.
      verbs.add(command.verb);
      const room = (shown[index + 1] ? this.x(shown[index + 1].since) : this.width) - x - 14;
      const label = [...verbs].join(", ");
      if (room > 20 && room > widthOf(label)) add(svg, "text", { x: x + 8, y: y + 4 }, label);
      if (room > 20) verbs = new Set();
    });
  }

  drawGrid(svg, y1, y2) {
    for (const tick of this.ticks) add(svg, "line", { x1: this.x(tick), x2: this.x(tick), y1, y2, class: "rule" });
  }

  drawThreads(svg, y1, y2) {
    const group = add(svg, "g", { class: "pin" });
    for (const { at } of this.evidence.filter((it) => it.at >= this.since && it.at <= this.until)) {
      add(group, "line", { x1: this.x(at), x2: this.x(at), y1, y2, class: "thread" });
    }
  }

  // Pins that would overlap are drawn side by side. The last pin is at its own time, if the other pins have room.
  drawPins(svg, y) {
    const shown = [...this.evidence.entries()].filter(([, event]) => event.at >= this.since && event.at <= this.until);
    let free = Infinity;
    for (const [place, [index, event]] of [...shown.entries()].reverse()) {
      const group = add(svg, "g", { class: "pin" });
      const x = Math.min(Math.max(this.x(event.at), this.left + 18 * place), this.right, free);
      free = x - 18;
      this.note(event, add(group, "circle", { cx: x, cy: y, r: 8.5 }));
      add(group, "text", { x, y: y + 4, class: "middle" }, `${index + 1}`);
    }
  }

  note(thing, element) {
    this.things.set(element, thing);
    if (thing === this.picked) element.classList.add("picked");
  }
}
