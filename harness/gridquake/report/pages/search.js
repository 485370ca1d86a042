// A job has two names: gridquake's, such as `early-3`, and the scheduler's id, such as `4`. A search takes either.

const idOf = new Map(data.ids);
// A scheduler that has lost its state may give one id to several jobs.
const jobsById = groupBy(idOf.keys(), (job) => idOf.get(job).toLowerCase());
const jobsByName = groupBy(new Set(data.bars.filter(([side]) => side !== "host").map(([, , job]) => job)), (job) => job.toLowerCase());
const withId = (job) => (idOf.has(job) ? `${job} (id ${idOf.get(job)})` : job);

// Returns the jobs whose ids are in a line of a log.
function jobsMentioned(line) {
  const text = line.toLowerCase();
  // An id such as `4.0` or `4_1` is known by its shape, unless it is a number of seconds.
  const words = (text.match(/\w+(?:[.-]\w+)*(?: s(?:ec\w*)?\b)?/g) ?? []).filter((word) => /\D/.test(word));
  // A plain number is an id only in a place such as `JobId=4`, `job 4.1`, `StepId=4.batch` or `[4.batch]`.
  const numbers = [...text.matchAll(/(?:job[ _]?(?:id)?|stepid)[ =:]+(\d+)\b|^\[(\d+)\.\w+\]/g)].map((it) => it[1] ?? it[2]);
  // HTCondor's event log writes 4.0 as `(004.000.000)`.
  const padded = [...text.matchAll(/\((\d+)\.(\d+)\.000\)/g)].map((it) => `${Number(it[1])}.${Number(it[2])}`);
  return [...new Set([...words, ...numbers, ...padded])].flatMap((id) => jobsById.get(id) ?? []);
}

// What the user has typed in a search box.
class Query {
  constructor(typed) {
    this.text = typed.trim().toLowerCase();
    const named = jobsByName.get(this.text) ?? [];
    // `JobId=4`, copied from a log, means the same as `4`. A longer phrase is searched for as it is.
    const numbered = jobsById.get(this.text) ?? (/^(?:job )?\S+$/.test(this.text) ? jobsMentioned(this.text) : []);
    // The jobs that the whole text stands for.
    this.jobs = new Set([...named, ...numbered]);
    this.isId = numbered.length > 0;
  }

  // An id does not count as a part of other text, or `4` would find `agent-4` and `usec=140`.
  isIn(text) {
    return !this.isId && text.toLowerCase().includes(this.text);
  }

  findsJob(job) {
    return this.jobs.size ? this.jobs.has(job) : this.isIn(job) || this.isIn(idOf.get(job) ?? "");
  }
}
