#include <fmt/core.h>

#include <cstring>

#include "exec/core_run.hpp"
#include "tiksim/dsl/core.hpp"

namespace tiksim {
namespace {

constexpr Index kMaxPrinted = 4096;
constexpr Index kPerLine = 16;

std::string value_text(const Operand& element, exec::CoreMemory& memory) {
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
std::string why_not(const exec::CoreRun& core, const Operand& from, std::optional<Index> count) {
  if (!from || !core.reaches(from)) return "the view has no live tensor";
  const Index left = elements_left(from);
  const Index wanted = count.value_or(left);
  if (!from.bad_index && from.offset >= 0 && wanted >= 1 && wanted <= left) return {};
  return fmt::format("{} elements from byte {} do not lie in {}, whose shape is {}", wanted,
                     from.offset, from.tensor->name, to_string(from.tensor->shape));
}

std::string elements_text(exec::CoreRun& core, const Operand& from, Index count) {
  const ByteRange bytes{from.address(), from.address() + count * from.element_bytes()};
  std::string text = isa::element_text(*from.tensor, from.base, bytes) + " =";
  for (Index i = 0; i < std::min(count, kMaxPrinted); ++i) {
    text += count > kPerLine && i % kPerLine == 0 ? "\n  " : " ";
    text += value_text(detail::advance(from, i), core.memory());
  }
  if (count > kMaxPrinted) text += fmt::format("\n  and {} more", with_commas(count - kMaxPrinted));
  return text;
}

}  // namespace

void Core::print(const Operand& from, std::optional<Index> count, Source at) {
  if (std::string problem = why_not(run_, from, count); !problem.empty()) {
    return run_.reject(Kind::out_of_bounds, "print: " + problem, at);
  }
  exec::Tally& tally = run_.tally();
  const check::Where where = run_.here(at);
  if (tally.prints.size() >= exec::Tally::kMaxPrints) return tally.print({where, {}});
  tally.print({where, elements_text(run_, from, count.value_or(elements_left(from)))});
}

/// For a debugger, through tools/show.gdb: prints at once what `Core::print` would report.
extern "C" void tiksim_show(exec::CoreRun& core, const Operand& from, Index first, Index count) {
  const Operand start = from ? detail::advance(from, first) : from;
  const std::string problem = why_not(core, start, count);
  fmt::print(stderr, "{}\n", problem.empty() ? elements_text(core, start, count) : problem);
}

}  // namespace tiksim
