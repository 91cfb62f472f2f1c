#include "device/kernel_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "chip/figures.hpp"
#include "device/kernel_threw.hpp"
#include "exec/kernel_exception.hpp"
#include "tiksim/tensor_file.hpp"

namespace tiksim {
namespace {

/// A kernel that is only being described asks for results, so it can tell no more.
struct EndOfDescription {};

constexpr Index kMaxLaunches = 100'000;

HostStepCost cost_of_pass(const Chip& chip, std::string_view name, const HostStep::Tensors& reads,
                          const HostStep::Tensors& writes) {
  HostStepCost cost{std::string(name)};
  for (const exec::GmTensor* tensor : reads) cost.read_bytes += tensor->elements().bytes;
  for (const exec::GmTensor* tensor : writes) cost.written_bytes += tensor->elements().bytes;
  const auto& memory = chip.figures->shared;
  cost.pass_us = (static_cast<double>(cost.read_bytes) / memory.hbm_read_rate +
                  static_cast<double>(cost.written_bytes) / memory.hbm_write_rate) /
                 chip.clock_mhz;
  return cost;
}

}  // namespace

KernelRun::KernelRun(std::string name, HostCode host_code, const RunOptions& options, Mode mode,
                     const isa::Vocabulary& words)
    : name_(std::move(name)),
      host_code_(std::move(host_code)),
      options_(options),
      mode_(mode),
      session_(options, mode == Mode::run && !options.timing_only, words),
      parameters_(options.params),
      tensors_(session_, options, report_.notes) {}

exec::GmTensor& KernelRun::gm_tensor(const Operand& operand) {
  if (!operand) throw std::invalid_argument("a host call was given an empty view, with no tensor");
  return session_.machine().gm_tensor(operand);
}

void KernelRun::end_description() { throw EndOfDescription{}; }

Operand KernelRun::declare(const TensorDescription& tensor, const GmOptions& options,
                           check::Place at) {
  const Operand declared = tensors_.declare(tensor, options, session_.here(at));
  if (Explainer* explainer = session_.explainer()) explainer->declared(declared);
  return declared;
}

void KernelRun::launch(LaunchRequest request, check::Place at) {
  const Index index = launches_++;
  if (index == kMaxLaunches) {
    session_.log().stop(
        Kind::timeout,
        fmt::format("the kernel has made {} launches, and may loop for ever", with_commas(index)),
        {{session_.here(at)}});
  }
  if (mode_ == Mode::describe) return;
  if (index == 0) require_known_names();
  session_.launch(std::move(request), at);
}

void KernelRun::host_step(std::string_view name, const std::vector<Operand>& reads,
                          const std::vector<Operand>& writes, bool steers,
                          const std::function<void()>& body, check::Place at) {
  const check::Where where = session_.here(at);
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

  report_.host_step_costs.push_back(cost_of_pass(chip(), name, sources, writable_));

  HostStep step(std::move(sources), writable_, body);
  const bool runs = computes_values() || steers;
  if (Explainer* explainer = session_.explainer()) explainer->host_step(name, where, step, runs);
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
  if (mode_ == Mode::describe && (skipped || launches_ > 0)) end_description();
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
  Reference& reference = references_.emplace_back(Reference{&tensor, tolerance});
  if (!computes_values() || !options_.verify) return;
  reference.expected = expected();
  const TensorInfo& info = tensor.info();
  if (std::ssize(*reference.expected) != element_count(info.shape)) {
    throw std::invalid_argument(
        fmt::format("the reference for {} gives {} values, but its shape is {}", info.name,
                    reference.expected->size(), to_string(info.shape)));
  }
}

void KernelRun::reference(const Operand& output, Tolerance tolerance,
                          const ExpectedParts& expected) {
  exec::GmTensor& tensor = gm_tensor(output);
  const std::string& name = tensor.info().name;
  if (expected.unit < 1) throw std::invalid_argument("the unit of a reference must be at least 1");
  Reference& reference = references_.emplace_back(Reference{&tensor, tolerance});
  if (!computes_values() || !options_.verify) return;
  const auto checked_part = [&](Index first, Index count) {
    std::vector<double> part = expected.part(first, count);
    if (std::ssize(part) == count) return part;
    throw std::invalid_argument(fmt::format(
        "the reference for {} gives {} values, where {} are asked for", name, part.size(), count));
  };
  reference.compared = compare(name, tensor.array(), {checked_part, expected.unit},
                               as_asked(name, tolerance), "host reference");
}

void KernelRun::allow_instructions(Index count) {
  constexpr Index kBeyondReach = Index{1} << 50;
  if (options_.fixes_max_instructions || options_.max_instructions != kUsualMaxInstructions) return;
  allowed_instructions_ += std::clamp<Index>(count, 0, kBeyondReach - allowed_instructions_);
  session_.machine().max_instructions = std::max(kUsualMaxInstructions, allowed_instructions_);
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
    session_.log().add(Kind::crash, fmt::format("the kernel's host code threw {}", what),
                       {{session_.last_call(), "its last call"}});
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
  for (const auto& [name, closeness] : options_.compare) look_up("output", name, tensors);
  if (const Explainer* explainer = session_.explainer())
    look_up("tensor", explainer->tensor_name(), tensors);
  return message;
}

/// A misspelt name should not cost a whole run. It may yet be declared after the first launch.
void KernelRun::require_known_names() {
  if (unknown_name(description()))
    KernelRun(name_, host_code_, options_, Mode::describe, session_.log().words()).describe();
}

KernelDescription KernelRun::describe() {
  const bool whole = run_body();
  KernelDescription kernel = description();
  if (const auto message = unknown_name(kernel); whole && message) throw RequestError(*message);
  return kernel;
}

Result KernelRun::run() {
  session_.start_recorders();
  const bool whole = run_body();
  report_.kernel = description();
  Result result;
  if (whole) {
    if (const auto message = unknown_name(report_.kernel)) throw RequestError(*message);
    tensors_.check_results();
    compare_results();
    for (exec::GmTensor* tensor : tensors_.results()) {
      if (computes_values()) result.outputs[tensor->info().name] = std::move(tensor->array());
    }
  }
  session_.finish(report_, whole);
  session_.finish_recorders(report_);
  result.report = std::move(report_);
  return result;
}

Tolerance KernelRun::as_asked(const std::string& output, Tolerance tolerance) const {
  const Closeness own =
      options_.compare.contains(output) ? options_.compare.at(output) : Closeness{};
  const auto rtol = own.rtol ? own.rtol : options_.rtol;
  const auto atol = own.atol ? own.atol : options_.atol;
  if (!rtol && !atol) return tolerance;
  return {atol.value_or(tolerance.absolute), rtol.value_or(tolerance.relative)};
}

void KernelRun::compare_results() {
  if (!computes_values()) {
    if (!options_.expect.empty())
      report_.notes.emplace_back("--timing-only compares no expected values");
    return;
  }
  for (const auto& [tensor, tolerance, expected, compared] : references_) {
    if (compared) report_.comparisons.push_back(*compared);
    if (!expected) continue;
    report_.comparisons.push_back(compare(tensor->info().name, tensor->array(), *expected,
                                          as_asked(tensor->info().name, tolerance),
                                          "host reference"));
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
    report_.comparisons.push_back(compare(
        info.name, tensor->array(),
        ExpectedParts{[&](Index first, Index count) { return expected.to_doubles(first, count); }},
        as_asked(info.name,
                 file_tolerance(info.dtype,
                                declared != references_.end() ? declared->tolerance : Tolerance{})),
        origin));
  }
  if (report_.comparisons.empty()) return;
  report_.verified = std::ranges::count(report_.comparisons, 0, &Comparison::mismatches) ==
                     std::ssize(report_.comparisons);
}

}  // namespace tiksim
