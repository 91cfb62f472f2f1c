// The critical path in the timeline: which core it is on, and its way through the lanes.

/** The row above the path, which names the core of each stretch. */
function drawStays({ pen, width, colour }, top, xOf) {
  pen.fillStyle = colour("faint");
  pen.fillText("on core", 0, top + ROW / 2);
  pen.fillStyle = colour("ink");
  pen.fillText("critical path", 0, top + 1.5 * ROW);
  for (const { core, begin, end } of criticalPath.stays) {
    const [left, right] = [Math.max(xOf(begin), GUTTER), Math.min(xOf(end), width)];
    if (right - left < 2) continue;
    pen.fillStyle = colour("rule");
    pen.fillRect(left, top + 2, right - left - 1, ROW - 3);
    pen.fillStyle = colour("ink");
    writeFitting(pen, [core, core.replace(/\B\D+/, "")], left, right, top + ROW / 2 + 1);
  }
}

/** Underlines the path in each lane, and joins the lanes where it crosses to another core. */
function markPath({ pen, width, colour }, { rowsByName, range: [from, to] }, xOf) {
  pen.fillStyle = colour("ink");
  for (const [name, lane] of criticalPath.byRow) {
    const row = rowsByName.get(name);
    // Many steps may fall on one pixel.
    for (let i = lane.firstReaching(from), drawn = 0; row && lane.begins[i] <= to; i++) {
      const [left, right] = [Math.max(xOf(lane.begins[i]), 0), Math.min(xOf(lane.ends[i]), width)];
      if (right < drawn + 1) continue;
      pen.fillRect(left, row.top + ROW - 3, Math.max(1, right - left), 2);
      drawn = right;
    }
  }
  let drawn = 0;
  criticalPath.stays.forEach(({ begin, firstRow }, i) => {
    const rows = [criticalPath.stays[i - 1]?.lastRow, firstRow].map((name) => rowsByName.get(name));
    const x = Math.round(xOf(begin));
    if (rows.includes(undefined) || x < drawn + 3 || x > width) return;
    const [upper, lower] = rows.map(({ top }) => top + ROW - 2).sort((a, b) => a - b);
    pen.fillRect(x, upper, 1, lower - upper);
    drawn = x;
  });
}

function showPathCores(cores, timeline) {
  if (!cores.length) return;
  filled(byId("path-cores"), {}, [
    "The critical path is underlined. It runs on ",
    cores.map((core, i) => [i > 0 && ", ", link(core, () => timeline.scrollTo(core))]),
    ".",
  ]);
}
