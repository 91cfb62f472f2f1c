#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tiksim/report_format.hpp"

namespace tiksim {
namespace {

constexpr int kBarWidth = 16;
constexpr std::size_t kFindingsInFull = 5;
constexpr std::size_t kFindingsListed = 20;
constexpr std::size_t kAdviceShown = 3;
constexpr std::string_view kUnlabelled = "              ";

std::string label(std::string_view name, Palette palette) {
  return palette.strong(fmt::format("{:<{}}", name, kUnlabelled.size()));
}

Index count_of(const Report& report, Severity severity) {
  return std::ranges::count(report.findings, severity, &Finding::severity);
}

/// A pipe that works, on one kind of core where the run uses two.
struct PipeRow {
  std::string name;
  PipeTime time;
};

std::vector<PipeRow> pipe_rows(const TimingReport& timing) {
  std::vector<PipeRow> rows;
  const auto add = [&](const std::string& prefix, const PerPipe<PipeTime>& pipes) {
    for (const Pipe pipe : kPipes) {
      if (pipes[pipe].busy_us > 0)
        rows.push_back({prefix + std::string(name_of(pipe)), pipes[pipe]});
    }
  };
  if (timing.pipes_by_kind.empty()) add("", timing.pipes);
  for (const auto& [kind, pipes] : timing.pipes_by_kind)
    add(std::string(name_of(kind)) + ' ', pipes);
  return rows;
}

std::string limit_of(const TimingReport& timing) {
  if (timing.pipes_by_kind.empty()) return std::string(name_of(timing.limiting_pipe));
  const auto busy = [&](const auto& kind) { return kind.second[timing.limiting_pipe].busy_us; };
  return fmt::format("{} of the {} cores", name_of(timing.limiting_pipe),
                     name_of(std::ranges::max_element(timing.pipes_by_kind, {}, busy)->first));
}

std::string verdict(const Report& report, Palette palette) {
  const Index errors = count_of(report, Severity::error);
  const Index warnings = count_of(report, Severity::warning);
  std::vector<std::string> parts;
  if (!report.passed()) {
    parts.push_back(palette.bad("FAILED"));
    if (errors > 0) parts.push_back(counted(errors, "error"));
    if (report.verified == false) parts.emplace_back("wrong values");
    if (report.program_status.value_or(0) != 0)
      parts.push_back(fmt::format("main returned {}", *report.program_status));
  } else if (report.verified) {
    parts.push_back(palette.good("verified"));
  } else if (report.program_status) {
    parts.push_back(palette.good("main returned 0"));
  } else {
    parts.push_back(palette.warning("not verified") +
                    (report.timing_only ? " (timing only)" : " (nothing compared)"));
  }
  if (warnings > 0) parts.push_back(counted(warnings, "warning"));
  if (const auto& timing = report.timing) {
    parts.push_back(fmt::format("{} ({} cycles)",
                                palette.strong(fmt::format("{:.2f} us", timing->time_us)),
                                with_commas(timing->cycles)));
    parts.push_back(fmt::format("{} of {} cores", timing->cores.size(), report.cores_available));
    parts.push_back("limited by " + palette.strong(limit_of(*timing)));
  }
  return fmt::format("{} on {}: {}\n", report.kernel.name, report.chip, fmt::join(parts, ", "));
}

std::string assignments(std::string_view lead,
                        const std::vector<std::pair<std::string, ParamValue>>& values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const auto& [name, value] : values) items.push_back(name + '=' + to_string(value));
  return items.empty() ? "" : wrapped(lead, items, " ");
}

/// Errors first. Only the first few get their source lines.
std::string findings_text(std::vector<Finding> findings, Palette palette) {
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  std::string text;
  for (std::size_t i = 0; i < std::min(findings.size(), kFindingsListed); ++i) {
    if (i <= kFindingsInFull) text += '\n';
    text += i < kFindingsInFull ? to_text(findings[i], palette) : summary_of(findings[i]) + '\n';
  }
  if (findings.size() > kFindingsListed) {
    text += fmt::format("and {} more; --json lists all\n", findings.size() - kFindingsListed);
  }
  return text;
}

std::vector<std::string> gauge(std::string_view name, double fraction, std::string amount) {
  return {std::string(name), bar(fraction, kBarWidth), fmt::format("{:.0f}%", 100 * fraction),
          std::move(amount)};
}

/// The pipes' utilisation, with the buffers' peak use beside it.
std::string gauges(const Report& report, Palette palette) {
  TableRows rows{{palette.strong("Pipe"), "busy, mean core", "", ""}};
  const TimingReport& timing = *report.timing;
  for (const auto& [name, time] : pipe_rows(timing)) {
    rows.push_back(
        gauge(name, time.busy_us / timing.time_us, fmt::format("{:.2f} us", time.busy_us)));
  }

  TableRows buffers{{palette.strong("Buffer"), "peak use", "", ""}};
  for (const Buffer buffer : kBuffers) {
    const auto [peak, capacity] = report.buffers[buffer];
    if (peak == 0 || capacity == 0) continue;
    buffers.push_back(gauge(name_of(buffer),
                            static_cast<double>(peak) / static_cast<double>(capacity),
                            fmt::format("{} of {} B", with_commas(peak), with_commas(capacity))));
  }
  rows.resize(std::max(rows.size(), buffers.size()), std::vector<std::string>(4));
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    rows[i].emplace_back();
    rows[i].insert(rows[i].end(), buffers[i].begin(), buffers[i].end());
  }
  return table(rows, "llrrlllrr", "");
}

/// Saved reports may lack the rows for each kind of core. The limit's bar then need not be longest.
std::string hidden_limit(const TimingReport& timing) {
  const auto busy = [&](Pipe pipe) { return timing.pipes[pipe].busy_us; };
  if (!timing.pipes_by_kind.empty() ||
      busy(timing.limiting_pipe) >= busy(std::ranges::max(kPipes, {}, busy))) {
    return {};
  }
  return fmt::format(
      "{} is the busiest pipe on one kind of core, but its bar averages cube and vector cores.\n",
      name_of(timing.limiting_pipe));
}

std::string traffic(const Report& report, Palette palette) {
  constexpr std::size_t kCellsInRow = 6;
  TableRows rows;
  for (const auto& [path, bytes] : report.bytes) {
    if (bytes == 0) continue;
    if (rows.empty() || rows.back().size() == kCellsInRow) rows.emplace_back();
    rows.back().push_back(fmt::format("{}{} to {}", rows.back().empty() ? "" : "  ",
                                      name_of(path.from), name_of(path.to)));
    rows.back().push_back(with_commas(bytes));
  }
  if (rows.empty()) return {};
  return label("Bytes", palette) + table(rows, "lrlrlr", kUnlabelled).substr(kUnlabelled.size());
}

std::string share_of(double part, double whole) {
  return fmt::format("{:.0f}%", 100 * part / whole);
}

/// Each working pipe's longest stall.
std::string stalls(const TimingReport& timing, Palette palette) {
  constexpr PerStall<std::string_view> kReasons{
      {"for S", "for V", "for M", "for MTE1", "for MTE2", "for MTE3", "for FIX", "for issue",
       "on a full queue", "for other cores", "for the launch", "with no work left"}};
  std::vector<std::string> items;
  for (const PipeRow& row : pipe_rows(timing)) {
    const PipeTime& time = row.time;
    const Stall longest =
        std::ranges::max(kStalls, {}, [&](Stall stall) { return time.stall_us[stall]; });
    if (time.stall_us[longest] < timing.time_us / 100) continue;
    items.push_back(fmt::format(
        "{} {} {}", row.name, share_of(time.stall_us[longest], timing.time_us), kReasons[longest]));
  }
  return items.empty() ? "" : wrapped(label("Longest wait", palette), items, ", ");
}

std::string contention(const TimingReport& timing, Palette palette) {
  std::vector<std::string> memory;
  if (const auto rate = timing.memory.l2_hit_rate())
    memory.push_back(share_of(*rate, 1) + " of reads hit L2");
  memory.push_back(fmt::format("HBM read {} B and wrote {} B",
                               with_commas(timing.memory.hbm_read_bytes),
                               with_commas(timing.memory.hbm_write_bytes)));
  if (timing.bank_conflict_cycles > 0) {
    memory.push_back(counted(timing.bank_conflict_cycles, "cycle") + " of bank conflicts");
  }
  std::string text = wrapped(label("Memory", palette), memory, ", ") + stalls(timing, palette);
  if (timing.cores.size() > 1) {
    const auto [first, last] = std::ranges::minmax(timing.cores, {}, &CoreTime::finish_cycle);
    text += fmt::format("{}from cycle {} ({}) to {} ({})\n", label("Cores finish", palette),
                        with_commas(first.finish_cycle), to_string(first.core),
                        with_commas(last.finish_cycle), to_string(last.core));
  }
  return text;
}

std::string work(const Report& report, Palette palette) {
  std::vector<std::string> items;
  for (const auto& [op, count] : report.instructions) {
    if (count > 0) items.push_back(fmt::format("{} {}", with_commas(count), name_of(op)));
  }
  std::string text = items.empty() ? "" : wrapped(label("Instructions", palette), items, ", ");
  if (report.macs > 0) {
    text +=
        fmt::format("{}{} MACs, {:.1f} TOPS\n", label("Cube", palette), with_commas(report.macs),
                    2e-6 * static_cast<double>(report.macs) / report.timing->time_us);
  }
  return text;
}

/// A row for each launch. Where they are many, those of one kernel and size share a row.
std::string launches(const Report& report, Palette palette) {
  constexpr std::size_t kLaunchesListed = 12;
  if (report.launch_list.size() < 2) return {};
  std::vector<std::pair<LaunchTime, Index>> groups;
  for (const LaunchTime& launch : report.launch_list) {
    const auto same = std::ranges::find_if(groups, [&](const auto& group) {
      return report.launch_list.size() > kLaunchesListed && group.first.name == launch.name &&
             group.first.blocks == launch.blocks;
    });
    if (same == groups.end()) {
      groups.emplace_back(launch, 1);
    } else {
      same->first.time_us += launch.time_us;
      ++same->second;
    }
  }
  TableRows rows;
  for (const auto& [launch, count] : groups) {
    rows.push_back({launch.name + (count > 1 ? ", " + counted(count, "time") : ""),
                    counted(launch.blocks, "block"), fmt::format("{:.2f} us", launch.time_us),
                    share_of(launch.time_us, report.timing->time_us),
                    launch.limited_by.empty() ? "" : "limited by " + launch.limited_by});
  }
  return label("Launches", palette) + table(rows, "lrrrl", kUnlabelled).substr(kUnlabelled.size());
}

std::string host_steps_text(const Report& report, Palette palette) {
  if (report.kernel.host_steps.empty()) return "";
  std::vector<std::string> items = report.kernel.host_steps;
  double total_us = 0;
  for (std::size_t i = 0; i < std::min(items.size(), report.host_step_costs.size()); ++i) {
    const HostStepCost& step = report.host_step_costs[i];
    items[i] += fmt::format(" (reads {} B, writes {} B: {:.2f} us)", with_commas(step.read_bytes),
                            with_commas(step.written_bytes), step.pass_us);
    total_us += step.pass_us;
  }
  if (total_us > 0 && report.timing && report.timing->time_us > 0) {
    items.push_back(fmt::format("as passes over HBM, these would add {:.2f} us, or {:.0f}%",
                                total_us, 100 * total_us / report.timing->time_us));
  }
  return wrapped(label("Host, untimed", palette), items, "; ");
}

std::string remarks(const Report& report, Palette palette) {
  std::string text = assignments(label("Tiling", palette), report.tiling) +
                     assignments(label("Figures", palette), report.figures);
  text += host_steps_text(report, palette);
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.mismatches == 0) text += label("Values", palette) + to_text(comparison);
  }
  for (const auto& [kind, count] : report.suppressed) {
    text += fmt::format("{}{}, {}\n", label("Suppressed", palette), name_of(kind),
                        counted(count, "time"));
  }
  if (report.library_share > 0) {
    text += fmt::format(
        "{}{:.0f}% of the pipes' busy time is in high-level calls, whose schedule is tiksim's and "
        "not the vendor's\n",
        label("Library", palette), 100 * report.library_share);
  }
  for (const std::string& note : report.notes) text += label("Note", palette) + note + '\n';
  for (const auto& [figure, share] : report.assumptions) {
    text += fmt::format("{}{} has not been measured, and accounts for up to {:.0f}% of the time\n",
                        label("Assumed", palette), figure, 100 * share);
  }
  if (report.timing && !report.calibrated) {
    text += label("Note", palette) + "this run's timing was not checked against silicon\n";
  }
  return text;
}

std::string advice_text(const Report& report, Palette palette) {
  std::string text;
  for (std::size_t i = 0; i < std::min(report.advice.size(), kAdviceShown); ++i) {
    const Advice& advice = report.advice[i];
    text += fmt::format(
        "{}{}: {} cycles ({:.0f}%) to save\n", label(i == 0 ? "Advice" : "", palette),
        palette.strong(advice.title), with_commas(advice.cycles),
        100.0 * static_cast<double>(advice.cycles) / static_cast<double>(report.timing->cycles));
    std::vector<std::string> words = split(advice.text, ' ');
    for (const Location& location : advice.locations) {
      const std::string place = palette.faint(place_of(location.file, location.line));
      if (std::ranges::count(words, place) == 0) words.push_back(place);
    }
    text += wrapped(kUnlabelled, words, " ");
  }
  return text;
}

std::string explanation(const Report& report, Palette palette) {
  std::string text = report.explanation.empty() ? "" : "\n";
  for (const ExplainStep& step : report.explanation) {
    const std::string indent(2 * static_cast<std::size_t>(std::clamp(step.depth, 0, 32)), ' ');
    text += fmt::format("{}{}: {}\n", indent, palette.strong(step.element), step.description);
    if (step.location) text += indented(to_text(*step.location, palette), indent + "  ");
  }
  return text;
}

}  // namespace

std::string to_text(const Report& report, Palette palette) {
  std::vector<std::pair<std::string, ParamValue>> params;
  params.reserve(report.kernel.params.size());
  for (const Parameter& each : report.kernel.params) params.emplace_back(each.name, each.value);
  std::string text = verdict(report, palette) + assignments("  ", params);

  text += findings_text(report.findings, palette);
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.mismatches > 0) text += '\n' + palette.bad("mismatch in ") + to_text(comparison);
  }

  // The figures of a wrong kernel would only push its findings off the screen.
  std::string details;
  if (report.timing && report.timing->cycles > 0 && report.passed()) {
    text += '\n' + gauges(report, palette) + hidden_limit(*report.timing);
    details = traffic(report, palette) + contention(*report.timing, palette) +
              work(report, palette) + launches(report, palette);
  }
  details += remarks(report, palette);
  if (report.timing && report.passed()) details += advice_text(report, palette);
  if (!details.empty()) text += '\n' + details;

  for (const PrintedTensor& printed : report.printed) {
    text += fmt::format("\n{}\n{}",
                        palette.strong(place_of(printed.location.file, printed.location.line)),
                        indented(printed.text, "  "));
  }
  return text + explanation(report, palette);
}

}  // namespace tiksim
