// Sets the launches of a profiler's op_summary or kernel_details file beside simulated ones.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "support/csv.hpp"
#include "tiksim/accuracy.hpp"
#include "tiksim/files.hpp"

namespace tiksim {
namespace {

constexpr Index kMaxProfileBytes = 256 << 20;

/// The same for AddCustom and add_custom.
std::string plain(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == ' '; });
  return letters;
}

std::optional<std::size_t> column_of(const CsvRow& header, std::string_view in_op_summary,
                                     std::string_view in_kernel_details) {
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    const std::string name = plain(header.cells[i]);
    if (name == in_op_summary || name == in_kernel_details) return i;
  }
  return std::nullopt;
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

}  // namespace

Profile load_profile(const std::filesystem::path& file) {
  const std::vector<CsvRow> rows = parse_csv(read_text(file, kMaxProfileBytes), file.string());
  const CsvRow header = rows.empty() ? CsvRow{} : rows.front();
  const auto name = column_of(header, "opname", "name");
  const auto duration = column_of(header, "taskduration(us)", "duration(us)");
  if (!name || !duration || rows.size() < 2) {
    throw RequestError(fmt::format(
        "{} is no profile: it needs the columns Op Name and Task Duration(us), or Name and "
        "Duration(us), and a line for each launch",
        file.string()));
  }
  Profile profile;
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    const std::string cell =
        std::max(*name, *duration) < row->cells.size() ? row->cells[*duration] : "";
    if (plain(cell) == "n/a") continue;
    const std::optional<double> time = parse_number<double>(cell);
    if (!(time > 0 && time < 1e12)) {
      throw RequestError(
          fmt::format("{}:{}: the duration is '{}', but must be microseconds, with a decimal point",
                      file.string(), row->line, cell));
    }
    profile[row->cells[*name]].push_back(time.value_or(0));
  }
  return profile;
}

std::vector<Prediction> match_launches(const Profile& profile, const Scenario& scenario,
                                       const Report& report,
                                       const std::function<void(const std::string&)>& warn) {
  Profile simulated;
  for (const LaunchTime& launch : report.launch_list)
    simulated[launch.name].push_back(launch.time_us);

  // A profile's names are mangled, or carry a hash and a key. The longest name inside one wins.
  Profile measured;
  for (const auto& [name, times] : profile) {
    std::string best;
    for (const auto& [ours, unused] : simulated) {
      if (ours.size() > best.size() && plain(name).find(plain(ours)) != std::string::npos)
        best = ours;
    }
    if (best.empty()) {
      warn(fmt::format("the profile's {} matches no simulated launch", name));
    } else {
      std::ranges::copy(times, back_inserter(measured[best]));
    }
  }

  std::vector<Prediction> rows;
  for (const auto& [name, times] : simulated) {
    if (!measured.contains(name)) {
      warn(fmt::format("the launch {} is not in the profile", name));
      continue;
    }
    Prediction& row = rows.emplace_back();
    row.measured.id = name;
    row.measured.scenario = scenario;
    row.measured.time_us = median_of(measured[name]);
    row.predicted.time_us = median_of(times);
  }
  return rows;
}

}  // namespace tiksim
