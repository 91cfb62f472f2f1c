#include "batch/sweep/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace tiksim {
namespace {

constexpr std::size_t kMaxDots = 2000;
constexpr std::size_t kMaxLines = 8;  // The page has as many colours.
constexpr double kLabelWidth = 110;
constexpr double kLabelHeight = 12;
constexpr double kLeft = 56;
constexpr double kRight = 370;
constexpr double kTop = 12;
constexpr double kBottom = 222;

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

/// The other axis with the fewest values, unless even those are too many to tell apart.
std::optional<std::size_t> second_axis(const SweepTable& table, std::size_t axis) {
  std::optional<std::size_t> second;
  std::size_t fewest = kMaxLines + 1;
  for (const std::size_t other : table.varied_axes()) {
    const std::size_t values = columns_of(table, other).size();
    if (other == axis || values >= fewest) continue;
    second = other;
    fewest = values;
  }
  return second;
}

struct Label {
  double y;
  std::size_t line;
  std::string text;
};

/// Each stands at the height of its line's end, or as near as the others leave room for.
std::string labels_beside(std::vector<Label> labels) {
  std::ranges::sort(labels, {}, &Label::y);
  for (std::size_t i = 1; i < labels.size(); ++i)
    labels[i].y = std::max(labels[i].y, labels[i - 1].y + kLabelHeight);
  std::string svg;
  double lowest = kBottom;
  for (const auto& label : std::views::reverse(labels)) {
    lowest = std::min(lowest, label.y);
    svg += fmt::format(R"(<text class="label line{}" x="{}" y="{:.1f}" dy="4">{}</text>)",
                       label.line, kRight + 4, lowest, escape_markup(label.text));
    lowest -= kLabelHeight;
  }
  return svg;
}

}  // namespace

std::string plot(const SweepTable& table, const std::vector<const SweepRow*>& timed,
                 std::size_t axis) {
  const TimeScale scale(timed.front()->time_us, timed.back()->time_us);
  const auto columns = columns_of(table, axis);
  const std::optional<std::size_t> second = second_axis(table, axis);
  const double pitch = (kRight - kLeft) / static_cast<double>(columns.size());
  const auto x = [&](const std::string& value) {
    return kLeft + pitch * (static_cast<double>(columns.at(value)) + 0.5);
  };

  std::string svg =
      fmt::format(R"(<svg viewBox="0 0 {} 266" role="img">)", kRight + (second ? kLabelWidth : 10));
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
    return fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" {} data-command="{}"><title>{}</title></circle>)",
        x(row.values[axis]) + shift, scale.y(row.time_us), style, escape_markup(row.command),
        tooltip(table, row));
  };
  const auto series = second ? columns_of(table, *second) : std::map<std::string, std::size_t>{};
  std::map<std::size_t, std::map<std::size_t, const SweepRow*>> best;  // By line, then by column.
  for (std::size_t i = 0; i < timed.size(); ++i) {
    const SweepRow& row = *timed[i];
    auto& line = best[second ? series.at(row.values[*second]) : 0];
    const bool first = line.emplace(columns.at(row.values[axis]), &row).second;
    // Spread sideways, so that points with equal times do not hide each other.
    const double shift = std::min(pitch, 80.0) * (static_cast<double>(i * 37 % 61) / 120 - 0.25);
    if (!first && i % (timed.size() / kMaxDots + 1) == 0) svg += dot(row, shift, R"(r="2.5")");
  }

  std::vector<Label> labels;
  for (const auto& [number, line] : best) {
    std::string points;
    svg += fmt::format(R"(<g class="line{}">)", number);
    for (const auto& [column, row] : line) {
      points += fmt::format("{:.1f},{:.1f} ", x(row->values[axis]), scale.y(row->time_us));
      svg += dot(*row, 0, R"(r="3.5" class="best")");
    }
    svg += fmt::format(R"(<polyline points="{}"/></g>)", points);
    const SweepRow& last = *line.rbegin()->second;
    if (second)
      labels.push_back(
          {scale.y(last.time_us), number, table.axes[*second] + '=' + last.values[*second]});
  }
  return svg + labels_beside(labels) + "</svg>\n";
}

}  // namespace tiksim
