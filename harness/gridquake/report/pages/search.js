// A job has two names: gridquake's, such as `early-3`, and the scheduler's id, such as `4`. A search takes either.

const idOf = new Map(data.ids);
// A scheduler that has lost its state may give one id to several jobs.
const jobsById = groupBy(idOf.keys(), (job) => idOf.get(job).toLowerCase());
const jobsByName = groupBy(new Set(data.bars.filter(([side]) => side !== "host").map(([, , job]) => job)), (job) => job.toLowerCase());
const withId = (job) => (idOf.has(job) ? `${job} (id ${idOf.get(job)})` : job);

// What the user has typed in a search box.
class Query {
  constructor(typed) {
    this.text = typed.trim().toLowerCase();
    const named = jobsByName.get(this.text) ?? [];
    // `JobId=4`, copied from a log, means the same as `4`.
    const numbered = jobsById.get(this.text.replace(/^job[ _]?(?:id)?[ =:]+/, "")) ?? [];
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
