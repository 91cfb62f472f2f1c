// Lanes of instructions. A frame costs in proportion to its pixels, however long the run: where
// instructions are too many to tell apart, each column shows how busy the pipe is.

const GUTTER = 112;
const RULER = 24;
const ROW = 19;
const GROUP_GAP = 8;
const FEWEST_CYCLES = 20;

/** Round marks for the cycles in `range`, about `count` of them, as [cycle, text]. */
function rulerMarks([from, to], count) {
  const wanted = microseconds(to - from) / count;
  const power = Math.floor(Math.log10(wanted));
  const step = [1, 2, 5, 10].map((each) => each * 10 ** power).find((each) => each >= wanted);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const marks = [];
  for (let i = Math.ceil(microseconds(from) / step); i * step <= microseconds(to); i++) {
    marks.push([i * step * chip.clock_mhz, `${(i * step).toFixed(digits)} µs`]);
  }
  return marks;
}

/** Draws the time axis, and returns where a cycle lies on it. */
function drawRuler({ pen, width, height, colour }, range) {
  const xOf = (cycle) => GUTTER + ((cycle - range[0]) * (width - GUTTER)) / (range[1] - range[0]);
  for (const [cycle, text] of rulerMarks(range, Math.max(1, (width - GUTTER) / 90))) {
    pen.fillStyle = colour("rule");
    pen.fillRect(Math.round(xOf(cycle)), 4, 1, height);
    pen.fillStyle = colour("faint");
    writeFitting(pen, [text], xOf(cycle), width, 11);
  }
  return xOf;
}

class Timeline {
  canvas = byId("timeline");
  scroller = byId("lanes");
  range = [...data.window];
  selected = -1;
  rows = [];

  /** `onRange` follows zooming and panning, and `onSelect` a click. */
  constructor(onRange, onSelect) {
    Object.assign(this, { onRange, onSelect });
    let top = RULER;
    const critical = buildCriticalLanes();
    if (critical.length) {
      this.rows.push({ top, title: "critical path", name: "", lanes: critical });
      top += ROW + GROUP_GAP;
    }
    for (const lanes of buildLanes()) {
      for (const lane of lanes) {
        const title = lane === lanes[0] ? lane.core : "";
        this.rows.push({ top, title, name: lane.pipe.toUpperCase(), lanes: [lane] });
        top += ROW;
      }
      top += GROUP_GAP;
    }
    this.height = top;
    this.listen();
  }

  listen() {
    const { canvas, scroller } = this;
    scroller.addEventListener("scroll", () => this.draw());
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-fit").addEventListener("click", () => this.show(...data.window));

    canvas.addEventListener("wheel", (event) => {
      const isWhole = this.span() >= data.window[1] - data.window[0];
      if (event.offsetX < GUTTER || (isWhole && event.deltaY > 0)) return;
      event.preventDefault();
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (sideways) this.pan(event.deltaX * this.cyclesPerPixel());
      else this.zoom(2 ** (event.deltaY / (event.deltaMode ? 6 : 240)), this.cycleAt(event.offsetX));
    }, { passive: false });

    canvas.addEventListener("keydown", (event) => {
      const act = {
        w: () => this.zoom(0.7),
        s: () => this.zoom(1 / 0.7),
        a: () => this.pan(-0.15 * this.span()),
        d: () => this.pan(0.15 * this.span()),
      }[event.key.toLowerCase()];
      if (!event.ctrlKey && !event.metaKey) act?.();
    });

    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, y: event.clientY, travel: 0 };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag || !event.buttons) {
        canvas.style.cursor = this.stepAt(event) < 0 ? "" : "pointer";
        return;
      }
      const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
      drag = { x: event.clientX, y: event.clientY, travel: drag.travel + Math.hypot(dx, dy) };
      scroller.scrollTop -= dy;
      this.pan(-dx * this.cyclesPerPixel());
    });
    canvas.addEventListener("click", (event) => {
      const step = drag?.travel > 4 ? -1 : this.stepAt(event);
      drag = null;
      if (step >= 0) this.select(step);
    });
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
    if (!row || x < GUTTER || y < RULER) return -1;
    const within = (pixels) => row.lanes
      .map((lane) => lane.stepAt(this.cycleAt(x), pixels * this.cyclesPerPixel()))
      .find((step) => step >= 0);
    return within(0) ?? within(4) ?? -1;
  }

  rowOf(step) {
    return this.rows.find(({ lanes: [lane] }) => lane.core === coreOf(step) && lane.pipe === formOf(step).pipe);
  }

  select(step) {
    this.selected = step;
    const depth = this.rowOf(step).top - this.scroller.scrollTop;
    if (depth < RULER || depth + ROW > this.scroller.clientHeight) {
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

  draw() {
    this.canvas.nextElementSibling.style.height = `${Math.max(0, this.height - this.scroller.clientHeight)}px`;
    const surface = freshCanvas(this.canvas);
    const { pen, width, height, colour } = surface;
    const xOf = drawRuler(surface, this.range);
    const scrolled = this.scroller.scrollTop;
    const visible = this.rows.filter(({ top }) => top + ROW > scrolled && top < scrolled + height);
    const clipFrom = (left) => {
      pen.beginPath();
      pen.rect(left, RULER + scrolled, width, height);
      pen.clip();
    };
    pen.translate(0, -scrolled);
    clipFrom(0);
    for (const { top, title, name } of visible) {
      pen.fillStyle = colour("rule");
      if (title && name) pen.fillRect(0, top - GROUP_GAP / 2, width, 1);
      pen.fillStyle = colour("ink");
      pen.fillText(title, 0, top + ROW / 2);
      pen.fillStyle = colour("faint");
      pen.fillText(name, GUTTER - 8 - pen.measureText(name).width, top + ROW / 2);
    }
    clipFrom(GUTTER);
    for (const { top, lanes } of visible) {
      for (const lane of lanes) this.drawLane(surface, lane, top, xOf);
    }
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
