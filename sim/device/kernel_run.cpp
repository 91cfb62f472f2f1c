#include "device/kernel_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "advice/advisor.hpp"
#include "device/compare.hpp"
#include "device/kernel_threw.hpp"
#include "device/recorder.hpp"
#include "exec/kernel_exception.hpp"
#include "tiksim/tensor_file.hpp"
#include "timing/simulate.hpp"

namespace tiksim {
namespace {

/// A kernel that is only being described asks for results, so it can tell no more.
struct EndOfDescription {};

constexpr Index kMaxLaunches = 100'000;

}  // namespace

KernelRun::KernelRun(std::string name, HostCode host_code, const RunOptions& options, Mode mode)
    : name_(std::move(name)),
      host_code_(std::move(host_code)),
      options_(options),
      mode_(mode),
      machine_(options.chip),
      parameters_(options.params),
      tensors_(machine_, options, report_.notes) {
  machine_.computes_values = mode == Mode::run && !options.timing_only;
  machine_.threads = options.threads;
  machine_.max_instructions = options.max_instructions;
  for (const Kind kind : options.suppress) {
    if (check::stops_the_run(kind)) {
      throw RequestError(
          fmt::format("{} cannot be suppressed, since no run can go on after it", name_of(kind)));
    }
    machine_.muted |= check::kind_bit(kind);
    tally_.log.note_suppressed(kind);
  }
  if (!options.explain.empty()) {
    explainer_ = std::make_unique<Explainer>(machine_, options.explain);
    machine_.observers.push_back(explainer_.get());
  }
}

check::Where KernelRun::here(Source at) {
  last_call_ = {.site = machine_.sites.intern(check::kKernelFrame, at), .muted = machine_.muted};
  return last_call_;
}

exec::GmTensor& KernelRun::gm_tensor(const Operand& operand) {
  if (!operand) throw std::invalid_argument("a host call was given an empty view, with no tensor");
  return machine_.gm_tensor(operand);
}

Operand KernelRun::declare(const TensorDescription& tensor, const GmOptions& options, Source at) {
  const Operand declared = tensors_.declare(tensor, options, here(at));
  if (explainer_) explainer_->declared(declared);
  return declared;
}

void KernelRun::launch(Unit unit, Index blocks, std::function<void(exec::CoreRun&)> body,
                       Source at) {
  const Index index = report_.launches++;
  if (index == kMaxLaunches) {
    tally_.log.stop(
        Kind::timeout,
        fmt::format("the kernel has made {} launches, and may loop for ever", with_commas(index)),
        {{here(at)}});
  }
  if (mode_ == Mode::describe) return;
  if (index == 0) require_known_names();
  units_.insert(unit);
  launch_sites_.push_back(here(at).site);
  const auto on_progress = [&](Index blocks_done, Index instructions) {
    if (options_.on_progress) options_.on_progress({index, blocks_done, blocks, instructions});
  };
  launches_.push_back(exec::run_launch(
      machine_, {index, unit, blocks, std::move(body), here(at), on_progress}, tally_));
}

void KernelRun::host_step(std::string_view name, const std::vector<Operand>& reads,
                          const std::vector<Operand>& writes, bool steers,
                          const std::function<void()>& body, Source at) {
  const check::Where where = here(at);
  report_.kernel.host_steps.emplace_back(name);
  HostStep::Tensors sources;
  for (const Operand& view : reads) {
    if (view) sources.push_back(&gm_tensor(view));  // An optional input may be absent.
  }
  writable_.clear();
  for (const Operand& view : writes) {
    writable_.push_back(&gm_tensor(view));
    if (view.tensor->read_only) {
      throw std::invalid_argument(fmt::format(
          "host step '{}' writes {}, an input. Declare it with inout", name, view.tensor->name));
    }
  }

  HostStep step(std::move(sources), writable_, body);
  const bool runs = computes_values() || steers;
  if (explainer_) explainer_->host_step(name, where, step, runs);
  if (runs) {
    step.run();
  } else {
    for (exec::GmTensor* tensor : writable_) tensor->assign(tensor->elements(), kSkipped);
  }
  writable_.clear();
}

const Array& KernelRun::values(const Operand& operand) {
  exec::GmTensor& tensor = gm_tensor(operand);
  if (computes_values() || tensor.info().read_only) return tensor.array();
  const bool skipped = tensor.any_skipped(tensor.elements());
  if (mode_ == Mode::describe && (skipped || report_.launches > 0)) throw EndOfDescription{};
  if (skipped) {
    throw RequestError(
        fmt::format("{} reads {} on the host, but --timing-only did not compute it. Run with "
                    "values; or, in the "
                    "kernel, ask tik.computes_values() first",
                    name_, tensor.info().name));
  }
  return tensor.array();
}

Array& KernelRun::writable(const Operand& operand) {
  exec::GmTensor& tensor = gm_tensor(operand);
  if (std::ranges::count(writable_, &tensor) == 0) {
    throw std::invalid_argument(fmt::format(
        "writable: {} is not among the writes of a running host step", tensor.info().name));
  }
  return tensor.array();
}

void KernelRun::reference(const Operand& output, Tolerance tolerance,
                          const std::function<std::vector<double>()>& expected) {
  exec::GmTensor& tensor = gm_tensor(output);
  Reference& reference = references_.emplace_back(Reference{&tensor, tolerance, {}});
  if (!computes_values() || !options_.verify) return;
  reference.expected = expected();
  const TensorInfo& info = tensor.info();
  if (std::ssize(*reference.expected) != element_count(info.shape)) {
    throw std::invalid_argument(
        fmt::format("the reference for {} gives {} values, but its shape is {}", info.name,
                    reference.expected->size(), to_string(info.shape)));
  }
}

bool KernelRun::run_body() {
  try {
    host_code_(*this);
    return true;
  } catch (const EndOfDescription&) {
    return false;
  } catch (const check::Stop&) {
    return false;
  } catch (...) {
    const std::string what = exec::describe_kernel_exception();
    if (mode_ == Mode::describe) throw KernelThrew(fmt::format("{} threw {}", name_, what));
    tally_.log.add(Kind::crash, fmt::format("the kernel's host code threw {}", what),
                   {{last_call_, "its last call"}});
    return false;
  }
}

KernelDescription KernelRun::description() const {
  return {name_, report_.kernel.summary, parameters_.declared(), tensors_.declared(),
          report_.kernel.host_steps};
}

std::optional<std::string> KernelRun::unknown_name(const KernelDescription& kernel) const {
  std::vector<std::string> params;
  std::vector<std::string> inputs;
  std::vector<std::string> results;
  std::vector<std::string> tensors;
  params.reserve(kernel.params.size());
  for (const Parameter& parameter : kernel.params) params.push_back(parameter.name);
  for (const TensorDescription& tensor : kernel.tensors) {
    if (is_given(tensor.role)) inputs.push_back(tensor.name);
    if (is_result(tensor.role)) results.push_back(tensor.name);
    tensors.push_back(tensor.name);
  }

  std::optional<std::string> message;
  const auto look_up = [&](std::string_view what, const std::string& name, const auto& known) {
    if (message || std::ranges::count(known, name) > 0) return;
    message = fmt::format("{}: {}", kernel.name, unknown_name_message(what, name, known));
  };
  for (const auto& [name, value] : options_.params) look_up("parameter", name, params);
  for (const auto& [name, source] : options_.inputs) look_up("input", name, inputs);
  for (const auto& [name, source] : options_.expect) look_up("output", name, results);
  if (explainer_) look_up("tensor", explainer_->tensor_name(), tensors);
  return message;
}

/// A misspelt name should not cost a whole run. It may yet be declared after the first launch.
void KernelRun::require_known_names() {
  if (unknown_name(description()))
    KernelRun(name_, host_code_, options_, Mode::describe).describe();
}

KernelDescription KernelRun::describe() {
  const bool whole = run_body();
  KernelDescription kernel = description();
  if (const auto message = unknown_name(kernel); whole && message) throw RequestError(*message);
  return kernel;
}

Result KernelRun::run() {
  for (const auto& recorder : options_.recorders) {
    recorder->begin(machine_, options_);
    machine_.observers.push_back(recorder.get());
  }
  const bool whole = run_body();
  report_.kernel = description();
  Result result;
  if (whole) {
    if (const auto message = unknown_name(report_.kernel)) throw RequestError(*message);
    tensors_.check_results(tally_.log);
    compare_results();
    time_launches();
    for (exec::GmTensor* tensor : tensors_.results()) {
      if (computes_values()) result.outputs[tensor->info().name] = std::move(tensor->array());
    }
  }
  if (explainer_) report_.explanation = explainer_->explain();
  fill_report();
  for (const auto& recorder : options_.recorders) recorder->finish(report_);
  result.report = std::move(report_);
  return result;
}

void KernelRun::time_launches() {
  advice::Advisor advisor(machine_, launches_, launch_sites_, tally_.clues);
  for (const auto& recorder : options_.recorders) recorder->begin_timing(launches_);
  report_.timing =
      timing::simulate(machine_.chip, launches_, options_.l2, [&](const timing::StepTiming& step) {
        advisor.see(step);
        for (const auto& recorder : options_.recorders) recorder->timed(step);
      });
  report_.advice = advisor.finish(report_.timing->cycles);
}

void KernelRun::compare_results() {
  if (!computes_values()) {
    if (!options_.expect.empty())
      report_.notes.emplace_back("--timing-only compares no expected values");
    return;
  }
  for (const auto& [tensor, tolerance, expected] : references_) {
    if (!expected) continue;
    report_.comparisons.push_back(
        compare(tensor->info().name, tensor->array(), *expected, tolerance, "host reference"));
  }
  for (exec::GmTensor* tensor : tensors_.results()) {
    const TensorInfo& info = tensor->info();
    const auto given = options_.expect.find(info.name);
    if (given == options_.expect.end()) continue;
    const WantedTensor wanted{info.name, info.dtype, info.shape, true};
    const auto* file = std::get_if<std::filesystem::path>(&given->second);
    const std::string origin = file != nullptr ? file->string() : "the given array";
    const Array expected =
        file != nullptr ? load_tensor(*file, wanted, report_.notes)
                        : conform(std::get<Array>(given->second), wanted, origin, report_.notes);
    const auto declared = std::ranges::find(references_, tensor, &Reference::tensor);
    report_.comparisons.push_back(
        compare(info.name, tensor->array(), expected.to_doubles(),
                declared != references_.end() ? declared->tolerance : default_tolerance(info.dtype),
                origin));
  }
  if (report_.comparisons.empty()) return;
  report_.verified = std::ranges::count(report_.comparisons, 0, &Comparison::mismatches) ==
                     std::ssize(report_.comparisons);
}

void KernelRun::fill_report() {
  const Chip& chip = machine_.chip;
  report_.chip = chip.name;
  report_.calibrated = chip.calibrated;
  report_.timing_only = options_.timing_only;
  report_.l2 = options_.l2;
  report_.seed = options_.seed;

  const bool mixed = units_.contains(Unit::mixed);
  const Index cubes = mixed || units_.contains(Unit::cube) ? chip.cube_cores : 0;
  const Index vectors = mixed || units_.contains(Unit::vector) ? chip.vector_cores : 0;
  report_.cores_available = chip.split ? cubes + vectors : std::max(cubes, vectors);

  report_.findings = tally_.log.findings(machine_.sites);
  report_.suppressed = tally_.log.suppressed();
  report_.macs = tally_.macs;
  for (const Op op : kOps) {
    if (tally_.instructions[op] > 0) report_.instructions[op] = tally_.instructions[op];
  }
  for (const Buffer from : kBuffers) {
    report_.buffers[from] = {tally_.peak_bytes[from], chip.usable(from)};
    for (const Buffer to : kBuffers) {
      if (chip.has_path(from, to)) report_.bytes[{from, to}] = tally_.bytes[from][to];
    }
  }
  for (const auto& [where, text] : tally_.prints) {
    report_.printed.push_back({machine_.sites.locate(where), text});
  }
  if (tally_.prints_left_out > 0) {
    report_.notes.push_back(fmt::format("{} further prints are left out; print from one block",
                                        with_commas(tally_.prints_left_out)));
  }
}

}  // namespace tiksim
