// Places the bars. Each lane is a host. Each track shows the scheduler's view of a job above the witnesses' view.

const ROW = 14;
const TRACK_GAP = 5;
const LANE_PAD = 5;
const MOST_TRACKS = 8;
const FEW_HOSTS = 12;

const bars = data.bars.map(([side, host, name, state, since, until, ending]) => (
  { side, host, name, state, since, until, ending }
));

// A scheduler may say that a job runs without naming the host. Such a bar goes on the host of the job's witness.
const witnessedOn = new Map(bars.filter((bar) => bar.side === "seen").map((bar) => [bar.name, bar.host]));
for (const bar of bars) {
  const isPlaced = bar.host || ["submitted", "queued", "held"].includes(bar.state);
  bar.lane = isPlaced ? bar.host : (witnessedOn.get(bar.name) ?? "");
}

// Puts each thing in the first row that has room. A thing that fits in no row is left out.
function pack(things, mostRows = Infinity) {
  const rows = [];
  for (const thing of things) {
    const overlaps = (other) => other.until > thing.since && thing.until > other.since;
    let row = rows.find((each) => each.until <= thing.since || !each.things.findLast(overlaps));
    if (!row && rows.length < mostRows) rows.push((row = { things: [], until: -Infinity }));
    if (!row) continue;
    row.things.push(thing);
    row.until = Math.max(row.until, thing.until);
  }
  return rows.map((row) => row.things);
}

// Groups one job's bars on one host. There are several rows of witnesses only if the job ran twice at once.
function stayOf(its) {
  const said = its.filter((bar) => bar.side !== "seen");
  const seen = pack(its.filter((bar) => bar.side === "seen"), MOST_TRACKS);
  const rows = its[0].lane && its[0].side !== "host" ? [said, ...(seen.length ? seen : [[]])] : [said];
  return { name: its[0].name, rows, since: Math.min(...its.map((bar) => bar.since)), until: Math.max(...its.map((bar) => bar.until)) };
}

const staysByHost = new Map([...groupBy(bars, (bar) => bar.lane)].map(([host, its]) => {
  const [jobs, states] = [false, true].map((isOfHost) => its.filter((bar) => (bar.side === "host") === isOfHost));
  const stays = (some) => [...groupBy(some, (bar) => `${bar.name} ${bar.side === "host" && bar.state}`).values()].map(stayOf);
  return [host, { jobs: stays(jobs), states: stays(states) }];
}));

// `named` has the hosts and jobs of the evidence, which come first where room is short.
function lanesFor(query, named, inView, nameRoom) {
  const roles = new Map([["", ""], ...data.hosts]);
  for (const host of staysByHost.keys()) if (!roles.has(host)) roles.set(host, "");
  const struck = new Set(data.faults.flatMap((fault) => fault.hosts));
  const isCrowded = roles.size > FEW_HOSTS;
  const [lanes, quiet] = [[], []];
  for (const [host, role] of roles) {
    const { jobs = [], states = [] } = staysByHost.get(host) ?? {};
    const isFound = !query.text || query.isIn(host || "queue") || query.isIn(role);
    const lane = {
      host,
      title: host || "queue",
      role,
      jobs: jobs.filter((stay) => isFound || query.findsJob(stay.name)),
      states: states.filter((stay) => isFound || query.isIn(stay.name)),
    };
    const isBusy = lane.jobs.length + lane.states.length > 0;
    const isNamed = named.hosts.has(host) || lane.jobs.some((stay) => named.jobs.has(stay.name));
    const rank = [!host, isNamed, !role.includes("agent"), struck.has(host), true].indexOf(true);
    if (!isBusy && !(host && isFound)) continue;
    if (isCrowded && !query.text && !isBusy && rank > 2) quiet.push(host);
    else lanes.push({ ...lane, rank: isCrowded ? rank : 0 });
  }
  let top = 0;
  return [...lanes, ...sharedLanes(quiet)].sort((a, b) => a.rank - b.rank).map((lane) => {
    const laid = layOut(lane, named, inView, nameRoom);
    top += laid.height;
    return { ...laid, top: top - laid.height };
  });
}

// In a large cluster, hosts with nothing to show share one lane if the same faults struck them.
function sharedLanes(hosts) {
  const struck = data.faults.map((fault) => new Set(fault.hosts));
  const groups = groupBy(hosts, (host) => struck.map((its) => Number(its.has(host))).join(""));
  return [...groups].map(([key, its]) => ({
    host: its[0],
    title: its.length > 1 ? count(its.length, "host") : its[0],
    remark: its.length > 1 ? `no jobs to show on ${someOf(its)}` : "",
    role: "",
    jobs: [],
    states: [],
    rank: key.includes("1") ? 3 : 5,
  }));
}

// If not all of a host's jobs fit, the jobs in view get the room.
function layOut({ jobs, states, ...lane }, named, inView, nameRoom) {
  // The jobs of the evidence come first and get their own tracks, so that other jobs do not hide their labels.
  const namedFirst = (stays, most) => {
    const theirs = pack(stays.filter((stay) => named.jobs.has(stay.name)), most);
    return [...theirs, ...pack(stays.filter((stay) => !named.jobs.has(stay.name)), most - theirs.length)];
  };
  let hidden = 0;
  const tracksOf = (stays, most) => {
    const all = namedFirst(stays, most);
    if (all.flat().length === stays.length) return all;
    const some = namedFirst(inView(stays), most);
    hidden += inView(stays).length - some.flat().length;
    return some;
  };
  const rows = [];
  // A name that does not fit beside the bars gets a line above them.
  let y = LANE_PAD + (widthOf(lane.title, NAME_FONT) > nameRoom ? ROW + 2 : 0);
  for (const track of [...tracksOf(states, MOST_TRACKS / 2), ...tracksOf(jobs, lane.host ? MOST_TRACKS : MOST_TRACKS / 2)]) {
    const depth = Math.max(...track.map((stay) => stay.rows.length));
    for (let row = 0; row < depth; row++, y += ROW) {
      rows.push({ y, bars: track.flatMap((stay) => stay.rows[row] ?? []).sort((a, b) => a.since - b.since) });
    }
    y += TRACK_GAP;
  }
  return { ...lane, rows, hidden, height: Math.max(y - TRACK_GAP + LANE_PAD, hidden ? 52 : 24) };
}
