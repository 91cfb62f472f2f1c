#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "batch/sweep/plot.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kMaxListed = 500;

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --line: #8884; --faint: #888; }
body { font: 14px/1.45 system-ui, sans-serif; margin: 24px auto; max-width: 1220px; padding: 0 16px; }
h1 { font-size: 22px; margin: 0; } h2 { font-size: 16px; margin: 24px 0 6px; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 8px 20px; }
svg { max-width: 640px; } svg text { font-size: 11px; fill: currentColor; text-anchor: middle; }
svg .tick { text-anchor: end; fill: var(--faint); } svg .name { font-size: 13px; font-weight: 600; }
line { stroke: var(--line); } polyline { fill: none; stroke: currentColor; stroke-width: 1.5; pointer-events: none; }
circle { fill: var(--faint); opacity: .45; cursor: pointer; } circle.best { fill: currentColor; opacity: 1; }
svg .label { text-anchor: start; }
.line0 { color: #d9730d; } .line1 { color: #3b7dd8; } .line2 { color: #2a9d62; } .line3 { color: #c2479b; }
.line4 { color: #8a63d2; } .line5 { color: #a08a10; } .line6 { color: #1a9aa8; } .line7 { color: #d33; }
#copied { position: sticky; bottom: 0; padding: 8px; margin: 0; background: Canvas; border-top: 1px solid var(--line); }
#copied:empty { display: none; } td button { font: inherit; font-size: 12px; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; text-align: right; border-bottom: 1px solid var(--line); }
th:last-child, td:last-child { text-align: left; }
.failed { color: #d33; } p { margin: 6px 0; } code { user-select: all; }
)";

/// The command is shown as well, since a browser may refuse the clipboard.
constexpr std::string_view kScript = R"(
addEventListener("click", async ({ target }) => {
  const command = target.dataset.command;
  if (!command) return;
  const code = document.createElement("code");
  code.textContent = command;
  document.getElementById("copied").replaceChildren(code);
  await navigator.clipboard.writeText(command);
  code.before("Copied: ");
});
)";

/// "On 910b3, with heads=8 and dim=64 at every point."
std::string what_is_fixed(const SweepTable& table) {
  if (table.rows.empty()) return "";
  const SweepRow& any = table.rows.front();
  const std::vector<std::size_t> varied = table.varied_axes();
  const std::vector<std::string> words = split(any.command, ' ');
  const auto option = std::ranges::find(words, "--chip");
  std::string chip = option != words.end() && option + 1 != words.end()
                         ? option[1]
                         : default_chip_for(table.kernel);
  std::vector<std::string> fixed;
  for (std::size_t axis = 0; axis < table.axes.size(); ++axis) {
    const bool varies = std::ranges::count(varied, axis) > 0;
    if (table.axes[axis] == "chip") {
      chip = varies ? "several chips" : any.values[axis];
    } else if (!varies) {
      fixed.push_back(table.axes[axis] + '=' + any.values[axis]);
    }
  }
  return escape_markup(
      fixed.empty() ? fmt::format("On {}.", chip)
                    : fmt::format("On {}, with {} at every point.", chip, fmt::join(fixed, ", ")));
}

std::string listing(const SweepTable& table, std::string_view title,
                    const std::vector<const SweepRow*>& rows, std::string_view headings,
                    const std::function<std::string(const SweepRow&)>& cells) {
  if (rows.empty()) return {};
  const std::vector<std::size_t> axes = table.varied_axes();
  std::string html = fmt::format("<h2>{}</h2>\n<table><tr><th>command</th>", title);
  for (const std::size_t axis : axes)
    html += fmt::format("<th>{}</th>", escape_markup(table.axes[axis]));
  html += fmt::format("{}</tr>\n", headings);
  for (std::size_t i = 0; i < std::min(rows.size(), kMaxListed); ++i) {
    const SweepRow& row = *rows[i];
    html += fmt::format(R"(<tr{1}><td><button title="{0}" data-command="{0}">Copy</button></td>)",
                        escape_markup(row.command), row.failed() ? R"( class="failed")" : "");
    for (const std::size_t axis : axes)
      html += fmt::format("<td>{}</td>", escape_markup(row.values[axis]));
    html += cells(row) + "</tr>\n";
  }
  html += "</table>\n";
  if (rows.size() > kMaxListed)
    html += fmt::format("<p>The CSV has the other {}.</p>\n", rows.size() - kMaxListed);
  return html;
}

}  // namespace

std::string to_html(const SweepTable& table) {
  std::vector<const SweepRow*> timed;
  std::vector<const SweepRow*> others;
  for (const SweepRow& row : table.rows) {
    (row.ran_well() && row.time_us > 0 ? timed : others).push_back(&row);
  }

  std::string body = fmt::format("<p>{}</p>\n<p>{}</p>\n", what_is_fixed(table), summary_of(table));
  if (const SweepRow* failure = table.smallest_failure()) {
    body += fmt::format("<p class=\"failed\">The smallest that fails: <code>{}</code></p>\n",
                        escape_markup(failure->command));
  }
  if (!timed.empty()) {
    body += fmt::format("<p>Fastest, at {:.2f} µs: <code>{}</code></p>\n", timed[0]->time_us,
                        escape_markup(timed[0]->command));
    body +=
        "<h2>Time against each axis</h2>\n<p>Each dot is one point of the sweep. Hover for its "
        "values, and click to copy its command. A line joins the fastest points that have its "
        "label.</p>\n<div class=\"plots\">\n";
    for (const std::size_t axis : table.varied_axes()) body += plot(table, timed, axis);
    body += "</div>\n";
  }
  const std::vector<std::string> figures = table.figure_names();
  std::string headings =
      "<th>time, µs</th><th>against best</th><th>cycles</th><th>GM bytes</th><th>limited by</th>";
  for (const std::string& name : figures)
    headings += fmt::format("<th>{}</th>", escape_markup(name));
  body += listing(table, "Fastest first", timed, headings, [&](const SweepRow& row) {
    std::string cells =
        fmt::format("<td>{:.2f}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td>", row.time_us,
                    percent_change(timed[0]->time_us, row.time_us), with_commas(row.cycles),
                    with_commas(row.gm_bytes), escape_markup(row.limiting_pipe));
    for (const std::string& name : figures)
      cells += fmt::format("<td>{}</td>", escape_markup(row.figure(name)));
    return cells;
  });
  body += listing(table, "Not timed", others, "<th>status</th><th>reason</th>",
                  [](const SweepRow& row) {
                    return fmt::format("<td>{}</td><td>{}</td>", name_of(row.status),
                                       escape_markup(row.reason));
                  });
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Sweep of {0}</title><style>{1}</style></head>
<body><h1>Sweep of {0}</h1>
{2}<p id="copied" role="status"></p><script>{3}</script></body></html>
)",
                     escape_markup(table.kernel), kStyle, body, kScript);
}

}  // namespace tiksim
