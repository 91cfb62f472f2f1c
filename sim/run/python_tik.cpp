#include "run/python_tik.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "host/installation.hpp"
#include "support/program.hpp"
#include "tiksim/catalogue.hpp"
#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/runner.hpp"

namespace tiksim {
namespace {

constexpr Index kMaxProgramBytes = Index{64} << 20;

/// What tools/python/tiksim/tik/operators.py takes.
std::string recorder_request(const Scenario& scenario, const RunOptions& options) {
  const KernelFile file = parse_python_file(scenario.kernel).value();
  open_file(file.source);
  nlohmann::json request{{"file", file.source},
                         {"entry", file.kernel},
                         {"call", scenario.program.call},
                         {"folders", scenario.program.include},
                         {"aliases", scenario.program.aliases},
                         {"chip", nlohmann::json::parse(to_json(options.chip))},
                         {"seconds", scenario.timeout_seconds.value_or(kStallSeconds)},
                         {"params", nlohmann::json::object()},
                         {"inputs", nlohmann::json::array()}};
  for (const auto& [name, value] : options.params) request["params"][name] = to_string(value);
  for (const auto& [name, source] : options.inputs) request["inputs"].push_back(name);
  return request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::filesystem::path record_python(const Scenario& scenario, const RunOptions& options) {
  const InterruptGuard guard;
  const ScratchFolder scratch(cache_folder() / "python");
  const std::filesystem::path request = scratch.path() / "request.json";
  const std::filesystem::path program = scratch.path() / "program.cpp";
  write_file(request, {recorder_request(scenario, options)});

  const char* python = std::getenv("TIKSIM_PYTHON");
  // -B leaves no __pycache__ beside the user's files.
  const ProgramResult recorder =
      run_program({python != nullptr ? python : "python3", "-B", "-Xutf8",
                   library_file().parent_path() / "tiksim/python/record_tik.py", request, program});
  InterruptGuard::check();
  if (!recorder.succeeded || !std::filesystem::exists(program))
    throw RequestError(fmt::format("cannot build '{}':\n{}", scenario.kernel, recorder.output));
  fmt::print(stderr, "{}", recorder.output);

  // The name follows the text, so the same program is compiled only once.
  std::filesystem::path kept =
      cache_folder() / "python" / (fingerprint(read_text(program, kMaxProgramBytes)) + ".cpp");
  if (!std::filesystem::exists(kept)) std::filesystem::rename(program, kept);
  return kept;
}

}  // namespace tiksim
