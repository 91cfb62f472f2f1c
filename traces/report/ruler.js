// The time axis, which the timeline and the buffers share.

const GUTTER = 112;
const RULER = 32;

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
    writeFitting(pen, [text], xOf(cycle), width, 9);
    writeFitting(pen, [commas(cycle)], xOf(cycle), width, 22);
  }
  pen.fillText("time", 0, 9);
  pen.fillText("cycle", 0, 22);
  return xOf;
}
