// The verdict, the findings, the advice, and the tables of pipes and of the critical path.

const STALLS = {
  issue: "for the scalar unit",
  queue_full: "on a full queue",
  other_cores: "for other cores",
  launch: "for the launch",
};

/** A link to a line, with its text. */
const placeLine = (place, label = "") =>
  element("div", { class: "place" },
    link(placeName(place), () => goToSource(place)),
    label && element("span", { class: "faint" }, label),
    element("code", {}, sourceOf(place)));

const locationLines = (location) => [
  placeLine(location, [location.label, location.core].filter(Boolean).join(", ")),
  location.calls.map((call) => placeLine(call, "through")),
];

const remark = (tone, stake, below, title, ...body) =>
  element("div", { class: `remark ${tone}` },
    element("div", { class: "stake" }, element("strong", {}, stake), below),
    element("div", {}, element("h3", {}, title), body));

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function showVerdict() {
  const unverified = report.timing_only ? "timing only" : "nothing compared";
  const [tone, text] = !report.passed ? ["error", "failed"]
    : report.verified ? ["good", "verified"]
    : report.program_status === 0 ? ["good", "main returned 0"]
    : ["warning", `not verified: ${unverified}`];
  byId("verdict").classList.add(tone);
  byId("verdict").textContent = text;
  byId("summary").textContent = report.summary;
  filled(byId("params"), {}, Object.entries(report.params).map(([name, value]) =>
    element("span", {}, `${name}=`, element("b", {}, String(value)))));
}

function showFigures() {
  const figure = (name, value, below) =>
    element("div", {}, element("span", {}, name), element("strong", {}, value), element("span", {}, below));
  const { memory, time_us: time } = report;
  const instructions = sum(Object.values(report.instructions), (count) => count);
  const hbmBytes = memory.hbm_read_bytes + memory.hbm_write_bytes;
  filled(byId("figures"), {}, [
    figure("Time", `${time.toFixed(2)} µs`, `${commas(report.cycles)} cycles`),
    figure("Limited by", limitName(), "the busiest pipe"),
    figure("Cores", `${report.cores.length} of ${report.cores_available}`, `${commas(instructions)} instructions`),
    report.macs > 0 && figure("Cube", `${rounded((2e-6 * report.macs) / time)} TOPS`, `${commas(report.macs)} MACs`),
    figure("HBM", `${rounded((1e-3 * hbmBytes) / (time || 1))} GB/s`,
      memory.read_bytes ? `${percent(memory.l2_hit_bytes / memory.read_bytes)} of reads hit L2` : "nothing is read"),
  ]);
}

function showFindings() {
  const findings = report.findings.map(({ kind, severity, message, locations, count }) => {
    const [headline, ...rest] = message.split("\n");
    return remark(severity, severity, count > 1 ? `${kind}, ${commas(count)} times` : kind, headline,
      rest.length > 0 && element("pre", {}, rest.join("\n")), locations.map(locationLines));
  });
  const mismatches = report.comparisons.filter((each) => each.mismatches > 0).map((each) =>
    remark("error", "error", "mismatch",
      `${commas(each.mismatches)} of the ${commas(each.elements)} elements of ${each.tensor} ` +
        `differ from ${each.against}`,
      element("pre", {}, each.first.map(({ index, got, expected }) =>
        `${each.tensor}[${index.join(", ")}] is ${got}, expected ${expected}\n`))));
  filled(byId("findings"), {}, [findings, mismatches]).hidden = !findings.length && !mismatches.length;
}

function showAdvice() {
  const items = report.advice.map(({ title, text, cycles, locations }) =>
    remark("warning", percent(cycles / report.cycles), `${commas(cycles)} cycles to save`,
      capitalised(title), element("p", {}, text), locations.map(locationLines)));
  filled(byId("advice"), {}, items.length ? items
    : [element("p", { class: "faint" }, "No fix that was tried saves this run much time.")]);
}

const shareRow = (name, share, colour, amount, rest) =>
  element("tr", {},
    element("td", {}, name), element("td", {}, bar(share, colour)), numberCell(percent(share)),
    numberCell(amount), element("td", { class: "rest" }, rest));

function pipeRows([kind, pipes]) {
  return PIPES.filter((pipe) => pipes[pipe].busy_us > 0).map((pipe) => {
    const { busy_us: busy, stall_us: stalls } = pipes[pipe];
    const [why, time] = Object.entries(stalls).sort((a, b) => b[1] - a[1])[0];
    const share = percent(time / report.time_us);
    return shareRow(`${kind} ${pipe.toUpperCase()}`, busy / report.time_us, pipe, `${busy.toFixed(2)} µs`,
      why === "finished" ? `has no work left for ${share}`
        : `waits ${share} ${STALLS[why] ?? `for ${why.toUpperCase()}`}`);
  });
}

function showPipes() {
  const kinds = Object.entries(report.pipes_by_kind ?? { "": report.pipes });
  byId("pipes").append(element("table", {}, kinds.map(pipeRows)));
}

function showCriticalPath() {
  if (!data.critical_path) {
    byId("critical").append(element("p", { class: "faint" }, "It needs a trace of the whole run."));
    return;
  }
  const largest = (rows) => rows.filter((row) => row.share >= 0.01).slice(0, 5);
  const calls = largest(data.calls).map(({ op, frames, share, cycles }) => {
    const path = JSON.stringify(frames);
    const { pipe } = forms.find((form) => form.op === op && JSON.stringify(form.frames) === path);
    return shareRow(op, share, pipe, commas(cycles), frames.map((frame, depth) =>
      [depth > 0 && " › ", link(placeName(frame), () => goToSource(frame))]));
  });
  const causes = largest(data.causes).map(({ cause, share, cycles, meaning }) =>
    shareRow(cause, share, "faint", commas(cycles), meaning));
  byId("critical").append(element("table", {}, element("tbody", {}, calls), element("tbody", {}, causes)));
}

function showNotes() {
  const notes = [
    ...report.notes,
    ...report.host_steps.map((step) => `On the host, and not timed: ${step}`),
    ...Object.entries(report.figures).map(([name, value]) => `${name} = ${value}`),
    ...Object.entries(report.suppressed).map(([kind, count]) => `Suppressed: ${kind}, ${commas(count)} times`),
    ...(report.calibrated ? [] : ["This chip's timing was not checked against silicon."]),
  ];
  filled(byId("notes"), {}, notes.map((note) => element("p", {}, note))).hidden = !notes.length;
}
