#include "tiksim/sweep.hpp"
#include "run/target.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "batch/model_fingerprint.hpp"
#include "batch/sweep/csv.hpp"
#include "host/installation.hpp"
#include "tiksim/files.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/runner.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

using Status = SweepRow::Status;

constexpr std::size_t kMaxReasonLength = 1000;

Shape extents_of(const Sweep& sweep) {
  Shape extents;
  for (const Axis& axis : sweep.axes) extents.push_back(std::ssize(axis.values));
  return extents;
}

std::vector<std::string> values_at(const Sweep& sweep, Index point) {
  const Shape position = unravel(point, extents_of(sweep));
  std::vector<std::string> values;
  values.reserve(position.size());
  for (std::size_t i = 0; i < position.size(); ++i)
    values.push_back(sweep.axes[i].values[position[i]]);
  return values;
}

Scenario scenario_at(const Sweep& sweep, Index point) {
  Scenario scenario = sweep.base;
  const std::vector<std::string> values = values_at(sweep, point);
  for (std::size_t i = 0; i < values.size(); ++i) sweep.axes[i].apply(values[i], scenario);
  return scenario;
}

/// Why each of these points would be refused before its launch; or "".
std::vector<std::string> refusals_of(const Sweep& sweep, Index first, Index end, Workers& workers) {
  // One child process serves all the points that share a chip.
  struct Group {
    Scenario scenario;
    std::vector<std::map<std::string, ParamValue>> params;
  };
  std::map<std::string, Group> groups;
  for (Index point = first; point < end; ++point) {
    Scenario scenario = scenario_at(sweep, point);
    auto params = std::exchange(scenario.params, {});
    Group& group = groups[to_command(scenario)];
    group.scenario = std::move(scenario);
    group.params.push_back(std::move(params));
  }
  std::vector<std::string> refusals;
  for (const auto& [command, group] : groups)
    std::ranges::move(workers.refusals_of(group.scenario, group.params), back_inserter(refusals));
  return refusals;
}

[[noreturn]] void refuse_every_point(const std::vector<std::string>& refusals) {
  std::map<std::string_view, Index> counts;
  for (const std::string& refusal : refusals) ++counts[refusal];
  const std::string& commonest =
      *std::ranges::max_element(refusals, {}, [&](std::string_view each) { return counts[each]; });
  throw RequestError(counts.size() == 1 ? "every point is refused: " + commonest
                                        : fmt::format("every point is refused, {} of them thus: {}",
                                                      with_commas(counts[commonest]), commonest));
}

/// A misspelt name should not cost a process for each point, nor give shards that seem to succeed.
/// Which names a kernel knows may depend on the values of others, so no one point can tell.
void require_a_runnable_point(const Sweep& sweep, Index points, Workers& workers) {
  std::vector<std::string> refusals;
  for (Index first = 0; first < points; first = std::ssize(refusals)) {
    const Index end = std::min(points, 2 * first + 1);
    for (std::string& refusal : refusals_of(sweep, first, end, workers)) {
      if (refusal.empty()) return;
      refusals.push_back(std::move(refusal));
    }
  }
  refuse_every_point(refusals);
}

/// The same on every machine that runs the same sweep. Throws for a chip that does not load.
std::string id_of(const Sweep& sweep) {
  std::string text = to_command(sweep.base);
  std::vector<std::string> chips{sweep.base.chip};
  for (const Axis& axis : sweep.axes) {
    text += fmt::format("\n{}={}", axis.name, fmt::join(axis.values, "\t"));
    if (axis.of == Axis::Of::chip) chips = axis.values;
  }
  for (const std::string& chip : chips)
    text += model_fingerprint(load_chip(chip, sweep.base.overrides));
  if (const auto file = parse_kernel_file(sweep.base.kernel)) {
    text += read_text(file->source, kMaxSweepFileBytes);
  } else if (const auto python = parse_python_file(sweep.base.kernel)) {
    text += read_text(python->source, kMaxSweepFileBytes);
  } else if (is_operator_project(sweep.base.kernel)) {
    for (const fs::path& source : files_of_project(sweep.base.kernel))
      text += read_text(source, kMaxSweepFileBytes);
  }
  return 's' + fingerprint(text);  // The letter keeps a spreadsheet from reading a number.
}

/// The rows so far. Its name changes with all that they depend on, so stale ones are never used.
class Journal {
 public:
  Journal(const Sweep& sweep, Shard shard, SweepTable& table) {
    std::string key = fmt::format("{} {}/{}", table.id, shard.index % shard.count, shard.count);
    const auto add_file = [&](const fs::path& file) {
      open_file(file);
      key += fmt::format(" {} {}", fs::canonical(file).string(),
                         fs::last_write_time(file).time_since_epoch().count());
    };
    add_file(library_file());
    for (const auto& entry : sweep.base.inputs) add_file(entry.second);
    for (const auto& entry : sweep.base.expect) add_file(entry.second);
    key += Target(sweep.base).shared_object();
    file_ = cache_folder() / "sweeps" / (fingerprint(key) + ".csv");

    table.rows = rows_kept();
    write_file(file_, {to_csv(table)});
    out_.open(file_, std::ios::app);
  }

  void append(const std::string& line) {
    if (!(out_ << line << std::flush)) {
      throw RequestError(fmt::format("cannot write '{}': {}. The same command resumes the sweep",
                                     file_.string(), std::strerror(errno)));
    }
  }

  void discard() { fs::remove(file_); }

 private:
  std::vector<SweepRow> rows_kept() const {
    try {
      const std::string text = read_text(file_, kMaxSweepFileBytes);
      const std::string whole_lines = text.substr(0, text.rfind('\n'));  // The last may be cut.
      std::vector<SweepRow> rows = parse_sweep_csv(whole_lines, file_.string()).rows;
      std::set<Index> seen;  // Two equal sweeps may have run at once.
      std::erase_if(rows, [&](const SweepRow& row) { return !seen.insert(row.point).second; });
      return rows;
    } catch (const RequestError&) {
      return {};
    }
  }

  fs::path file_;
  std::ofstream out_;
};

Status status_of(const Outcome& outcome, const Scenario& scenario) {
  if (!outcome.report) return outcome.own_fault ? Status::fault : Status::refused;
  const bool to_verify = scenario.verify && !scenario.timing_only;
  if (outcome.report->passed())
    return to_verify && !outcome.report->verified ? Status::unverified : Status::ok;
  const auto& findings = outcome.report->findings;
  const auto first = std::ranges::find(findings, Severity::error, &Finding::severity);
  if (first == findings.end()) return Status::wrong;
  switch (first->kind) {
    case Kind::capacity:
      return Status::no_fit;
    case Kind::crash:
      return Status::crash;
    case Kind::timeout:
      return Status::timeout;
    default:
      return Status::wrong;
  }
}

SweepRow row_of(const Sweep& sweep, Index point, const Outcome& outcome) {
  SweepRow row{.point = point,
               .values = values_at(sweep, point),
               .status = status_of(outcome, sweep.base),
               .reason = outcome.report ? failure_of(*outcome.report) : outcome.refusal,
               .command = to_command(scenario_at(sweep, point))};
  row.reason.resize(std::min({row.reason.size(), row.reason.find('\n'), kMaxReasonLength}));
  if (!outcome.report) return row;

  const Report& report = *outcome.report;
  row.verified = report.verified;
  for (const TensorDescription& tensor : report.kernel.tensors) {
    if (tensor.role != TensorRole::workspace) row.elements += element_count(tensor.shape);
  }
  if (!row.ran_well() || !report.timing || report.timing->cycles == 0) return row;
  row.cycles = report.timing->cycles;
  row.time_us = report.timing->time_us;
  row.limiting_pipe = name_of(report.timing->limiting_pipe);
  for (const auto& [path, bytes] : report.bytes) {
    if (path.from == Buffer::GM || path.to == Buffer::GM) row.gm_bytes += bytes;
  }
  for (const auto& [name, value] : report.figures) row.figures.emplace_back(name, to_string(value));
  return row;
}

}  // namespace

SweepTable run_sweep(const Sweep& sweep, const SweepSettings& settings) {
  const Index points = element_count(extents_of(sweep));
  if (points > kMaxSweepPoints) {
    throw RequestError(fmt::format("a sweep of {} points is past the limit of {}",
                                   fmt::join(extents_of(sweep), " x "),
                                   with_commas(kMaxSweepPoints)));
  }
  if (!is_users_code(sweep.base.kernel)) find_kernel(sweep.base.kernel);
  SweepTable table{id_of(sweep), sweep.base.kernel, points, {}, {}};
  for (const Axis& axis : sweep.axes) table.axes.push_back(axis.name);

  Workers workers(settings.workers);
  require_a_runnable_point(sweep, points, workers);

  const Shard shard = settings.shard;
  Journal journal(sweep, shard, table);
  if (!table.rows.empty() && settings.on_resume) settings.on_resume(std::ssize(table.rows));
  std::set<Index> done;
  for (const SweepRow& row : table.rows) done.insert(row.point);
  std::vector<Index> pending;
  for (Index point = 0; point < points; ++point) {
    const bool ours = (point + 1) % shard.count == shard.index % shard.count;
    if (ours && !done.contains(point)) pending.push_back(point);
  }

  const Index total = std::ssize(done) + std::ssize(pending);
  workers.run(
      std::ssize(pending), [&](Index i) { return scenario_at(sweep, pending[i]); },
      [&](Index i, const Outcome& outcome) {
        table.rows.push_back(row_of(sweep, pending[i], outcome));
        journal.append(csv_line(table, table.rows.back()));
        if (settings.on_progress) settings.on_progress(std::ssize(table.rows), total);
      });
  table.sort();
  // Only a run finds some wrong requests, such as a bad file. They must not replace earlier
  // results.
  const bool refused = std::ranges::count(table.rows, Status::refused, &SweepRow::status) == points;
  if (settings.on_finish && !refused) settings.on_finish(table);
  journal.discard();
  if (refused) {
    std::vector<std::string> refusals(table.rows.size());
    std::ranges::transform(table.rows, refusals.begin(), &SweepRow::reason);
    refuse_every_point(refusals);
  }
  return table;
}

}  // namespace tiksim
