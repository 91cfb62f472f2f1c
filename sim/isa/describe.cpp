#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "isa/counter_mode.hpp"
#include "isa/describer.hpp"

namespace tiksim::isa {
namespace {

void define_parts(const Instruction& instruction, Describer& describer) {
  std::visit(
      [&](const auto& form) {
        for_each_part(form, [&](const auto& part, bool is_tail) {
          if (is_tail) describer.begin_tail();
          define(part, describer);
        });
      },
      instruction);
}

}  // namespace

void describe(const Instruction& instruction, const Chip& chip, Footprint& footprint,
              const Vocabulary& words) {
  Describer describer(chip, words, footprint, nullptr);
  define_parts(instruction, describer);
}

void trace_flows(const Instruction& instruction, const Chip& chip, const FlowQuery& query) {
  Footprint footprint;
  Describer describer(chip, kDslVocabulary, footprint, &query);
  define_parts(instruction, describer);

  for (const Access& access : footprint.accesses) {
    if (access.use != Use::add) continue;
    query.visit({Flow::Form::each, access.operand, access.span, access.operand, access.span});
  }
}

Operand destination_of(const Instruction& instruction) {
  return std::visit(
      [](const auto& form) -> Operand {
        if constexpr (requires { form.dst.at; }) {
          return form.dst.at;
        } else if constexpr (requires { form.dst; }) {
          return form.dst;
        } else if constexpr (requires { form.lists; }) {
          return form.lists->dst[0];
        } else {
          return {};
        }
      },
      instruction);
}

std::string element_text(const TensorInfo& tensor, Index base, ByteRange bytes) {
  const Index first = (bytes.begin - base) / size_of(tensor.dtype);
  const Index last = (bytes.end - 1 - base) / size_of(tensor.dtype);
  if (tensor.shape.size() == 1) {  // The bytes may lie outside a raw tensor, or in padding.
    return first == last ? fmt::format("{}[{}]", tensor.name, first)
                         : fmt::format("{}[{}..{}]", tensor.name, first, last);
  }
  const Shape from = unravel(first, tensor.shape);
  const Shape to = unravel(last, tensor.shape);
  if (first == last) return tensor.name + to_string(from);
  if (!from.empty() && std::equal(from.begin(), from.end() - 1, to.begin())) {
    return fmt::format("{}[{}..{}]", tensor.name, fmt::join(from, ", "), to.back());
  }
  return fmt::format("{}{}..{}", tensor.name, to_string(from), to_string(to));
}

}  // namespace tiksim::isa
