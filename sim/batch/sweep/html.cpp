#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tiksim/sweep.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kMaxDots = 2000;
constexpr std::size_t kMaxListed = 500;
constexpr double kLeft = 56;
constexpr double kRight = 370;
constexpr double kTop = 12;
constexpr double kBottom = 222;

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --line: #8884; --faint: #888; --best: #d9730d; --dot: #3b7dd8; }
body { font: 14px/1.45 system-ui, sans-serif; margin: 24px auto; max-width: 1220px; padding: 0 16px; }
h1 { font-size: 22px; margin: 0; } h2 { font-size: 16px; margin: 24px 0 6px; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(330px, 1fr)); gap: 8px 20px; }
svg { max-width: 640px; } svg text { font-size: 11px; fill: currentColor; text-anchor: middle; }
svg .tick { text-anchor: end; fill: var(--faint); } svg .name { font-size: 13px; font-weight: 600; }
line { stroke: var(--line); } polyline { fill: none; stroke: var(--best); stroke-width: 1.5; }
circle { fill: var(--dot); opacity: .45; } circle.best { fill: var(--best); opacity: 1; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; text-align: right; border-bottom: 1px solid var(--line); }
th:last-child, td:last-child { text-align: left; }
.failed { color: #d33; } p { margin: 6px 0; } code { user-select: all; }
)";

/// Maps times to heights: from zero, or by their logarithm where they span more than a factor
/// of 10.
class TimeScale {
 public:
  TimeScale(double least, double most) : logarithmic_(most > 10 * least) {
    if (logarithmic_) {
      for (double decade = std::pow(10, std::floor(std::log10(least)));
           ticks_.empty() || ticks_.back() < most; decade *= 10) {
        for (const double tick : {decade, 2 * decade, 5 * decade}) {
          if (tick <= least) ticks_.clear();
          if (ticks_.empty() || ticks_.back() < most) ticks_.push_back(tick);
        }
      }
      return;
    }
    const double decade = std::pow(10, std::floor(std::log10(most)));
    const double step = decade * (most / decade > 5 ? 2 : most / decade > 2.5 ? 1 : 0.5);
    for (int i = 0; ticks_.empty() || ticks_.back() < most; ++i) ticks_.push_back(i * step);
  }

  const std::vector<double>& ticks() const { return ticks_; }

  double y(double time) const {
    const double share =
        logarithmic_ ? std::log(time / ticks_.front()) / std::log(ticks_.back() / ticks_.front())
                     : time / ticks_.back();
    return kBottom - share * (kBottom - kTop);
  }

 private:
  bool logarithmic_;
  std::vector<double> ticks_;
};

/// The values of an axis, in the order in which they were swept.
std::map<std::string, std::size_t> columns_of(const SweepTable& table, std::size_t axis) {
  std::map<Index, const std::string*> by_point;
  for (const SweepRow& row : table.rows) by_point[row.point] = &row.values[axis];
  std::map<std::string, std::size_t> columns;
  for (const auto& entry : by_point) columns.emplace(*entry.second, columns.size());
  return columns;
}

std::string tooltip(const SweepTable& table, const SweepRow& row) {
  std::string text = fmt::format("{:.2f} us:", row.time_us);
  for (std::size_t i = 0; i < table.axes.size(); ++i)
    text += fmt::format(" {}={}", table.axes[i], row.values[i]);
  return escape_markup(text);
}

/// Every timed point against one axis, with a line through the best at each value.
std::string plot(const SweepTable& table, const std::vector<const SweepRow*>& timed,
                 std::size_t axis) {
  const TimeScale scale(timed.front()->time_us, timed.back()->time_us);
  const auto columns = columns_of(table, axis);
  const double pitch = (kRight - kLeft) / static_cast<double>(columns.size());
  const auto x = [&](const std::string& value) {
    return kLeft + pitch * (static_cast<double>(columns.at(value)) + 0.5);
  };

  std::string svg = R"(<svg viewBox="0 0 380 266" role="img">)";
  for (const double tick : scale.ticks()) {
    svg += fmt::format(
        R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text class="tick" x="{3}" y="{2:.1f}" dy="4">{4:g} µs</text>)",
        kLeft, kRight, scale.y(tick), kLeft - 5, tick);
  }
  std::size_t longest = 0;
  for (const auto& entry : columns) longest = std::max(longest, entry.first.size());
  const auto label_every =
      static_cast<std::size_t>(std::ceil((6.0 * static_cast<double>(longest) + 4) / pitch));
  for (const auto& [value, column] : columns) {
    if (column % label_every != 0) continue;
    svg += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x(value), kBottom + 16,
                       escape_markup(value));
  }
  svg += fmt::format(R"(<text class="name" x="{}" y="{}">{}</text>)", (kLeft + kRight) / 2,
                     kBottom + 36, escape_markup(table.axes[axis]));

  const auto dot = [&](const SweepRow& row, double shift, std::string_view style) {
    return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" {}><title>{}</title></circle>)",
                       x(row.values[axis]) + shift, scale.y(row.time_us), style,
                       tooltip(table, row));
  };
  std::map<std::size_t, const SweepRow*> best;
  for (std::size_t i = 0; i < timed.size(); ++i) {
    const SweepRow& row = *timed[i];
    const bool first = best.emplace(columns.at(row.values[axis]), &row).second;
    // Spread sideways, so that points with equal times do not hide each other.
    const double shift = std::min(pitch, 80.0) * (static_cast<double>(i * 37 % 61) / 120 - 0.25);
    if (!first && i % (timed.size() / kMaxDots + 1) == 0) svg += dot(row, shift, R"(r="2.5")");
  }
  std::string line;
  for (const auto& [column, row] : best) {
    line += fmt::format("{:.1f},{:.1f} ", x(row->values[axis]), scale.y(row->time_us));
    svg += dot(*row, 0, R"(r="3.5" class="best")");
  }
  return svg + fmt::format("<polyline points=\"{}\"/></svg>\n", line);
}

std::string listing(const SweepTable& table, std::string_view title,
                    const std::vector<const SweepRow*>& rows, std::string_view headings,
                    const std::function<std::string(const SweepRow&)>& cells) {
  if (rows.empty()) return {};
  const std::vector<std::size_t> axes = table.varied_axes();
  std::string html = fmt::format("<h2>{}</h2>\n<table><tr>", title);
  for (const std::size_t axis : axes)
    html += fmt::format("<th>{}</th>", escape_markup(table.axes[axis]));
  html += fmt::format("{}</tr>\n", headings);
  for (std::size_t i = 0; i < std::min(rows.size(), kMaxListed); ++i) {
    const SweepRow& row = *rows[i];
    html += fmt::format(R"(<tr title="{}"{}>)", escape_markup(row.command),
                        row.failed() ? R"( class="failed")" : "");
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

  std::string body = fmt::format("<p>{}</p>\n", summary_of(table));
  if (const SweepRow* failure = table.smallest_failure()) {
    body += fmt::format("<p class=\"failed\">The smallest that fails: <code>{}</code></p>\n",
                        escape_markup(failure->command));
  }
  if (!timed.empty()) {
    body += fmt::format("<p>Fastest, at {:.2f} µs: <code>{}</code></p>\n", timed[0]->time_us,
                        escape_markup(timed[0]->command));
    body +=
        "<h2>Time against each axis</h2>\n<p>Each dot is one point of the sweep; hover for its "
        "values. "
        "The line joins the fastest at each value.</p>\n<div class=\"plots\">\n";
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
{2}</body></html>
)",
                     escape_markup(table.kernel), kStyle, body);
}

}  // namespace tiksim
