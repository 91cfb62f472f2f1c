#include "exec/datapath.hpp"

#include <fmt/format.h>

#include <cmath>

#include "values/elements.hpp"

namespace tiksim::exec {
namespace {

std::string number_text(double value) {
  const bool whole = std::abs(value) < 1e15 && value == std::floor(value);
  return whole ? with_commas(static_cast<Index>(value)) : fmt::format("{:.6g}", value);
}

std::string numeric_message(const values::NumericEvent& event, Op op, const std::string& call,
                            const Chip& chip) {
  const Operand& at = event.element;
  const std::string element =
      isa::element_text(*at.tensor, at.base, {at.address(), at.address() + at.element_bytes()});
  if (op == Op::vcmp || op == Op::vcmpv || op == Op::vcmpvs) {
    return fmt::format(
        "{} finds {} not unequal to another NaN, unlike C++. This rule of {} is inferred from a "
        "report. To find NaNs, compare for equality and invert the bits",
        call, element, chip.name);
  }
  if (std::isnan(event.exact)) {
    return fmt::format("{} has no valid result for {}, from finite inputs; {} gives {}", call,
                       element, chip.name, chip.saturates ? "0" : "NaN");
  }
  if (std::isinf(event.exact) && op != Op::vexp) {
    return fmt::format("{} {} zero at {}; {} {}. Add a small constant first, or mask those lanes",
                       call, op == Op::vln ? "takes the logarithm of" : "divides by", element,
                       chip.name, chip.saturates ? "saturates" : "gives an infinity");
  }
  const bool narrow = at.dtype == DType::f16;
  return fmt::format(
      "{} overflows at {}, from finite inputs: the exact value is {}, and {} holds at most {}; {} "
      "{}. Scale the inputs{}",
      call, element, number_text(event.exact), name_of(at.dtype), narrow ? "65,504" : "3.4e+38",
      chip.name, chip.saturates ? "saturates" : "gives inf", narrow ? ", or work in f32" : "");
}

/// An infinite operand hides every overflow, so one that the kernel gave as finite is reported.
void check_scalar(const isa::Elementwise& vector, const check::Where& where,
                  check::FindingLog& log) {
  const DType type = vector.src0.at.dtype;
  const bool computes = vector.op == Op::vadds || vector.op == Op::vmuls || vector.op == Op::vaxpy;
  if (!computes || !is_float(type) || std::abs(vector.scalar.real) <= values::largest(type) ||
      !values::round_to_float(vector.scalar.real, type, Round::none, false).overflowed) {
    return;
  }
  log.add(Kind::numeric,
          fmt::format("{}: the scalar {} overflows {}, the type of {}. Use a smaller one{}",
                      log.call_of(where), number_text(vector.scalar.real), name_of(type),
                      vector.src0.at.tensor->name, type == DType::f16 ? ", or work in f32" : ""),
          {{where}});
}

}  // namespace

void Datapath::run(const isa::Instruction& instruction, const Form& form,
                   const check::Where& where) {
  const isa::Footprint& footprint = form.footprint;
  const Tag sources = memory_.worst_source(footprint, form.touches);
  if (footprint.op == Op::scalar_read) {
    if (!is_undefined(sources)) return;
    const auto& [operand, use, span, role] = footprint.accesses[0];
    const std::string element =
        isa::element_text(*operand.tensor, operand.base, {span.start, span.end()});
    return machine_.origins.report(sources,
                                   fmt::format("the scalar read of {} is undefined", element),
                                   {where, "reads it"}, log_);
  }

  const bool computed = machine_.computes_values || (sources != kSkipped && may_steer(footprint));
  const Tag clean = computed ? kDefined : kSkipped;
  if (is_undefined(sources) || footprint.clobbers) {
    check::tag_results({instruction, footprint, where, sources, clean}, machine_.chip,
                       machine_.origins, memory_);
  } else {
    memory_.tag_results(footprint, form.touches, clean);
  }
  if (!computed) return;
  where_ = &where;
  watching_ = !reported_;
  if (const auto* vector = std::get_if<isa::Elementwise>(&instruction)) {
    check_scalar(*vector, where, log_);
  }
  values::execute(instruction, *this);
}

bool Datapath::may_steer(const isa::Footprint& footprint) {
  if (footprint.unknown || footprint.computes) return false;
  if (footprint.op == Op::scalar_write) return true;
  if (footprint.op != Op::data_move && footprint.op != Op::data_move_pad) return false;
  const auto& [src, use, span, role] = footprint.accesses[0];
  const Buffer to = footprint.path->to;
  return !is_float(src.dtype) && (to == Buffer::UB || to == Buffer::GM) &&
         !memory_.any_skipped(src, span);
}

void Datapath::note(const values::NumericEvent& event) {
  const Operand& at = event.element;
  if (!watching_ || is_undefined(memory_.worst(at, {at.address(), at.element_bytes()}))) return;
  log_.add(Kind::numeric, numeric_message(event, where_->op, log_.call_of(*where_), machine_.chip),
           {{*where_}});
  watching_ = false;
  // An event in a suppressed scope leaves the first one outside it to be reported.
  const check::KindSet bit = check::kind_bit(Kind::numeric);
  reported_ = (where_->muted & bit) == (machine_.muted & bit);
}

}  // namespace tiksim::exec
