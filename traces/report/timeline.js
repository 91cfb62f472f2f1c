// Lanes of instructions. A frame costs in proportion to its pixels, however long the run: where
// instructions are too many to tell apart, each column shows how busy the pipe is.

const ROW = 19;
const GROUP_GAP = 8;
const FEWEST_CYCLES = 20;
/** The ruler and the critical path stay in view, and the lanes scroll beneath them. */
const HEAD = RULER + GROUP_GAP + (criticalPath.stays.length ? 2 * ROW : 0);

class Timeline {
  canvas = byId("timeline");
  scroller = byId("lanes");
  range = [...data.window];
  selected = -1;
  rows = [];

  /** `onRange` follows zooming and panning, and `onSelect` a click. */
  constructor(onRange, onSelect) {
    Object.assign(this, { onRange, onSelect });
    let top = HEAD;
    for (const lanes of buildLanes()) {
      for (const lane of lanes) {
        this.rows.push({ top, title: lane === lanes[0] ? lane.core : "", lane });
        top += ROW;
      }
      top += GROUP_GAP;
    }
    this.height = top;
    this.fitScroller();
    this.rowsByName = new Map(this.rows.map((row) => [`${row.lane.core} ${row.lane.pipe}`, row]));
    listenTo(this);
  }

  span() { return this.range[1] - this.range[0]; }
  cyclesPerPixel() { return this.span() / Math.max(1, this.canvas.clientWidth - GUTTER); }
  cycleAt(x) { return this.range[0] + (x - GUTTER) * this.cyclesPerPixel(); }
  pan(cycles) { this.show(this.range[0] + cycles, this.range[1] + cycles); }

  zoom(factor, fixed = (this.range[0] + this.range[1]) / 2) {
    const bounded = Math.max(factor, FEWEST_CYCLES / this.span());
    this.show(...this.range.map((edge) => fixed + (edge - fixed) * bounded));
  }

  show(from, to) {
    const [first, last] = data.window;
    const span = Math.min(to - from, last - first);
    const begin = Math.max(first, Math.min(from, last - span));
    this.range = [begin, begin + span];
    byId("visible-range").textContent = `cycles ${this.range.map(commas).join(" to ")}`;
    this.draw();
    this.onRange(this.range);
  }

  stepAt({ offsetX: x, offsetY: y }) {
    const depth = y + this.scroller.scrollTop;
    const row = this.rows.find(({ top }) => depth >= top && depth < top + ROW);
    if (x < GUTTER || y < RULER) return -1;
    const lanes = y < HEAD ? criticalPath.lanes : row ? [row.lane] : [];
    const within = (pixels) => lanes
      .map((lane) => lane.stepAt(this.cycleAt(x), pixels * this.cyclesPerPixel()))
      .find((step) => step >= 0);
    return within(0) ?? within(4) ?? -1;
  }

  rowOf(step) {
    return this.rowsByName.get(`${coreOf(step)} ${formOf(step).pipe}`);
  }

  scrollTo(core) {
    this.scroller.scrollTop = this.rows.find(({ lane }) => lane.core === core).top - HEAD;
  }

  /** The next or the previous instruction of the selected one's pipe. */
  selectBeside(way) {
    if (!steps.count) return;
    if (this.selected < 0) return this.select(0);
    const row = this.rowOf(this.selected);
    let step = this.selected + way;
    while (step >= 0 && step < steps.count && this.rowOf(step) !== row) step += way;
    if (step >= 0 && step < steps.count) this.select(step);
  }

  /** The instruction nearest in time, in the next row that has any of its own. */
  selectInRowBeside(way) {
    if (this.selected < 0) return this.selectBeside(way);
    const gap = (step) => Math.abs(steps.start[step] - steps.start[this.selected]);
    for (let i = this.rows.indexOf(this.rowOf(this.selected)) + way; this.rows[i]; i += way) {
      const { lane } = this.rows[i];
      const own = lane.steps.filter((step) => formOf(step).pipe === lane.pipe);
      if (own.length) return this.select(own.reduce((best, step) => (gap(step) < gap(best) ? step : best)));
    }
  }

  select(step) {
    this.selected = step;
    const depth = this.rowOf(step).top - this.scroller.scrollTop;
    if (depth < HEAD - GROUP_GAP / 2 || depth + ROW > this.scroller.clientHeight) {
      this.scroller.scrollTop += depth - this.scroller.clientHeight / 2;
    }
    const [from, to] = this.range;
    if (steps.end[step] < from || steps.start[step] > to) this.pan(steps.start[step] - (from + to) / 2);
    this.draw();
    this.onSelect(step);
  }

  zoomTo(step) {
    const [from, to] = [steps.start[step] - steps.stall[step], steps.end[step]];
    const margin = Math.max(to - from, FEWEST_CYCLES);
    this.show(from - margin, to + margin);
  }

  fitScroller() {
    this.canvas.nextElementSibling.style.height = `${Math.max(0, this.height - this.scroller.clientHeight)}px`;
  }

  draw() {
    this.fitScroller();
    const surface = freshCanvas(this.canvas);
    const { pen, width, height, colour } = surface;
    const xOf = drawRuler(surface, this.range);
    const scrolled = this.scroller.scrollTop;
    const visible = this.rows.filter(({ top }) => top + ROW > scrolled && top < scrolled + height);
    const clip = (left, top) => {
      pen.beginPath();
      pen.rect(left, top, width, height);
      pen.clip();
    };
    if (criticalPath.stays.length) {
      drawStays(surface, RULER, xOf);
      pen.save();
      clip(GUTTER, 0);
      for (const lane of criticalPath.lanes) this.drawLane(surface, lane, RULER + ROW, xOf);
      pen.restore();
    }
    clip(0, HEAD - GROUP_GAP / 2);
    pen.translate(0, -scrolled);
    for (const { top, title, lane } of visible) {
      const name = lane.pipe.toUpperCase();
      pen.fillStyle = colour("rule");
      if (title) pen.fillRect(0, top - GROUP_GAP / 2, width, 1);
      pen.fillStyle = colour("ink");
      pen.fillText(title, 0, top + ROW / 2);
      pen.fillStyle = colour("faint");
      pen.fillText(name, GUTTER - 8 - pen.measureText(name).width, top + ROW / 2);
    }
    clip(GUTTER, scrolled);
    for (const { top, lane } of visible) this.drawLane(surface, lane, top, xOf);
    markPath(surface, this, xOf);
    if (this.selected >= 0) this.drawSelection(surface, xOf);
  }

  drawLane({ pen, width, colour }, lane, top, xOf) {
    const first = lane.firstReaching(this.range[0]);
    const last = Math.min(lane.firstReaching(this.range[1]), lane.steps.length - 1);
    const [fill, ink] = [colour(lane.pipe), colour("on-pipe")];
    pen.fillStyle = fill;
    if (last - first > width) {
      for (let x = GUTTER, before = lane.busyUntil(this.range[0]), step = this.cyclesPerPixel(); x < width; x++) {
        const until = lane.busyUntil(this.range[0] + (x + 1 - GUTTER) * step);
        const tall = until > before ? Math.max(1, ((ROW - 3) * (until - before)) / step) : 0;
        pen.fillRect(x, top + ROW - 2 - tall, 1, tall);
        before = until;
      }
      return;
    }
    for (let i = first; i <= last; i++) {
      const [left, right] = [Math.max(xOf(lane.begins[i]), GUTTER - 2), Math.min(xOf(lane.ends[i]), width + 2)];
      const length = right - left;
      pen.fillRect(left, top + 1, length > 3 ? length - 1 : Math.max(length, 0.6), ROW - 3);
      if (length < 36 || lane.steps[i] < 0) continue;
      const { op, pipe, operands: [written] } = formOf(lane.steps[i]);
      const name = pipe === lane.pipe ? op : `issue ${op}`;
      pen.fillStyle = ink;
      const target = tensors[written?.tensor]?.name;
      writeFitting(pen, target ? [`${name} ${target}`, name, target] : [name], left, right, top + ROW / 2);
      pen.fillStyle = fill;
    }
  }

  /** Frames the selected step, with an arrow from the one that it waited for. */
  drawSelection({ pen, width, colour }, xOf) {
    const near = (cycle) => Math.max(-width, Math.min(xOf(cycle), 2 * width));
    const frame = (step) => {
      const [left, right, top] = [near(steps.start[step]), near(steps.end[step]), this.rowOf(step).top];
      pen.strokeRect(left - 0.5, top, right - left + 1, ROW - 1);
      return { left, right, middle: top + ROW / 2 };
    };
    pen.strokeStyle = pen.fillStyle = colour("ink");
    pen.lineWidth = 2;
    const waiter = frame(this.selected);
    const other = producerOf(this.selected);
    if (other < 0 || this.rowOf(other) === this.rowOf(this.selected)) return;
    pen.lineWidth = 1.25;
    const awaited = frame(other);
    const tip = waiter.left - 2;
    pen.beginPath();
    pen.moveTo(awaited.right, awaited.middle);
    pen.bezierCurveTo(awaited.right + 22, awaited.middle, tip - 28, waiter.middle, tip - 5, waiter.middle);
    pen.stroke();
    pen.fill(new Path2D(`M ${tip} ${waiter.middle} l -7 -4 v 8 z`));
  }
}
