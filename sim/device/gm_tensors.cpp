#include "device/gm_tensors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/read_back.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/tensor_file.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kMaxRank = 16;

}  // namespace

std::string_view name_of(TensorRole role) {
  constexpr EnumArray<TensorRole, std::string_view, 5> kNames{
      {"input", "optional_input", "output", "inout", "workspace"}};
  return kNames[role];
}

StoredArray stored_in(const TensorSource& source, DType raw_type) {
  if (const auto* array = std::get_if<Array>(&source)) return {array->dtype(), array->shape()};
  const auto& file = std::get<std::filesystem::path>(source);
  std::ifstream in = open_file(file);
  if (extension_of(file) != ".npy")
    return {raw_type, {static_cast<Index>(std::filesystem::file_size(file)) / size_of(raw_type)}};
  try {
    return read_npy_header(in);
  } catch (const std::exception& error) {
    throw RequestError(fmt::format("'{}': {}", file.string(), error.what()));
  }
}

Shape GmTensors::shape_within(const TensorDescription& tensor) {
  const auto& sources = is_given(tensor.role) ? options_.inputs : options_.expect;
  const auto source = sources.find(tensor.name);
  if (source == sources.end()) return tensor.shape;
  Shape shape = stored_in(source->second, tensor.dtype).shape;
  const Index spare = element_count(tensor.shape) - element_count(shape);
  if (spare < 0) return tensor.shape;  // Reading the file will say that it does not fit.
  if (spare > 0 || (shape != tensor.shape && shape.size() > 1 && tensor.shape.size() > 1)) {
    notes_.push_back(fmt::format("'{}' is declared as {}, and takes the shape of its file, {}",
                                 tensor.name, to_string(tensor.shape), to_string(shape)));
  }
  return shape;
}

void GmTensors::require_room(const TensorDescription& tensor) const {
  const std::string text =
      fmt::format("tensor {} ({} {})", tensor.name, to_string(tensor.shape), name_of(tensor.dtype));
  if (tensor.shape.size() > kMaxRank ||
      std::ranges::any_of(tensor.shape, [](Index n) { return n < 0; })) {
    throw RequestError(
        fmt::format("{} must have at most {} extents, and none negative", text, kMaxRank));
  }
  session_.require_room(tensor.name, tensor.dtype, tensor.shape);
  if (tensor.role != TensorRole::workspace && named_.contains(tensor.name)) {
    throw std::invalid_argument(fmt::format("two GM tensors are named '{}'", tensor.name));
  }
}

exec::GmTensor::Maker GmTensors::first_contents(const TensorDescription& tensor,
                                                const GmOptions& options) {
  if (const auto given = options_.inputs.find(tensor.name); given != options_.inputs.end()) {
    const WantedTensor wanted{tensor.name, tensor.dtype, tensor.shape};
    const auto* file = std::get_if<std::filesystem::path>(&given->second);
    auto array =
        std::make_shared<Array>(file != nullptr ? load_tensor(*file, wanted, notes_)
                                                : conform(std::get<Array>(given->second), wanted,
                                                          "the given array", notes_));
    return [array] { return std::move(*array); };
  }
  return [tensor, generate = options.generate,
          seed = stable_hash(tensor.name, Random(options_.seed).bits())] {
    Array array(tensor.dtype, tensor.shape);
    Random random(seed);
    generate ? generate(array, random) : random.fill(array);
    return array;
  };
}

Operand GmTensors::declare(TensorDescription tensor, const GmOptions& options,
                           const check::Where& where) {
  if (options.shape_is_limit) tensor.shape = shape_within(tensor);
  require_room(tensor);
  declared_.push_back(tensor);
  if (tensor.role != TensorRole::workspace) named_.insert(tensor.name);
  if (tensor.role == TensorRole::optional_input && !options_.inputs.contains(tensor.name))
    return {};

  const bool given = is_given(tensor.role);
  exec::GmTensor& made = session_.allocate(
      {.name = tensor.name,
       .dtype = tensor.dtype,
       .shape = tensor.shape,
       .bytes = round_up(element_count(tensor.shape) * size_of(tensor.dtype), kBlockBytes),
       .read_only = given && !is_result(tensor.role),
       .l2_bypass = options.l2_bypass},
      where);
  if (given || options.zeroed) {
    made.initialise(kDefined, options.zeroed ? kDefined : made.padding(),
                    given ? first_contents(tensor, options) : exec::GmTensor::Maker{});
  }
  if (is_result(tensor.role)) results_.push_back(&made);

  // A kernel's generator runs at once, unless --timing-only may never need its floats.
  if (options.generate && given && (machine_.computes_values || !is_float(tensor.dtype)))
    made.array();
  if (tensor.role == TensorRole::inout && machine_.computes_values) {
    initial_.emplace(&made.info(), made.array());
  }
  return made.operand();
}

void GmTensors::describe(exec::GmTensor& tensor, TensorRole role) {
  const TensorInfo& info = tensor.info();
  const auto known = std::ranges::find(declared_, info.name, &TensorDescription::name);
  (known != declared_.end() ? *known : declared_.emplace_back()) = {info.name, role, info.dtype,
                                                                    info.shape};
  if (!is_result(role)) std::erase(results_, &tensor);
}

const Array& GmTensors::initial_values(const Operand& tensor) {
  if (tensor.tensor->read_only) return machine_.gm_tensor(tensor).array();
  const auto kept = initial_.find(tensor.tensor);
  if (kept == initial_.end()) {
    throw std::invalid_argument(fmt::format(
        "initial_values: {} is no input, or its values are not computed", tensor.tensor->name));
  }
  return kept->second;
}

void GmTensors::check_results() const {
  for (const exec::GmTensor* tensor : results_) {
    const TensorInfo& info = tensor->info();
    report_undefined(*tensor, {tensor->elements().start, tensor->elements().end()},
                     {{.site = info.site, .muted = machine_.muted}, "declares " + info.name},
                     Severity::error, machine_, session_.log());
  }
}

}  // namespace tiksim
