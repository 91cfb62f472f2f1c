#include "run/target.hpp"

#include <fmt/format.h>

#include "ascendc/core.hpp"
#include "ascendc/program.hpp"
#include "host/child.hpp"
#include "run/python_tik.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/text.hpp"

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

}  // namespace

KernelRun Target::operator_run(const Scenario& scenario, const RunOptions& options,
                               KernelRun::Mode mode,
                               const ascendc::KernelSource& kernel_for) const {
  const ascendc::Module& host = load_ascendc(operators_host_, scenario.kernel);
  const ascendc::OperatorRequest request{project_.value().type(), scenario.program.tensors};
  return {request.type,
          [&host, request, kernel_for](KernelRun& run) {
            ascendc::run_operator(run, host, request, kernel_for);
          },
          options, mode, ascendc::kVocabulary};
}

KernelRun Target::ascendc_run(const Scenario& scenario, const RunOptions& options,
                              KernelRun::Mode mode) const {
  if (project_) {
    return operator_run(scenario, options, mode, [&](const ascendc::KernelSettings&) {
      if (!ascendc_)
        throw RequestError(
            "the operator's tiling gives a different result each time. Look for a variable that it "
            "never sets");
      return &load_ascendc(*ascendc_, scenario.kernel);
    });
  }
  const ProgramOptions& program = scenario.program;
  const ascendc::Module& module = load_ascendc(ascendc_.value(), scenario.kernel);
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

Target::Target(const Scenario& scenario) {
  const ProgramOptions& program = scenario.program;
  const auto file = parse_kernel_file(scenario.kernel);
  AscendSources sources{program.sources, program.include, program.define, program.entry};
  if (file) sources.files.insert(sources.files.begin(), file->source);

  if (parse_python_file(scenario.kernel)) {
    if (program != ProgramOptions{.include = program.include,
                                  .call = program.call,
                                  .aliases = program.aliases}) {
      throw RequestError(
          "Python TIK takes no further sources, -D, --entry, --tensor or arguments. Name its "
          "function as in op.py:add, and give the arguments with --call");
    }
  } else if (!program.call.empty() || !program.aliases.empty()) {
    throw RequestError(
        fmt::format("'{}' is not Python TIK, so it takes no --call or --alias", scenario.kernel));
  } else if (!file && is_operator_project(scenario.kernel)) {
    if (!program.args.empty())
      throw RequestError(
          "the arguments after -- are for a whole program. Give an operator's attributes with -p");
    operators_host_ = compile_ascendc(project_.emplace(scenario.kernel, sources).host_sources());
    shared_object_ = operators_host_.for_vector;
  } else if (file && is_ascendc(sources)) {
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

Target Target::prepared(const Scenario& scenario, const RunOptions& options) const {
  Target ready = *this;
  if (parse_python_file(scenario.kernel))
    ready.shared_object_ = compile_kernel(record_python(scenario, options));
  if (!project_) return ready;
  const auto tile = [&](const ProgressSink&) {
    std::string answer;
    RunOptions quick = options;
    quick.timing_only = true;
    operator_run(scenario, quick, KernelRun::Mode::run,
                 [&](const ascendc::KernelSettings& settings) {
                   answer = fmt::format("{1}{0}{2}{0}{3}{0}{4}", '\0', settings.file,
                                        settings.entry, settings.key, settings.preamble);
                   return nullptr;
                 })
        .run();
    return answer;
  };
  std::vector<std::string> answer;
  run_children(
      1, 1, [&](Index) { return Task{tile, scenario.timeout_seconds.value_or(kStallSeconds)}; },
      [&](Index, const Ending& ending) {
        if (ending.how == Ending::How::returned) answer = split(ending.text, '\0');
      });
  if (answer.size() < 4) return ready;
  ready.ascendc_ = compile_ascendc(
      project_->kernel_sources({answer[0], answer[1], std::stoull(answer[2]), answer[3]}));
  ready.shared_object_ = ready.ascendc_->for_vector;
  return ready;
}

std::string Target::key_of(const Scenario& scenario) {
  return to_command({.kernel = scenario.kernel, .program = scenario.program});
}

Kernel Target::dsl_kernel(const Scenario& scenario, const RunOptions& options) const {
  if (const auto python = parse_python_file(scenario.kernel)) {
    return load_kernel({python->source, ""}, shared_object_.empty()
                                                 ? prepared(scenario, options).shared_object_
                                                 : shared_object_);
  }
  const auto file = parse_kernel_file(scenario.kernel);
  return file ? load_kernel(*file, shared_object_) : find_kernel(scenario.kernel);
}

Result Target::run(const Scenario& scenario, const RunOptions& options) const {
  if (!ascendc_ && !project_) return tiksim::run(dsl_kernel(scenario, options), options);
  if (project_ && !options.auto_sync && project_->auto_sync() == false) {
    RunOptions as_built = options;
    as_built.auto_sync = false;
    Result result = run(scenario, as_built);
    result.report.notes.emplace_back(
        "automatic synchronisation is off, as in the project's own build");
    return result;
  }

  // Skipping the values is worth a try, unless that would have to run a program or a recorder
  // twice.
  if (!options.timing_only ||
      ((project_ || !scenario.program.entry.empty()) && options.recorders.empty())) {
    try {
      return ascendc_run(scenario, options, KernelRun::Mode::run).run();
    } catch (const ascendc::NeedsValues&) {  // NOLINT(bugprone-empty-catch): the run below has them
    }
  }
  RunOptions with_values = options;
  with_values.timing_only = false;
  Result result = ascendc_run(scenario, with_values, KernelRun::Mode::run).run();
  result.report.notes.emplace_back(
      "--timing-only is ignored, since this code may depend on the values");
  return result;
}

KernelDescription Target::describe(const Scenario& scenario, const RunOptions& options) const {
  if (!ascendc_ && !project_) return tiksim::describe(dsl_kernel(scenario, options), options);
  return ascendc_run(scenario, options, KernelRun::Mode::describe).describe();
}

}  // namespace tiksim
