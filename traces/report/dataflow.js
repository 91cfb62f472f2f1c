// The diagram of the buffers, with bytes and utilisation on each arrow.

// Left, top, width and height.
const BOXES = {
  hbm: [12, 30, 62, 320],
  l2: [168, 30, 62, 320],
  l1: [356, 62, 104, 128],
  l0a: [574, 62, 92, 58],
  l0b: [574, 132, 92, 58],
  m: [696, 62, 76, 128],
  l0c: [802, 62, 92, 128],
  ub: [356, 278, 310, 66],
  v: [696, 278, 76, 66],
};

// An arrow's corners, and the middle of its label. `always` shows even a path that is idle.
const ROUTES = {
  gm_to_l1: { points: [[230, 100], [356, 100]], label: [298, 100], always: true },
  l1_to_gm: { points: [[356, 158], [230, 158]], label: [298, 158] },
  gm_to_l0a: { points: [[230, 42], [620, 42], [620, 62]], label: [298, 42] },
  gm_to_l0b: { points: [[230, 208], [620, 208], [620, 190]], label: [520, 208] },
  l1_to_l0a: { points: [[460, 91], [574, 91]], label: [514, 91], always: true },
  l1_to_l0b: { points: [[460, 161], [574, 161]], label: [514, 161], always: true },
  l0c_to_gm: { points: [[826, 190], [826, 232], [230, 232]], label: [734, 232], always: true },
  l0c_to_l1: { points: [[848, 62], [848, 24], [408, 24], [408, 62]], label: [734, 24] },
  l0c_to_ub: { points: [[848, 190], [848, 238], [620, 238], [620, 278]], label: [734, 238], always: true },
  ub_to_l0c: { points: [[620, 344], [620, 366], [872, 366], [872, 190]], label: [822, 366] },
  ub_to_l1: { points: [[366, 278], [366, 190]], label: [404, 250] },
  l1_to_ub: { points: [[450, 190], [450, 278]], label: [492, 250] },
  gm_to_ub: { points: [[230, 285], [356, 285]], label: [298, 285], always: true },
  ub_to_gm: { points: [[356, 337], [230, 337]], label: [298, 337], always: true },
};

function arrow(points, colour, width) {
  const [[fromX, fromY], [x, y]] = points.slice(-2);
  const [dx, dy] = [Math.sign(x - fromX), Math.sign(y - fromY)];
  const [length, wing] = [7 + width, 3.5 + width * 0.7];
  const [baseX, baseY] = [x - dx * length, y - dy * length];
  const head = [[x, y], [baseX + dy * wing, baseY + dx * wing], [baseX - dy * wing, baseY - dx * wing]];
  return [
    shape("polyline", {
      points: [...points.slice(0, -1), [baseX + dx, baseY + dy]].join(" "),
      style: `stroke: var(--${colour}); stroke-width: ${width}`,
    }),
    shape("polygon", { points: head.join(" "), style: `fill: var(--${colour})` }),
  ];
}

function flow({ points, label: [x, y] }, colour, bytes, share, caption, tip) {
  if (!bytes) return shape("g", { class: "unused" }, arrow(points, "faint", 1));
  return shape("g", {},
    shape("title", {}, tip),
    arrow(points, colour, 1.5 + 4.5 * Math.min(share, 1)),
    svgText(x, y - 8, byteSize(bytes), "amount"),
    svgText(x, y + 17, caption, "faint"));
}

function pathFlow({ path, pipe, rate }) {
  const own = forms.filter((form) => form.path === path);
  const busy = sum(own, (form) => form.busy);
  // On a split chip both kinds of core have MTE2 and MTE3, but only one has the path.
  const recorded = sum(own, (form) => form.recorded_busy);
  const share = recorded / (coresWith(path.includes("ub") ? "v" : "m") * data.recorded_cycles || 1);
  const achieved = sum(own, (form) => form.bytes * form.count) / (busy || 1);
  const bytes = report.bytes[path];
  return flow(ROUTES[path], pipe, bytes, share, own.length ? `${percent(share)} busy` : "not traced",
    `${path} on ${pipe.toUpperCase()}: ${commas(bytes)} B, ` +
      `at ${rounded(achieved)} of ${rounded(rate)} B a cycle while busy`);
}

function hbmFlow(points, bytes) {
  const share = bytes / (chip.hbm_rate * report.cycles);
  const route = { points, label: [121, points[0][1]] };
  return flow(route, "faint", bytes, share, `${percent(share)} of peak`, `${commas(bytes)} B`);
}

function box(key, name, share, caption, colour = "faint") {
  const [x, y, width, height] = BOXES[key];
  const [middle, centre] = [x + width / 2, y + height / 2];
  const [gaugeX, gaugeWidth] = [middle - 28, 56];
  const gauge = (part, fill) => shape("rect", {
    x: gaugeX, y: centre + 14, width: gaugeWidth * Math.min(part, 1), height: 4, rx: 2, style: `fill: var(--${fill})`,
  });
  return shape("g", { class: share === 0 ? "unused" : "" },
    shape("rect", { x, y, width, height, rx: colour === "faint" ? 6 : 22, class: "store" }),
    svgText(middle, centre + (share ? -8 : 5), name, "name"),
    share > 0 && [svgText(middle, centre + 8, caption, "faint"), gauge(1, "rule"), gauge(share, colour)]);
}

function showDataflow() {
  const buffers = ["l1", "l0a", "l0b", "l0c", "ub"].map((key) => {
    const share = report.peak_bytes[key] / report.capacity_bytes[key] || 0;
    return box(key, key.toUpperCase(), share, `${percent(share)} full`);
  });
  const units = [["m", "Cube"], ["v", "Vector"]].map(([pipe, name]) => {
    const share = report.pipes[pipe].busy_us / report.time_us || 0;
    const wires = pipe === "m"
      ? [[[666, 91], [696, 91]], [[666, 161], [696, 161]], [[772, 126], [802, 126]]]
      : [[[666, 300], [696, 300]], [[696, 322], [666, 322]]];
    return [
      box(pipe, name, share, `${percent(share)} busy`, pipe),
      shape("g", { class: share ? "" : "unused" },
        wires.map((wire) => arrow(wire, share ? pipe : "faint", 1 + 3 * share))),
    ];
  });
  const drawn = data.paths.filter(({ path }) => ROUTES[path] && (ROUTES[path].always || report.bytes[path]));
  filled(byId("dataflow"), {}, [
    shape("rect", { x: 2, y: 4, width: 238, height: 356, rx: 10, class: "group" }),
    svgText(121, 23, "GM", "name"),
    box("hbm", "HBM"),
    box("l2", "L2"),
    hbmFlow([[74, 160], [168, 160]], report.memory.hbm_read_bytes),
    hbmFlow([[168, 226], [74, 226]], report.memory.hbm_write_bytes),
    buffers,
    units,
    drawn.map(pathFlow),
  ]);
  const others = Object.entries(report.bytes).filter(([path, bytes]) => bytes && !ROUTES[path]);
  byId("other-paths").textContent = others
    .map(([path, bytes]) => `${path.toUpperCase().replace("_TO_", " to ")}: ${byteSize(bytes)}`)
    .join(" · ");
}
