#include "tiksim/tune.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "batch/tune/reason.hpp"
#include "batch/tune/search.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/runner.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kMaxVerified = 5;

bool all_numbers(const Axis& axis) {
  return std::ranges::all_of(axis.values, [](const std::string& value) {
    return parse_number<double>(value).has_value();
  });
}

bool overflows(const Report& report) {
  return std::ranges::count(report.findings, Kind::capacity, &Finding::kind) > 0;
}

Scenario without_values(Scenario scenario) {
  scenario.timing_only = true;
  scenario.expect.clear();
  return scenario;
}

class Tuner {
 public:
  Tuner(const Sweep& sweep, const TuneSettings& settings)
      : settings_(settings), workers_(settings.workers), base_(sweep.base) {
    for (const Axis& axis : sweep.axes) {
      if (axis.values.size() == 1) {
        axis.apply(axis.values.front(), base_);
      } else if (axis.of == Axis::Of::parameter) {
        axes_.push_back(axis);
        base_.params.erase(axis.name);
      } else {
        throw RequestError(
            fmt::format("tune takes one value for '{}'; sweep takes several", axis.name));
      }
    }
    add_declared_axes();
  }

  Tuning run() {
    SearchProblem problem{{},
                          start_,
                          [this] { return settings_.budget - tuning_.evaluated; },
                          [this](const std::vector<Point>& points) { return fit(points); },
                          [this](const std::vector<Point>& points) { return measure(points); }};
    Shape extents;
    for (const Axis& axis : axes_) {
      problem.dimensions.push_back({std::ssize(axis.values), all_numbers(axis)});
      extents.push_back(std::ssize(axis.values));
      tuning_.names.push_back(axis.name);
    }
    tuning_.space = element_count(extents);
    search(problem);

    std::ranges::stable_sort(timed_, {},
                             [](const Timed& each) { return each.report.timing->time_us; });
    if (verify_winner()) rank();
    return std::move(tuning_);
  }

 private:
  struct Timed {
    Point point;
    Report report;
  };

  /// Also finds the start: the kernel's own defaults, as far as the axes allow them.
  void add_declared_axes() {
    const KernelDescription kernel = describe_scenario(base_);
    std::map<std::string, std::string> defaults;
    for (const Parameter& parameter : kernel.params) {
      defaults[parameter.name] = to_string(parameter.value);
      const bool given = base_.params.contains(parameter.name) ||
                         std::ranges::count(axes_, parameter.name, &Axis::name) > 0;
      if (given || parameter.candidates.empty()) continue;
      std::vector<std::string> values{to_string(parameter.value)};
      for (const ParamValue& value : parameter.candidates) values.push_back(to_string(value));
      axes_.push_back({Axis::Of::parameter, parameter.name, values});
    }
    for (const Axis& axis : axes_) {
      if (defaults.contains(axis.name)) continue;
      std::vector<std::string> names(kernel.params.size());
      std::ranges::transform(kernel.params, names.begin(), &Parameter::name);
      throw RequestError(kernel.name + ": " + unknown_name_message("parameter", axis.name, names));
    }
    if (axes_.empty()) {
      throw RequestError(
          fmt::format("'{}' has nothing left to tune. Declare candidates with "
                      "tik.tunable(\"NAME\", {{...}}) and leave the parameter unset, or give them "
                      "as -p NAME=A,B,C",
                      kernel.name));
    }

    for (Axis& axis : axes_) {
      const bool numbers = all_numbers(axis);
      std::ranges::sort(axis.values, {}, [&](const std::string& value) {
        return std::pair(numbers ? *parse_number<double>(value) : 0, value);
      });
      axis.values.erase(std::unique(axis.values.begin(), axis.values.end()), axis.values.end());
      const auto found = std::ranges::find(axis.values, defaults[axis.name]);
      starts_at_defaults_ = starts_at_defaults_ && found != axis.values.end();
      start_.push_back(found != axis.values.end() ? found - axis.values.begin() : 0);
    }
  }

  Scenario scenario_at(const Point& point) const {
    Scenario scenario = base_;
    for (std::size_t i = 0; i < axes_.size(); ++i)
      axes_[i].apply(axes_[i].values[point[i]], scenario);
    return scenario;
  }

  void note_unfit(const std::string& reason) {
    if (tuning_.unfit++ == 0) first_refusal_ = reason;
  }

  void note_faulty(const Point& point, const Report& report) {
    tuning_.faulty.push_back(
        fmt::format("{}\n  {}", failure_of(report), to_command(scenario_at(point))));
    tuning_.best = report;
  }

  std::vector<bool> fit(const std::vector<Point>& points) {
    std::vector<std::map<std::string, ParamValue>> params;
    params.reserve(points.size());
    for (const Point& point : points) params.push_back(scenario_at(point).params);
    std::vector<bool> fit;
    for (const std::string& refusal : workers_.refusals_of(without_values(base_), params)) {
      if (!refusal.empty()) note_unfit(refusal);
      fit.push_back(refusal.empty());
    }
    return fit;
  }

  std::vector<std::optional<double>> measure(const std::vector<Point>& points) {
    std::vector<Outcome> outcomes(points.size());
    workers_.run(
        std::ssize(points), [&](Index i) { return without_values(scenario_at(points[i])); },
        [&](Index i, Outcome outcome) { outcomes[i] = std::move(outcome); });

    std::vector<std::optional<double>> costs;
    costs.reserve(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) costs.push_back(record(points[i], outcomes[i]));
    if (settings_.on_progress && !timed_.empty())
      settings_.on_progress(tuning_.evaluated, best_us_);
    return costs;
  }

  std::optional<double> record(const Point& point, const Outcome& outcome) {
    if (outcome.own_fault) throw InternalError(outcome.refusal);
    if (!outcome.report || overflows(*outcome.report)) {
      note_unfit(outcome.report ? failure_of(*outcome.report) : outcome.refusal);
      return std::nullopt;
    }
    ++tuning_.evaluated;
    const Report& report = *outcome.report;
    if (!report.passed()) {
      note_faulty(point, report);
      return std::nullopt;
    }
    if (!report.timing || report.timing->cycles == 0)
      throw RequestError("the kernel launches nothing, so there is no time to tune");
    const double time_us = report.timing->time_us;
    if (starts_at_defaults_ && point == start_) tuning_.default_us = time_us;
    best_us_ = timed_.empty() ? time_us : std::min(best_us_, time_us);
    timed_.push_back({point, report});
    return time_us;
  }

  /// Drops the fastest until one also computes the right values.
  bool verify_winner() {
    if (tuning_.evaluated == 0) {
      throw RequestError(fmt::format("none of the {} tried can run; the first because {}",
                                     counted(tuning_.unfit, "point"), first_refusal_));
    }
    for (std::size_t attempt = 0; attempt < kMaxVerified && !timed_.empty(); ++attempt) {
      const Point& point = timed_.front().point;
      tuning_.best = run_scenario(scenario_at(point), {.threads = settings_.workers});
      ++tuning_.evaluated;
      if (tuning_.best.passed()) {
        // The kernel's reading of each value, so that a number is saved as one.
        const Scenario all = resolved(base_, tuning_.best.kernel);
        tuning_.scenario = scenario_at(point);
        for (auto& [name, value] : tuning_.scenario.params) value = all.params.at(name);
        return true;
      }
      note_faulty(point, Report(tuning_.best));
      timed_.erase(timed_.begin());
    }
    return false;
  }

  void rank() {
    for (const auto& [point, report] : timed_) {
      Contender contender{{},
                          report.timing->cycles,
                          report.timing->time_us,
                          tuning_.ranking.empty() ? "" : why_slower(report, timed_.front().report)};
      for (std::size_t i = 0; i < axes_.size(); ++i)
        contender.values.push_back(axes_[i].values[point[i]]);
      tuning_.ranking.push_back(std::move(contender));
    }
  }

  const TuneSettings& settings_;
  Workers workers_;
  Scenario base_;
  std::vector<Axis> axes_;
  Point start_;
  bool starts_at_defaults_ = true;
  std::vector<Timed> timed_;
  double best_us_ = 0;
  std::string first_refusal_;
  Tuning tuning_;
};

}  // namespace

Tuning tune(const Sweep& sweep, const TuneSettings& settings) {
  return Tuner(sweep, settings).run();
}

}  // namespace tiksim
