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

function timelineNote() {
  const { rows, left_out: leftOut } = data.instructions;
  return [
    data.limited_to && `The trace holds only ${data.limited_to}.`,
    leftOut > 0 && `The timeline shows the first ${commas(rows)} of ${commas(rows + leftOut)} instructions; ` +
      "export with --core or --window for the others.",
  ].filter(Boolean).join(" ");
}

function showTiming() {
  for (const show of [showFigures, showAdvice, showDataflow, showRoofline, showPipes, showCriticalPath]) show();
  byId("timeline-note").textContent = timelineNote();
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
    byId("timeline-section").scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  followTheme(() => timeline.show(...timeline.range));
  new ResizeObserver(() => timeline.show(...timeline.range)).observe(timeline.canvas);

  const opening = longestStep((step) => steps.block[step] === steps.block[0]);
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
