#include "tiksim/saved_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/tensor_file.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

constexpr Index kMaxReportBytes = Index{256} << 20;

std::string output_file(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name + ".npy";
}

/// The files that an earlier run saved in `folder`, but for those that the new run reads.
std::set<fs::path> earlier_files(const fs::path& folder, const Scenario& scenario) {
  std::set<fs::path> names;
  try {
    const Report earlier = load_report(folder);
    names.insert({kReportFile, kScenarioFile, kTraceFile});
    for (const TensorDescription& tensor : earlier.kernel.tensors) {
      const bool saved = tensor.role == TensorRole::output || tensor.role == TensorRole::inout;
      if (saved && !earlier.timing_only) names.insert(output_file(tensor.name));
    }
    for (const std::string& note : earlier.notes) {  // A dump's note begins with its file.
      const std::size_t end = note.find(".npy holds ");
      if (note.find('@') < end && end < note.find('/')) names.insert(note.substr(0, end) + ".npy");
    }
  } catch (const RequestError&) {
    return {};  // Whatever lies there is not a run of ours.
  }
  std::error_code ignored;
  for (const auto* files : {&scenario.inputs, &scenario.expect}) {
    for (const auto& entry : *files) {
      std::erase_if(names, [&](const fs::path& name) {
        return fs::equivalent(folder / name, entry.second, ignored);
      });
    }
  }
  return names;
}

bool is_foreign(const fs::path& folder, const fs::path& name, const std::set<fs::path>& earlier) {
  return fs::exists(fs::symlink_status(folder / name)) && !earlier.contains(name);
}

void require_replaceable(const fs::path& folder, const fs::path& name,
                         const std::set<fs::path>& earlier) {
  if (!is_foreign(folder, name, earlier)) return;
  throw RequestError(
      fmt::format("saving would replace '{}', which this run reads or no earlier run saved. Give "
                  "--out another folder",
                  (folder / name).string()));
}

}  // namespace

void require_safe_to_save(const fs::path& folder, const Scenario& scenario,
                          const std::vector<std::string>& recorded,
                          const std::function<KernelDescription()>& describe) {
  if (!fs::is_directory(folder)) return;
  const std::set<fs::path> earlier = earlier_files(folder, scenario);
  for (const std::string_view name : {kReportFile, kScenarioFile})
    require_replaceable(folder, name, earlier);
  for (const std::string& name : recorded) require_replaceable(folder, name, earlier);

  const auto is_foreign_tensor = [&](const fs::path& file) {
    return file.extension() == ".npy" && is_foreign(folder, file.filename(), earlier);
  };
  if (scenario.timing_only || std::none_of(fs::directory_iterator(folder), {}, is_foreign_tensor))
    return;
  for (const TensorDescription& tensor : describe().tensors) {
    if (tensor.role == TensorRole::output || tensor.role == TensorRole::inout)
      require_replaceable(folder, output_file(tensor.name), earlier);
  }
}

Report load_report(const fs::path& folder) {
  const fs::path file = folder / kReportFile;
  const std::string text = read_text(file, kMaxReportBytes);
  try {
    return parse_report(text);
  } catch (const RequestError& error) {
    throw RequestError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

void save_outputs(const fs::path& folder, const std::map<std::string, Array>& outputs) {
  for (const auto& [name, array] : outputs) save_tensor(folder / output_file(name), array);
}

void commit_run(const fs::path& staging, const fs::path& folder, const Scenario& scenario,
                const Report& report) {
  const InterruptGuard guard;
  write_file(staging / kScenarioFile, {to_toml(resolved(scenario, report.kernel), folder)});
  write_file(staging / kReportFile, {to_json(report)});

  std::set<fs::path> stale = earlier_files(folder, scenario);
  try {
    const std::set<fs::path> staged(fs::directory_iterator(staging), {});
    // A caller may not have named the files of its recorders.
    for (const fs::path& file : staged) require_replaceable(folder, file.filename(), stale);
    for (const fs::path& file : staged) {
      if (fs::is_directory(file)) continue;  // The scratch files of a child that died.
      fs::rename(file, folder / file.filename());
      stale.erase(file.filename());
    }
    for (const fs::path& name : stale) fs::remove(folder / name);
  } catch (const fs::filesystem_error& error) {
    throw RequestError(fmt::format("cannot save in '{}': {}", folder.string(), error.what()));
  }
}

}  // namespace tiksim
