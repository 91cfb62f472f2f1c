// The run, as export/html.cpp packs it.

const PIPES = ["s", "v", "m", "mte1", "mte2", "mte3", "fix"];
/** A wait of the scalar unit that lies further back than this explains little. */
const MOST_ISSUES_BACK = 1000;

const data = JSON.parse(byId("data").textContent);
byId("data").remove();
const { report, chip, forms, tensors, blocks } = data;
const sources = new Map(data.files.map((file) => [file.name, file.lines]));

const microseconds = (cycles) => cycles / chip.clock_mhz;
const sourceOf = ({ file, line }) => sources.get(file)?.[line - 1]?.trim() ?? "";

/** Rows of variable-length integers, as one array for each column. */
function unpack(packed, names) {
  const bytes = atob(packed?.base64 ?? "");
  const count = packed?.rows ?? 0;
  const columns = names.map(() => new Float64Array(count));
  for (let row = 0, at = 0; row < count; row++) {
    for (let column = 0; column < columns.length; column++) {
      let byte = bytes.charCodeAt(at++);
      const negative = byte & 1;
      let size = (byte & 127) >> 1;
      for (let scale = 64; byte >= 128; scale *= 128) {
        byte = bytes.charCodeAt(at++);
        size += (byte & 127) * scale;
      }
      if (negative || size) columns[column][row] = negative ? -size - 1 : size;
    }
  }
  return { count, ...Object.fromEntries(names.map((name, i) => [name, columns[i]])) };
}

const steps = unpack(data.instructions, [
  "id", "issue", "block", "form", "issuing", "start", "end", "busy", "stall", "link", "issueLink",
  "conflicts", "contended", "hbm", "offset0", "offset1", "offset2", "offset3",
]);
for (let i = 0; i < steps.count; i++) {
  steps.id[i] += i && steps.id[i - 1];
  steps.issue[i] += i && steps.issue[i - 1];
  steps.start[i] += steps.issue[i];
  steps.end[i] += steps.start[i];
}

const lifetimes = unpack(data.lifetimes, ["block", "tensor", "address", "first", "cycles"]);
const criticalSteps = unpack(data.critical_path, ["cycles", "id", "pipe", "block"]);

const formOf = (step) => forms[steps.form[step]];
const coreOf = (step) => blocks[steps.block[step]].core;

/** -1 for an instruction that is not on the page. */
function stepWithId(id) {
  const step = firstWhere(steps.count, (i) => steps.id[i] >= id);
  return steps.id[step] === id ? step : -1;
}

function followLink(step, links) {
  const distance = Math.floor(links[step] / 64);
  const low = links[step] - 64 * distance;
  const other = distance === 0 ? -1 : stepWithId(steps.id[step] - distance);
  return { cause: data.link_causes[low % 16].name, moment: ["issue", "start", "end"][low >> 4], other };
}

/**
 * What decided when a step started. For one that started as soon as it was issued, that is what
 * last held the scalar unit back, such as a wait for another core.
 */
function waitOf(step) {
  const own = followLink(step, steps.link);
  if (own.cause !== "issue") return own;
  let held = followLink(step, steps.issueLink);
  for (let hops = 0; hops < MOST_ISSUES_BACK && held.other >= 0; hops++) {
    if (held.cause === "queue_full") return held;
    if (held.cause !== "issue") break;
    const hasWaited = held.moment === "end" && steps.stall[held.other] > 0;
    if (hasWaited) return { cause: "held", other: held.other };
    held = followLink(held.other, steps.issueLink);
  }
  return own;
}

/** The step whose work a step waited for, past any flags and barriers between; or -1. */
function producerOf(step) {
  let { other } = waitOf(step);
  for (let hops = 0; hops < 16 && other >= 0 && steps.busy[other] === 0; hops++) {
    const before = waitOf(other).other;
    if (before < 0) break;
    other = before;
  }
  return other;
}

/** Spans of time that do not overlap, in order, each of one step. */
class Lane {
  begins = [];
  ends = [];
  steps = [];
  busyBefore = [0];

  constructor(core, pipe) {
    Object.assign(this, { core, pipe });
  }

  add(begin, end, step) {
    this.busyBefore.push(this.busyBefore[this.steps.length] + end - begin);
    this.begins.push(begin);
    this.ends.push(end);
    this.steps.push(step);
  }

  firstReaching(cycle) {
    return firstWhere(this.ends.length, (i) => this.ends[i] >= cycle);
  }

  busyUntil(cycle) {
    const i = this.firstReaching(cycle);
    return this.busyBefore[i] + (i < this.begins.length ? Math.max(0, cycle - this.begins[i]) : 0);
  }

  /** The step at `cycle`, or else the nearest within `slack`, or else -1. */
  stepAt(cycle, slack) {
    const next = this.firstReaching(cycle);
    const gap = (i) => Math.max(this.begins[i] - cycle, cycle - this.ends[i], 0);
    const near = [next, next - 1].filter((i) => gap(i) <= slack).sort((a, b) => gap(a) - gap(b));
    return near.length ? this.steps[near[0]] : -1;
  }
}

/** The busiest pipe's name, with its kind of core where the run has two. */
function limitName() {
  const pipe = report.limiting_pipe;
  const [kind] = Object.entries(report.pipes_by_kind ?? {})
    .sort(([, a], [, b]) => b[pipe].busy_us - a[pipe].busy_us)[0] ?? [];
  return [kind, pipe.toUpperCase()].filter(Boolean).join(" ");
}

/** Puts each cube core before its two vector cores. */
function placeOfCore(core) {
  const [kind, number] = core.split(" ");
  return kind === "vector" ? Number(number) : 2 * number - 0.5;
}

/** For each core that has steps, its lanes. The scalar lane also shows the issue of every step. */
function buildLanes() {
  const ofCore = new Map(data.cores.map(({ core }) => [core, PIPES.map((pipe) => new Lane(core, pipe))]));
  const ofBlock = blocks.map(({ core }) => ofCore.get(core));
  const pipeOfForm = forms.map(({ pipe }) => PIPES.indexOf(pipe));
  for (let i = 0; i < steps.count; i++) {
    const lanes = ofBlock[steps.block[i]];
    lanes[0].add(steps.issue[i] - steps.issuing[i], steps.issue[i], i);
    lanes[pipeOfForm[steps.form[i]]].add(steps.end[i] - steps.busy[i], steps.end[i], i);
  }
  return [...ofCore.values()]
    .map((lanes) => lanes.filter((lane) => lane.steps.length))
    .filter((lanes) => lanes.length)
    .sort(([a], [b]) => placeOfCore(a.core) - placeOfCore(b.core));
}

/**
 * The critical path: `lanes` has one for each pipe, and `byRow` one for each core and pipe. `stays`
 * are its stretches on one core.
 */
function buildCriticalPath() {
  const lanes = PIPES.map((pipe) => new Lane(null, pipe));
  const byRow = new Map();
  const stays = [];
  for (let i = 0, begin = 0; i < criticalSteps.count; begin += criticalSteps.cycles[i++]) {
    const pipe = PIPES[criticalSteps.pipe[i]];
    if (!pipe) continue;
    const [end, step] = [begin + criticalSteps.cycles[i], stepWithId(criticalSteps.id[i])];
    const { core } = blocks[criticalSteps.block[i]];
    const row = `${core} ${pipe}`;
    if (!byRow.has(row)) byRow.set(row, new Lane(core, pipe));
    for (const lane of [lanes[criticalSteps.pipe[i]], byRow.get(row)]) lane.add(begin, end, step);
    if (stays.at(-1)?.core !== core) stays.push({ core, begin, firstRow: row });
    Object.assign(stays.at(-1), { end, lastRow: row });
  }
  return { lanes: lanes.filter((lane) => lane.steps.length), byRow, stays };
}

const criticalPath = buildCriticalPath();

/** The cores that the path visits, the one with most of it first. */
function criticalCores() {
  const cycles = new Map();
  for (const { core, begin, end } of criticalPath.stays) cycles.set(core, (cycles.get(core) ?? 0) + end - begin);
  return [...cycles.keys()].sort((a, b) => cycles.get(b) - cycles.get(a));
}

/** How many of the recorded cores have a pipe. */
function coresWith(pipe) {
  const lacking = { v: "cube", m: "vector", mte1: "vector", fix: "vector" }[pipe];
  return data.cores.filter(({ core }) => !lacking || !core.startsWith(lacking)).length;
}
