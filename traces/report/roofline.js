// The run's arithmetic against the chip's roofs, on logarithmic axes.

const NEAR_THE_ROOF = 0.8;

/** The cube or the vector unit, whichever would take longer at its peak. Rates are per cycle. */
function busiestUnit() {
  const units = [
    { name: "cube", pipe: "m", cores: chip.cube_cores, opsOf: (form) => 2 * form.macs, perPeak: 2 },
    { name: "vector", pipe: "v", cores: chip.vector_cores, opsOf: (form) => form.lanes, perPeak: 1 },
  ].map(({ name, pipe, cores, opsOf, perPeak }) => {
    const own = forms.filter((form) => form.pipe === pipe && form.peak_rate > 0);
    const ops = sum(own, (form) => opsOf(form) * form.count);
    const cycles = sum(own, (form) => (opsOf(form) * form.count) / (perPeak * form.peak_rate * cores));
    return { name, pipe, ops, cycles, peak: ops / cycles };
  });
  return units.filter((unit) => unit.ops > 0).sort((a, b) => b.cycles - a.cycles)[0];
}

function rooflineVerdict(unit, levels) {
  const limits = [
    { name: `the ${unit.name} unit's peak`, bound: "Compute bound", cycles: unit.cycles },
    ...levels.map(({ name, bytes, rate }) =>
      ({ name: `${name}'s bandwidth`, bound: "Memory bound", cycles: bytes / rate })),
  ];
  const { name, bound, cycles } = limits.sort((a, b) => b.cycles - a.cycles)[0];
  const share = cycles / report.cycles;
  return `${share >= NEAR_THE_ROOF ? bound : "Latency bound"}: ${percent(share)} of the lowest roof, which is ${name}.`;
}

function showRoofline() {
  const unit = busiestUnit();
  const gmBytes = sum(Object.entries(report.bytes), ([path, bytes]) => (path.includes("gm") ? bytes : 0));
  const hbmBytes = report.memory.hbm_read_bytes + report.memory.hbm_write_bytes;
  const levels = [
    { name: "L2", colour: "mte2", bytes: gmBytes, rate: chip.l2_rate },
    { name: "HBM", colour: "mte1", bytes: hbmBytes, rate: chip.hbm_rate },
  ].filter((level) => level.bytes > 0);
  if (data.limited_to || !unit || !levels.length) {
    byId("roofline").remove();
    byId("roofline-verdict").textContent = data.limited_to
      ? "It needs a trace of the whole run."
      : "It needs both arithmetic and GM traffic, and this run lacks one.";
    return;
  }

  const tops = (perCycle) => 1e-6 * perCycle * chip.clock_mhz;
  const [achieved, peak] = [tops(unit.ops / report.cycles), tops(unit.peak)];
  const marks = levels.flatMap(({ bytes, rate }) => [unit.ops / bytes, unit.peak / rate]).map(Math.log10);
  const across = [Math.floor(Math.min(...marks) - 0.4), Math.ceil(Math.max(...marks) + 0.2)];
  const up = [Math.floor(Math.log10(achieved) - 0.4), Math.ceil(Math.log10(peak) + 0.15)];
  const [left, right, top, bottom] = [52, 424, 22, 278];
  const scale = ([low, high], from, to) => (value) => from + ((to - from) * (Math.log10(value) - low)) / (high - low);
  const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
  const decades = ([low, high]) => Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
  const line = (points, style) => shape("polyline", { points: points.join(" "), style });

  const roofs = levels.map(({ name, colour, bytes, rate }, index) => {
    const begin = Math.max(10 ** across[0], 10 ** up[0] / tops(rate));
    const intensity = unit.ops / bytes;
    const legendY = bottom + 54 + 16 * index;
    return [
      line([[x(begin), y(begin * tops(rate))], [x(unit.peak / rate), y(peak)]],
        `stroke: var(--${colour}); stroke-width: 2`),
      line([[x(intensity), y(achieved)], [x(intensity), y(Math.min(peak, intensity * tops(rate)))]],
        `stroke: var(--${colour}); stroke-dasharray: 2 3`),
      shape("circle", { cx: x(intensity), cy: y(achieved), r: 5.5,
        style: `fill: var(--${colour}); stroke: var(--card)` }),
      shape("circle", { cx: right - 10, cy: legendY - 4, r: 4, style: `fill: var(--${colour})` }),
      svgText(right - 19, legendY, `${name}: ${rounded(intensity)} ops/B, roof ${rounded(tops(rate))} TB/s`,
        "faint", "end"),
    ];
  });
  const ridge = unit.peak / Math.max(...levels.map((level) => level.rate));
  const rightmost = Math.max(...levels.map(({ bytes }) => x(unit.ops / bytes)));
  filled(byId("roofline"), {}, [
    decades(across).map((at) => [
      shape("line", { x1: x(at), x2: x(at), y1: top, y2: bottom, class: "grid" }),
      svgText(x(at), bottom + 16, rounded(at), "faint"),
    ]),
    decades(up).map((at) => [
      shape("line", { x1: left, x2: right, y1: y(at), y2: y(at), class: "grid" }),
      svgText(left - 7, y(at) + 4, rounded(at), "faint", "end"),
    ]),
    svgText((left + right) / 2, bottom + 35, "operations per byte", "faint"),
    svgText(left - 7, top - 11, "TOPS", "faint", "end"),
    line([[x(ridge), y(peak)], [right, y(peak)]], `stroke: var(--${unit.pipe}); stroke-width: 2`),
    svgText(right - 4, y(peak) - 7, `${unit.name} peak, ${rounded(peak)} TOPS`, "", "end"),
    roofs,
    svgText(Math.min(rightmost, right - 34), y(achieved) + 21, `${rounded(achieved)} TOPS`, "amount"),
  ]);
  byId("roofline-verdict").textContent = rooflineVerdict(unit, levels);
}
