#include "run/target.hpp"

#include <fmt/format.h>

#include "ascendc/core.hpp"
#include "ascendc/program.hpp"
#include "tiksim/kernel_file.hpp"

namespace tiksim {
namespace {

/// Works in another folder for as long as it lives.
class FolderVisit {
 public:
  explicit FolderVisit(const std::filesystem::path& folder) {
    if (folder.empty()) return;
    if (!std::filesystem::is_directory(folder))
      throw RequestError(fmt::format("run_in: '{}' is not a folder", folder.string()));
    std::filesystem::current_path(folder);
  }
  FolderVisit(const FolderVisit&) = delete;
  FolderVisit& operator=(const FolderVisit&) = delete;
  ~FolderVisit() {
    std::error_code ignored;
    std::filesystem::current_path(home_, ignored);
  }

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
};

KernelRun ascendc_run(const AscendBuild& build, const Scenario& scenario, const RunOptions& options,
                      KernelRun::Mode mode) {
  const ProgramOptions& program = scenario.program;
  const ascendc::Module& module = load_ascendc(build, scenario.kernel);
  const auto host_code = [&](KernelRun& run) {
    if (!program.entry.empty())
      return ascendc::run_entry(run, module, program.entry, program.tensors);
    std::vector<std::string> arguments = program.args;
    arguments.insert(arguments.begin(), run.name());
    const FolderVisit visit(program.run_in);
    ascendc::run_main(run, module, std::move(arguments));
  };
  return {program.entry.empty() ? std::filesystem::path(scenario.kernel).stem().string()
                                : program.entry,
          host_code, options, mode, ascendc::kVocabulary};
}

}  // namespace

Target::Target(const Scenario& scenario) {
  const ProgramOptions& program = scenario.program;
  const auto file = parse_kernel_file(scenario.kernel);
  AscendSources sources{program.sources, program.include, program.define, program.entry};
  if (file) sources.files.insert(sources.files.begin(), file->source);

  if (file && is_ascendc(sources)) {
    if (!file->kernel.empty())
      throw RequestError(fmt::format("choose a kernel of Ascend C with --entry {}", file->kernel));
    if (program.entry.empty() ? !program.tensors.empty() : !program.args.empty()) {
      throw RequestError(
          "--tensor is for --entry, and the arguments after -- are for a whole program");
    }
    ascendc_ = compile_ascendc(sources);
    shared_object_ = ascendc_->for_vector;
  } else if (program != ProgramOptions{}) {
    throw RequestError(
        fmt::format("'{}' is not Ascend C, so it takes no further sources, -I, -D, --entry, "
                    "--tensor or arguments",
                    scenario.kernel));
  } else if (file) {
    shared_object_ = compile_kernel(file->source);
  }
}

std::string Target::key_of(const Scenario& scenario) {
  return to_command({.kernel = scenario.kernel, .program = scenario.program});
}

Kernel Target::dsl_kernel(const Scenario& scenario) const {
  const auto file = parse_kernel_file(scenario.kernel);
  return file ? load_kernel(*file, shared_object_) : find_kernel(scenario.kernel);
}

Result Target::run(const Scenario& scenario, const RunOptions& options) const {
  if (!ascendc_) return tiksim::run(dsl_kernel(scenario), options);

  // Skipping the values is worth a try, unless that would have to run a program or a recorder
  // twice.
  if (!options.timing_only || (!scenario.program.entry.empty() && options.recorders.empty())) {
    try {
      return ascendc_run(*ascendc_, scenario, options, KernelRun::Mode::run).run();
    } catch (const ascendc::NeedsValues&) {  // NOLINT(bugprone-empty-catch): the run below has them
    }
  }
  RunOptions with_values = options;
  with_values.timing_only = false;
  Result result = ascendc_run(*ascendc_, scenario, with_values, KernelRun::Mode::run).run();
  result.report.notes.emplace_back(
      "--timing-only is ignored, since this code may depend on the values");
  return result;
}

KernelDescription Target::describe(const Scenario& scenario, const RunOptions& options) const {
  if (!ascendc_) return tiksim::describe(dsl_kernel(scenario), options);
  return ascendc_run(*ascendc_, scenario, options, KernelRun::Mode::describe).describe();
}

}  // namespace tiksim
