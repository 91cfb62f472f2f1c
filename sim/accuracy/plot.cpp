// Predicted against measured, and beside it the errors, which a plot over many decades would hide.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tiksim/accuracy.hpp"

namespace tiksim {
namespace {

constexpr double kSide = 320;
constexpr double kTop = 48;
constexpr double kBottom = kTop + kSide;

constexpr std::string_view kHead =
    R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 420" font-family="sans-serif" font-size="12">
<title>Predicted against measured time</title>
<style>
line { stroke: #e1e4e8 } line.true { stroke: #6a737d } text { fill: #24292e }
circle { stroke-width: 1.5 } .exact { fill: #0969da; stroke: #fff; stroke-width: 0.7 }
.fitted { fill: none; stroke: #0969da } .approximate { fill: #d4760a; stroke: #fff; stroke-width: 0.7 }
</style>
<rect width="820" height="420" fill="#fff"/>
)";

struct Axis {
  double low = 0;
  double high = 0;

  double offset(double value) const { return (value - low) / (high - low) * kSide; }
};

std::string line(double x1, double y1, double x2, double y2, std::string_view kind = "grid") {
  return fmt::format(R"(<line class="{}" x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>)"
                     "\n",
                     kind, x1, y1, x2, y2);
}

std::string text(double x, double y, std::string_view anchor, std::string_view words) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)"
                     "\n",
                     x, y, anchor, words);
}

std::string dot(double x, double y, std::string_view kind, std::string_view tip) {
  return fmt::format(
      R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4"><title>{}</title></circle>)"
      "\n",
      kind, x, y, escape_markup(tip));
}

std::string power_of_ten(int exponent) {
  if (exponent >= 6) return fmt::format("{:g} s", std::pow(10, exponent - 6));
  if (exponent >= 3) return fmt::format("{:g} ms", std::pow(10, exponent - 3));
  return fmt::format("{:g} µs", std::pow(10, exponent));
}

/// One square plot, with the measured time along the bottom.
struct Panel {
  double left = 0;
  Axis decades;
  Axis up;

  std::string frame(std::string_view title) const {
    std::string svg = text(left, kTop - 12, "start", title) +
                      text(left + kSide / 2, kBottom + 38, "middle", "measured");
    for (int exponent = static_cast<int>(decades.low); exponent <= decades.high; ++exponent) {
      const double x = left + decades.offset(exponent);
      svg += line(x, kTop, x, kBottom) + text(x, kBottom + 18, "middle", power_of_ten(exponent));
    }
    return svg;
  }

  std::string level(double value, std::string_view label, std::string_view kind = "grid") const {
    const double y = kBottom - up.offset(value);
    return line(left, y, left + kSide, y, kind) + text(left - 8, y + 4, "end", label);
  }

  std::string point(const Prediction& row, double value) const {
    const Measurement& measured = row.measured;
    return dot(left + decades.offset(std::log10(measured.time_us)), kBottom - up.offset(value),
               !measured.exact   ? "approximate"
               : measured.fitted ? "fitted"
                                 : "exact",
               measured.id + ": " + percent_change(measured.time_us, row.predicted.time_us));
  }
};

double predicted_decade(const Prediction& row) {
  return std::log10(std::max(row.predicted.time_us, 1e-3));
}

}  // namespace

std::string to_svg(const Accuracy& accuracy) {
  Axis decades{0, 1};
  double worst = 0.1;
  for (const Prediction& row : accuracy.rows) {
    for (const double decade : {std::log10(row.measured.time_us), predicted_decade(row)}) {
      decades = {std::min(decades.low, std::floor(decade)),
                 std::max(decades.high, std::ceil(decade))};
    }
    worst = std::max(worst, std::abs(row.error()));
  }
  const double step = std::ceil(worst / 4 / 0.05) * 0.05;
  const int steps = static_cast<int>(std::ceil(worst / step));
  const Panel times{64, decades, decades};
  const Panel errors{472, decades, {-steps * step, steps * step}};

  std::string svg = std::string(kHead) + times.frame("predicted") + errors.frame("error");
  for (int exponent = static_cast<int>(decades.low); exponent <= decades.high; ++exponent) {
    svg += times.level(exponent, power_of_ten(exponent));
  }
  svg += line(times.left, kBottom, times.left + kSide, kTop, "true");
  for (int i = -steps; i <= steps; ++i) {
    svg += errors.level(i * step, i == 0 ? "0" : fmt::format("{:+.0f}%", 100 * i * step),
                        i == 0 ? "true" : "grid");
  }
  for (const Prediction& row : accuracy.rows) {
    svg += times.point(row, predicted_decade(row)) + errors.point(row, row.error());
  }
  double x = 290;
  for (const std::string_view kind : {"exact", "fitted", "approximate"}) {
    svg += dot(x, 14, kind, kind) + text(x + 10, 18, "start", kind);
    x += 80;
  }
  return svg + "</svg>\n";
}

}  // namespace tiksim
