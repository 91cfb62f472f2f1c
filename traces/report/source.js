// The kernel's source, and its helpers', with the cycles of each line.

/** By file and line. Files come in the order in which call paths reach them. */
const lineCosts = new Map();
for (const form of forms) {
  const seen = new Set();
  for (const { file, line } of form.frames) {
    if (!lineCosts.has(file)) lineCosts.set(file, new Map());
    const lines = lineCosts.get(file);
    if (!lines.has(line)) lines.set(line, { forms: new Set(), count: 0, cycles: 0, stall: 0, bytes: 0, critical: 0 });
    const cost = lines.get(line);
    if (seen.has(cost)) continue; // A helper may call itself.
    seen.add(cost);
    cost.forms.add(form);
    cost.count += form.count;
    cost.cycles += form.busy + form.issuing;
    cost.stall += form.stall;
    cost.bytes += form.bytes * form.count;
    cost.critical += form.critical;
  }
}

const sourceView = { file: null, rows: [], onPick: () => {} };

function sourceRow(text, number, cost) {
  const comment = text.search(/(^|\s)\/\//);
  const code = element("td", {}, comment < 0 ? text
    : [text.slice(0, comment), element("span", { class: "comment" }, text.slice(comment))]);
  if (!cost) return element("tr", {}, element("td", { class: "number faint" }, number), code);
  const share = cost.critical / report.cycles;
  const pick = filled(link(number, () => sourceView.onPick(cost.forms)),
    { title: `Show the longest instruction of line ${number}` }, []);
  return element("tr", { class: "costly", style: `--heat: ${share}` },
    element("td", { class: "number" }, pick), code,
    element("td", {}, share > 0 && bar(share, "m")),
    numberCell(share > 0 && percent(share)),
    [cost.cycles, cost.stall, cost.count].map((value) => numberCell(value > 0 && commas(value))),
    numberCell(cost.bytes > 0 && byteSize(cost.bytes)));
}

function showFile(file) {
  const costs = lineCosts.get(file) ?? new Map();
  const lines = sources.get(file) ?? [];
  sourceView.file = file;
  sourceView.rows = [];
  if (lines.length) {
    lines.forEach((text, i) => (sourceView.rows[i + 1] = sourceRow(text, i + 1, costs.get(i + 1))));
  } else {
    costs.forEach((cost, line) => (sourceView.rows[line] = sourceRow("// The file was not at hand.", line, cost)));
  }
  const titles = ["critical", "busy cycles", "idle before", "instructions", "moves"];
  byId("source").replaceChildren(element("table", {},
    costs.size > 0 && element("tr", {},
      element("th"), element("th"), element("th"),
      titles.map((title) => element("th", { class: "number" }, title))),
    sourceView.rows));
  for (const tab of byId("files").children) tab.setAttribute("aria-pressed", tab.title === file);
}

/** Marks a line. */
function showSource({ file, line }) {
  if (file !== sourceView.file) showFile(file);
  byId("source").querySelector(".marked")?.classList.remove("marked");
  const row = sourceView.rows[line];
  row?.classList.add("marked");
  byId("source").scrollTop = (row?.offsetTop ?? 0) - byId("source").clientHeight / 2;
}

function goToSource(place) {
  showSource(place);
  jumpTo("source-section", sourceView.rows[place.line]?.querySelector("button") ?? byId("source"));
}

function showSources() {
  const files = [...new Set([...lineCosts.keys(), ...sources.keys()])];
  byId("source-section").hidden = !files.length;
  filled(byId("files"), {}, files.map((file) =>
    element("button", { type: "button", title: file, click: () => showFile(file) }, baseName(file))));
  if (files.length) showSource(report.findings[0]?.locations[0] ?? { file: files[0], line: 0 });
}
