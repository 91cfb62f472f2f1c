#include "tiksim/dsl/tik.hpp"

#include <fmt/format.h>

#include "device/kernel_run.hpp"
#include "exec/core_run.hpp"
#include "exec/launch.hpp"
#include "tiksim/dsl/core.hpp"
#include "tiksim/files.hpp"

namespace tiksim {

const Chip& Tik::chip() const { return run_.chip(); }

void Tik::summary(std::string_view text) { run_.report().kernel.summary = text; }

void Tik::refuse(const std::string& reason) const {
  throw RequestError(fmt::format("{}: {}", run_.name(), reason));
}

void Tik::require(Op op, DType dst, std::optional<DType> src) const {
  const DType from = src.value_or(dst);
  const bool has =
      op == Op::vconv ? !chip().roundings[from][dst].empty() : chip().has(op, dst, from);
  if (has) return;
  const std::string types = from == dst ? std::string(name_of(dst))
                                        : fmt::format("{} to {}", name_of(from), name_of(dst));
  refuse(fmt::format(
      "it needs {} for {}, which {} lacks. `tiksim list` shows the chips for each kernel",
      name_of(op), types, chip().name));
}

Index Tik::integer_param(std::string_view name, Index fallback, std::string_view help,
                         Range range) {
  return run_.parameters().integer(name, fallback, help, range);
}

bool Tik::param(std::string_view name, bool fallback, std::string_view help) {
  return run_.parameters().boolean(name, fallback, help);
}

double Tik::param(std::string_view name, double fallback, std::string_view help) {
  return run_.parameters().real(name, fallback, help);
}

std::string Tik::param(std::string_view name, const char* fallback, std::string_view help,
                       const std::vector<std::string>& choices) {
  return run_.parameters().choice(name, fallback, help, choices);
}

DType Tik::param(std::string_view name, DType fallback, std::string_view help,
                 const std::vector<DType>& choices) {
  std::vector<std::string> names;
  for (const DType type : choices.empty() ? chip().dtypes : choices)
    names.emplace_back(name_of(type));
  const auto short_name = [](const std::string& text) {
    const std::optional<DType> type = parse_dtype(text);
    return type ? std::string(name_of(*type)) : text;
  };
  return *parse_dtype(
      run_.parameters().choice(name, std::string(name_of(fallback)), help, names, short_name));
}

std::vector<Index> Tik::list_param(std::string_view name, const std::vector<Index>& fallback,
                                   std::string_view help, Range range) {
  return run_.parameters().list(name, fallback, help, range);
}

std::optional<Index> Tik::optional_param(std::string_view name, std::optional<Index> fallback,
                                         std::string_view help, Range range) {
  return run_.parameters().optional(name, fallback, help, range);
}

void Tik::tunable(std::string_view name, const std::vector<ParamValue>& candidates) {
  run_.parameters().tunable(name, candidates);
}

void Tik::remedies(std::vector<Remedy> all) { run_.session().advisor().limit_to(std::move(all)); }

std::optional<TensorForm> Tik::given(std::string_view input) const {
  const auto& inputs = run_.options().inputs;
  const auto source = inputs.find(std::string(input));
  if (source == inputs.end()) return std::nullopt;
  const auto* file = std::get_if<std::filesystem::path>(&source->second);
  if (file != nullptr && extension_of(*file) != ".npy") return std::nullopt;
  StoredArray stored = stored_in(source->second, DType::u8);
  return TensorForm{stored.dtype, std::move(stored.shape)};
}

Gm<> Tik::input(DType dtype, std::string_view name, const Shape& shape, const GmOptions& options,
                Source at) {
  return Gm<>(run_.declare({std::string(name), TensorRole::input, dtype, shape}, options, at));
}

Gm<> Tik::output(DType dtype, std::string_view name, const Shape& shape, const GmOptions& options,
                 Source at) {
  return Gm<>(run_.declare({std::string(name), TensorRole::output, dtype, shape}, options, at));
}

Gm<> Tik::inout(DType dtype, std::string_view name, const Shape& shape, const GmOptions& options,
                Source at) {
  return Gm<>(run_.declare({std::string(name), TensorRole::inout, dtype, shape}, options, at));
}

Gm<> Tik::workspace(DType dtype, std::string_view name, const Shape& shape,
                    const GmOptions& options, Source at) {
  return Gm<>(run_.declare({std::string(name), TensorRole::workspace, dtype, shape}, options, at));
}

Gm<> Tik::optional_input(DType dtype, std::string_view name, const Shape& shape, Source at) {
  return Gm<>(run_.declare({std::string(name), TensorRole::optional_input, dtype, shape}, {}, at));
}

void Tik::launch(Unit unit, Index blocks, const Body& body, Source at) {
  const auto on_core = [&](exec::CoreRun& run) {
    Core core(run);
    body(core);
  };
  run_.launch({run_.name(), unit, blocks, on_core}, at);
}

void Tik::launch_mixed(Index blocks, const Body& cube, const Body& vector, Source at) {
  launch(Unit::mixed, blocks, [&](Core& core) { (core.has_cube() ? cube : vector)(core); }, at);
}

PerBuffer<Index> Tik::buffer_use(Unit unit, const Body& body) const {
  exec::Machine machine(chip(), isa::kDslVocabulary);
  machine.computes_values = false;
  machine.max_instructions = run_.options().max_instructions;
  exec::Tally tally(machine.sites);
  const auto on_core = [&](exec::CoreRun& run) {
    Core core(run);
    body(core);
  };
  try {
    exec::run_launch(machine, {0, unit, 1, 2, on_core, {}, [](Index, Index) {}}, tally);
  } catch (const check::Stop&) {  // A tensor is too large even to try.
    tally.peak_bytes.slots.fill(std::numeric_limits<Index>::max());
  }
  return tally.peak_bytes;
}

void Tik::allow_instructions(Index count) const { run_.allow_instructions(count); }

void Tik::host_step(std::string_view name, const HostAccess& access,
                    const std::function<void()>& step, Source at) {
  run_.host_step(name, {access.reads.begin(), access.reads.end()},
                 {access.writes.begin(), access.writes.end()}, access.steers, step, at);
}

const Array& Tik::values(const Gm<>& tensor) { return run_.values(tensor); }

Array& Tik::writable(const Gm<>& tensor) { return run_.writable(tensor); }

const Array& Tik::initial_values(const Gm<>& tensor) {
  return run_.tensors().initial_values(tensor);
}

bool Tik::computes_values() const { return run_.computes_values(); }

void Tik::reference(const Gm<>& output, Tolerance tolerance,
                    const std::function<std::vector<double>()>& expected) {
  run_.reference(output, tolerance, expected);
}

void Tik::reference_in_parts(const Gm<>& output, Tolerance tolerance, Index unit,
                             const std::function<std::vector<double>(Index, Index)>& expected) {
  run_.reference(output, tolerance, ExpectedParts{expected, unit});
}

void Tik::figure(std::string_view name, const ParamValue& value) {
  run_.report().figures.emplace_back(name, value);
}

}  // namespace tiksim
