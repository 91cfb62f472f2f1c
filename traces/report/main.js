// Puts the parts of the page together.

function followTheme(redraw) {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const use = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    redraw();
  };
  prefersDark.addEventListener("change", () => use(prefersDark.matches));
  byId("theme").addEventListener("click", () => use(root.dataset.theme !== "dark"));
  use(prefersDark.matches);
}

/** The longest of the steps that are `wanted`, or -1. */
function longestStep(wanted) {
  let longest = -1;
  for (let i = 0; i < steps.count; i++) {
    if ((longest < 0 || steps.busy[i] > steps.busy[longest]) && wanted(i)) longest = i;
  }
  return longest;
}

function partialNote() {
  const { rows, left_out: leftOut } = data.instructions;
  const [from, to] = data.window;
  const exported = [
    data.exported_cores < data.cores.length && `${data.exported_cores} of ${data.cores.length} cores`,
    to - from < data.recorded_cycles && `cycles ${commas(from)} to ${commas(to)}`,
  ].filter(Boolean).join(" and ");
  return [
    data.limited_to && `The trace holds only ${data.limited_to}; the source's costs are of that part.`,
    exported && `This export is partial: its timeline and buffers show only ${exported}.`,
    leftOut > 0 && `The timeline shows the first ${commas(rows)} of ${commas(rows + leftOut)} instructions; ` +
      "export with --core or --window for the others.",
  ].filter(Boolean).join(" ");
}

function showTiming() {
  for (const show of [showFigures, showAdvice, showDataflow, showRoofline, showPipes, showCriticalPath]) show();
  byId("partial").textContent = byId("timeline-note").textContent = partialNote();
  byId("details").append(element("p", { class: "faint" },
    "Click an instruction to see its source line and what it waited for."));

  const bufferMap = new BufferMap();
  const timeline = new Timeline((range) => bufferMap.draw(range), (step) => {
    showDetails(step, timeline);
    showSource(formOf(step).frames[0]);
    bufferMap.showCore(coreOf(step));
  });
  sourceView.onPick = (wanted) => {
    const step = longestStep((each) => wanted.has(formOf(each)));
    if (step < 0) return;
    timeline.select(step);
    jumpTo("timeline-section", timeline.canvas);
  };
  followTheme(() => timeline.show(...timeline.range));
  new ResizeObserver(() => timeline.show(...timeline.range)).observe(timeline.canvas);

  const cores = criticalCores().filter((core) => timeline.rows.some(({ lane }) => lane.core === core));
  showPathCores(cores, timeline);
  // A cube core lies just above its vector cores, so from there all three are in view.
  const nearby = cores.filter((core) => Math.abs(placeOfCore(core) - placeOfCore(cores[0])) < 2);
  if (cores.length) timeline.scrollTo(nearby.sort((a, b) => placeOfCore(a) - placeOfCore(b))[0]);
  const opening = longestStep((step) => coreOf(step) === (cores[0] ?? coreOf(0)));
  if (opening >= 0 && !report.findings.length) timeline.select(opening);
}

showVerdict();
showFindings();
showNotes();
showSources();
if (report.cycles === null) {
  for (const part of document.querySelectorAll(".timed")) part.hidden = true;
  followTheme(() => {});
} else {
  showTiming();
}
