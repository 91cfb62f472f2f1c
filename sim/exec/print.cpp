#include "exec/print.hpp"

#include <fmt/format.h>

#include <cstring>

namespace tiksim::exec {
namespace {

constexpr Index kMaxPrinted = 4096;
constexpr Index kPerLine = 16;

Operand advanced(Operand operand, Index elements) {
  operand.offset += elements * operand.element_bytes();
  return operand;
}

std::string value_text(const Operand& element, CoreMemory& memory) {
  const Tag tag = memory.worst(element, {element.address(), element.element_bytes()});
  if (tag != kDefined) return is_undefined(tag) ? "?" : "-";
  return with_type(element.dtype, [&]<class T>(T value) {
    std::memcpy(static_cast<void*>(&value), memory.data(element), sizeof value);
    if constexpr (std::is_integral_v<T>) return std::to_string(value);
    return fmt::format("{:.6g}", static_cast<double>(value));
  });
}

Index elements_left(const Operand& from) {
  const TensorInfo& tensor = *from.tensor;
  return (element_count(tensor.shape) * size_of(tensor.dtype) - from.offset) / from.element_bytes();
}

/// Why these elements cannot be printed; empty if they can.
std::string why_not(const CoreRun& core, const Operand& from, std::optional<Index> count) {
  if (!from || !core.reaches(from)) return "the view has no live tensor";
  const Index left = elements_left(from);
  const Index wanted = count.value_or(left);
  if (!from.bad_index && from.offset >= 0 && wanted >= 1 && wanted <= left) return {};
  return fmt::format("{} elements from byte {} do not lie in {}, whose shape is {}", wanted,
                     from.offset, from.tensor->name, to_string(from.tensor->shape));
}

std::string elements_text(CoreRun& core, const Operand& from, Index count) {
  const ByteRange bytes{from.address(), from.address() + count * from.element_bytes()};
  std::string text = isa::element_text(*from.tensor, from.base, bytes) + " =";
  for (Index i = 0; i < std::min(count, kMaxPrinted); ++i) {
    text += count > kPerLine && i % kPerLine == 0 ? "\n  " : " ";
    text += value_text(advanced(from, i), core.memory());
  }
  if (count > kMaxPrinted) text += fmt::format("\n  and {} more", with_commas(count - kMaxPrinted));
  return text;
}

}  // namespace

void print(CoreRun& core, const Operand& from, std::optional<Index> count, Place at,
           std::string_view title) {
  if (std::string problem = why_not(core, from, count); !problem.empty()) {
    return core.reject(Kind::out_of_bounds,
                       fmt::format("{}: {}", at.call != nullptr ? at.call : "print", problem), at);
  }
  Tally& tally = core.tally();
  const check::Where where = core.here(at);
  if (tally.prints.size() >= Tally::kMaxPrints) return tally.print({where, {}});
  tally.print(
      {where, std::string(title) + elements_text(core, from, count.value_or(elements_left(from)))});
}

/// For a debugger, through tools/show.gdb: prints at once what `Core::print` would report.
extern "C" void tiksim_show(CoreRun& core, const Operand& from, Index first, Index count) {
  const Operand start = advanced(from, first);
  const std::string problem = why_not(core, start, count);
  fmt::print(stderr, "{}\n", problem.empty() ? elements_text(core, start, count) : problem);
}

}  // namespace tiksim::exec
