// The panel beside the timeline: one instruction, its source line, and what it waited for.

const WAITS = {
  issue: "only its own issue",
  held: "its issue, which was held back by ",
  queue_full: "its issue, until a full queue had room after ",
  pipe: "its pipe, which was busy with ",
  drain: "its pipe to run empty, after ",
  wait: "the end of ",
  handover: "L0C, under the unit flag, from ",
  signal: "another core's signal, from ",
};

function operandText(step, operand, slot) {
  const { name, buffer, element_bytes: size } = tensors[operand.tensor];
  const offset = steps[`offset${slot}`][step] / size;
  const runs = operand.runs > 1 ? ` in ${commas(operand.runs)} runs` : "";
  return [
    element("code", {}, offset ? `${name}[${offset}]` : name),
    ` ${buffer.toUpperCase()}, ${byteSize(operand.bytes)}${runs}`,
  ];
}

function waitText(step, timeline) {
  const { cause, other } = waitOf(step);
  if (cause === "issue" || !WAITS[cause]) return WAITS.issue;
  if (other < 0) return `${WAITS[cause]}an instruction that is not on this page`;
  const linkTo = (target) => {
    const { op, pipe, frames } = formOf(target);
    const where = coreOf(target) === coreOf(step) ? pipe.toUpperCase() : coreOf(target);
    return link(`${op} on ${where}, line ${frames[0].line}`, () => timeline.select(target));
  };
  const producer = producerOf(step);
  return [WAITS[cause], linkTo(other), producer >= 0 && producer !== other && [" and so for ", linkTo(producer)]];
}

function showDetails(step, timeline) {
  const { op, pipe, dtype, arguments: given, frames, operands } = formOf(step);
  const [start, end] = [steps.start[step], steps.end[step]];
  const row = (name, ...value) => [element("dt", {}, name), element("dd", {}, value)];
  const cyclesRow = (name, cycles) => cycles > 0 && row(name, `${commas(cycles)} cycles`);
  byId("details").replaceChildren();
  filled(byId("details"), {}, [
    element("h3", { style: `color: var(--${pipe})` }, op),
    element("p", { class: "faint" },
      `${pipe.toUpperCase()} of ${coreOf(step)}, block ${blocks[steps.block[step]].block} · `,
      link("zoom to it", () => timeline.zoomTo(step))),
    element("dl", {},
      row("Takes", `${commas(end - start)} cycles, from ${commas(start)}`),
      row("Waited for", waitText(step, timeline)),
      cyclesRow("Idle before", steps.stall[step]),
      cyclesRow("Conflicts", steps.conflicts[step]),
      cyclesRow("Contention", steps.contended[step]),
      operands.map((operand, slot) => operand && row(slot ? "Reads" : "Writes", operandText(step, operand, slot))),
      steps.hbm[step] > 0 && row("From HBM", byteSize(steps.hbm[step])),
      given && row("With", [dtype, given].filter(Boolean).join(" "))),
    frames.map((frame) => placeLine(frame)),
  ]);
}
