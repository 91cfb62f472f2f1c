// Fits a chip's figures to measurements, and finds the error on families that the fit has not seen.
#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "tiksim/accuracy.hpp"
#include "tiksim/chips.hpp"

namespace tiksim {
namespace {

using Numbers = std::vector<double>;

constexpr double kNudge = 1.15;  // The step by which a figure's effect is measured.
constexpr double kNoise = 0.03;  // About what two cards differ by.
/// To move a figure by 10% costs as much as to miss one case by 2%.
constexpr double kStiffness = 0.04;

std::optional<ChipFigure> figure_of(const Scenario& scenario, const std::string& key) {
  for (ChipFigure& figure : figures_of(load_chip(scenario.chip, scenario.overrides))) {
    if (figure.key == key) return std::move(figure);
  }
  return std::nullopt;
}

/// Counts of cycles stay whole, and shares stay at most 1.
double scaled(const ChipFigure& figure, double factor) {
  const double value = figure.value * factor;
  if (figure.unit.starts_with("of the")) return std::min(value, 1.0);
  return value >= 100 || (figure.unit == "cycles" && figure.value == std::round(figure.value))
             ? std::round(value)
             : std::round(100 * value) / 100;
}

/// The same factor holds for every chip among the cases.
Measurement with_factors(Measurement row, const std::vector<std::string>& keys,
                         const Numbers& logarithms) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (logarithms[i] == 0) continue;
    if (const auto figure = figure_of(row.scenario, keys[i]))
      row.scenario.overrides[keys[i]] = fmt::to_string(scaled(*figure, std::exp(logarithms[i])));
  }
  return row;
}

/// One case, as a straight line in the logarithms of its time and of the figures.
struct Line {
  std::string family;
  double weight = 1;
  double miss = 0;
  Numbers slopes;

  double miss_at(const Numbers& logarithms) const {
    return std::inner_product(slopes.begin(), slopes.end(), logarithms.begin(), miss);
  }
};

/// One figure at a time. A large miss counts in proportion and not by its square, so that one case
/// that no figure explains does not pull all others away.
Numbers best_factors(const std::vector<Line>& lines, const std::optional<std::string>& left_out) {
  Numbers logarithms(lines.front().slopes.size());
  for (int round = 0; round < 200; ++round) {
    for (std::size_t i = 0; i < logarithms.size(); ++i) {
      double gradient = kStiffness * logarithms[i];
      double curvature = kStiffness;
      for (const Line& line : lines) {
        if (line.family == left_out) continue;
        const double miss = line.miss_at(logarithms);
        const double weight = line.weight * kNoise / std::max(kNoise, std::abs(miss));
        gradient += weight * miss * line.slopes[i];
        curvature += weight * line.slopes[i] * line.slopes[i];
      }
      logarithms[i] -= gradient / curvature;
    }
  }
  return logarithms;
}

std::vector<Line> lines_of(const std::vector<Prediction>& rows,
                           const std::vector<std::string>& keys, const Simulate& simulate) {
  std::vector<Line> lines;
  std::vector<Measurement> nudged;
  for (const Prediction& row : rows) {
    lines.push_back(
        {row.measured.family, row.measured.exact ? 1 : 0.5, std::log1p(row.error()), {}});
    for (std::size_t i = 0; i < keys.size(); ++i) {
      Numbers logarithms(keys.size());
      logarithms[i] = std::log(kNudge);
      nudged.push_back(with_factors(row.measured, keys, logarithms));
    }
  }
  const std::vector<Prediction> moved = simulate(nudged);
  for (std::size_t run = 0; run < moved.size(); ++run) {
    const Prediction& row = rows[run / keys.size()];
    const auto figure = figure_of(row.measured.scenario, keys[run % keys.size()]);
    const double step =
        figure && figure->value > 0 ? std::log(scaled(*figure, kNudge) / figure->value) : 0;
    lines[run / keys.size()].slopes.push_back(
        step == 0 ? 0 : std::log(moved[run].predicted.time_us / row.predicted.time_us) / step);
  }
  return lines;
}

}  // namespace

std::vector<std::string> fitted_keys(const std::vector<Prediction>& rows) {
  std::set<std::string> keys;
  for (const Prediction& row : rows) {
    for (const ChipFigure& figure : figures_of(load_chip(row.measured.scenario.chip))) {
      if (figure.basis == "fitted") keys.insert(figure.key);
    }
  }
  return {keys.begin(), keys.end()};
}

Accuracy fit(const std::vector<Prediction>& rows, const std::vector<std::string>& keys,
             const Simulate& simulate) {
  for (const std::string& key : keys) {
    if (std::ranges::none_of(rows, [&](const Prediction& row) {
          return figure_of(row.measured.scenario, key).has_value();
        }))
      throw RequestError(
          fmt::format("--fit: no case's chip has the figure '{}'. `tiksim describe {}` lists them",
                      key, rows.front().measured.scenario.chip));
  }
  const std::vector<Line> lines = lines_of(rows, keys, simulate);
  const Numbers best = best_factors(lines, std::nullopt);

  // The lines only choose the figures. Every error that is reported comes from a real run.
  std::vector<Measurement> cases;
  std::map<std::string, Numbers> without;
  std::set<std::string> chips;
  std::vector<Accuracy::Figure> figures;
  for (const Prediction& row : rows) {
    const Measurement& measured = row.measured;
    cases.push_back(with_factors(measured, keys, best));
    if (!without.contains(measured.family))
      without[measured.family] = best_factors(lines, measured.family);
    if (!chips.insert(measured.scenario.chip).second) continue;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto figure = figure_of(measured.scenario, keys[i]);
      if (figure && scaled(*figure, std::exp(best[i])) != figure->value)
        figures.push_back(
            {measured.scenario.chip, keys[i], figure->value, scaled(*figure, std::exp(best[i]))});
    }
  }
  Accuracy accuracy = assess(simulate(cases));
  accuracy.figures = std::move(figures);
  if (without.size() < 2) return accuracy;
  for (std::size_t i = 0; i < rows.size(); ++i)
    cases[i] = with_factors(rows[i].measured, keys, without[rows[i].measured.family]);
  add_unseen(accuracy, simulate(cases));
  return accuracy;
}

}  // namespace tiksim
