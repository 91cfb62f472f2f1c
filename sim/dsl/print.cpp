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

}  // namespace

void Core::print(const Operand& from, std::optional<Index> count, Source at) {
  if (!from || !run_.reaches(from)) {
    return run_.reject(Kind::out_of_bounds, "print: the view has no live tensor", at);
  }
  const TensorInfo& tensor = *from.tensor;
  const Index size = from.element_bytes();
  const Index left = (element_count(tensor.shape) * size_of(tensor.dtype) - from.offset) / size;
  const Index wanted = count.value_or(left);
  if (from.bad_index || from.offset < 0 || wanted < 1 || wanted > left) {
    return run_.reject(Kind::out_of_bounds,
                       fmt::format("print: {} elements from byte {} do not lie in {}, whose shape "
                                   "is {}",
                                   wanted, from.offset, tensor.name, to_string(tensor.shape)),
                       at);
  }
  exec::Tally& tally = run_.tally();
  const check::Where where = run_.here(at);
  if (tally.prints.size() >= exec::Tally::kMaxPrints) return tally.print({where, {}});

  std::string text =
      isa::element_text(tensor, from.base, {from.address(), from.address() + wanted * size}) + " =";
  for (Index i = 0; i < std::min(wanted, kMaxPrinted); ++i) {
    text += wanted > kPerLine && i % kPerLine == 0 ? "\n  " : " ";
    text += value_text(detail::advance(from, i), run_.memory());
  }
  if (wanted > kMaxPrinted)
    text += fmt::format("\n  and {} more", with_commas(wanted - kMaxPrinted));
  tally.print({where, std::move(text)});
}

}  // namespace tiksim
