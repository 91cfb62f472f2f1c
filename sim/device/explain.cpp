#include "device/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "device/parameters.hpp"
#include "isa/describe.hpp"
#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

using isa::Flow;

constexpr std::size_t kMaxSteps = 60;
constexpr std::size_t kMaxEvents = 5'000'000;

Operand element_at(Operand operand, Index address) {
  operand.offset = address - operand.base;
  return operand;
}

bool same_tensor(const Operand& a, const Operand& b) {
  if (a && b && a.tensor->raw && b.tensor->raw) {  // They may be two names for the same bytes.
    return a.buffer() == b.buffer() && a.allocation == b.allocation;
  }
  return a.tensor == b.tensor && a.allocation == b.allocation;
}

std::string text_of(const Operand& operand, ByteRange bytes) {
  return isa::element_text(*operand.tensor, operand.base, bytes);
}

}  // namespace

Explainer::Explainer(const exec::Machine& machine, const std::string& request) : machine_(machine) {
  const std::size_t open = request.find('[');
  if (open == 0 || open == std::string::npos || !request.ends_with(']')) {
    throw RequestError(
        fmt::format("--explain is '{}', but must name one element, such as 'y[57,3]'", request));
  }
  name_ = request.substr(0, open);
  const std::map<std::string, ParamValue> given{{"--explain", request.substr(open)}};
  index_ = Parameters(given).list("--explain", {}, {}, {.min = 0});
}

void Explainer::declared(const Operand& tensor) {
  if (!tensor || tensor.tensor->name != name_) return;
  const Shape& shape = tensor.tensor->shape;
  const Shape extents = index_.size() == 1 ? Shape{element_count(shape)} : shape;
  if (!std::ranges::equal(index_, extents, std::less{})) {
    throw RequestError(
        fmt::format("--explain: {}{} lies outside the shape {}. Give an index for each extent, or "
                    "one flat index",
                    name_, to_string(index_), to_string(shape)));
  }
  Index flat = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    flat = flat * extents[axis] + index_[axis];
  target_ = element_at(tensor, tensor.base + flat * tensor.element_bytes());
}

void Explainer::executing(const exec::Execution& execution) {
  if (execution.footprint.accesses.empty()) return;
  if (events_.size() == kMaxEvents) {
    throw RequestError(fmt::format("--explain keeps at most {} instructions. Use a smaller shape",
                                   with_commas(kMaxEvents)));
  }
  Issued issued{execution.instruction, {}};
  if (const auto* select = std::get_if<isa::Select>(&execution.instruction)) {
    const Index bytes = select->sel.tensor->bytes - select->sel.offset;
    const std::byte* bits = execution.memory.peek(select->sel);
    if (bits != nullptr)
      issued.selector.assign(bits, bits + std::min(bytes, 16 * select->loop.repeat));
  }
  events_.push_back({execution.where, std::move(issued)});
}

void Explainer::host_step(std::string_view name, const check::Where& where, HostStep& step,
                          bool runs) {
  Hosted hosted{std::string(name), step.reads(), step.writes(), {}};
  const auto is_target = [&](const exec::GmTensor* tensor) {
    return &tensor->info() == target_.tensor;
  };
  if (runs && std::ranges::any_of(step.writes(), is_target))
    hosted.source = step.source_of(target_);
  events_.push_back({where, std::move(hosted)});
}

std::vector<ExplainStep> Explainer::explain() {
  if (target_) walk(target_, events_.size(), 0);
  return std::move(steps_);
}

std::optional<std::size_t> Explainer::last_writer(const Operand& element,
                                                  std::size_t before) const {
  isa::Footprint footprint;
  for (std::size_t event = before; event-- > 0;) {
    if (const auto* hosted = std::get_if<Hosted>(&events_[event].what)) {
      const auto is_it = [&](const exec::GmTensor* tensor) {
        return &tensor->info() == element.tensor;
      };
      if (std::ranges::any_of(hosted->writes, is_it)) return event;
      continue;
    }
    const isa::Instruction& instruction = std::get<Issued>(events_[event].what).instruction;
    if (!same_tensor(isa::destination_of(instruction), element) &&
        !std::holds_alternative<isa::Scatter>(instruction)) {
      continue;
    }
    isa::describe(instruction, machine_.chip, footprint);
    for (const auto& [operand, use, span, role] : footprint.accesses) {
      if (use != isa::Use::read && same_tensor(operand, element) &&
          span.contains(element.address())) {
        return event;
      }
    }
  }
  return std::nullopt;
}

Explainer::Derivation Explainer::derive(const Issued& issued, const Operand& element) const {
  Derivation derivation;
  const Index address = element.address();
  const auto take = [&](const Operand& src, const Span& from) {
    const Span span = from.coalesced();
    const bool itself = same_tensor(src, element) && span.start == address && span.runs() == 1;
    for (Input& input : derivation.inputs) {
      if (itself || !same_tensor(input.operand, src) || input.operand.address() != src.address())
        continue;
      input.extent = {std::min(input.extent.begin, span.start),
                      std::max(input.extent.end, span.end())};
      input.bytes += span.total_bytes();
      return;
    }
    derivation.inputs.push_back({src, {span.start, span.end()}, span.total_bytes()});
  };

  const auto visit = [&](const Flow& flow) {
    if (!same_tensor(flow.dst, element)) return;
    for (Index outer = 0; outer < flow.to.outer_count; ++outer) {
      const Index to = flow.to.start + outer * flow.to.outer_stride;
      const Index from = flow.from.start + outer * flow.from.outer_stride;
      for (Index run = 0; run < flow.to.count; ++run) {
        const Index within = address - to - run * flow.to.stride;
        if (within < 0 || within >= flow.to.bytes) continue;
        if (flow.to.outer_count > 1) derivation.repeat = outer;
        if (flow.form == Flow::Form::all || flow.form == Flow::Form::packed) {
          take(flow.src, {from, flow.from.bytes, flow.from.count, flow.from.stride});
        } else {
          const Index size = flow.src.element_bytes();
          take(flow.src,
               {from + run * flow.from.stride + within / flow.dst.element_bytes() * size, size});
        }
      }
    }
  };
  const auto peek = [&](const Operand&) {
    return issued.selector.empty() ? nullptr : issued.selector.data();
  };
  isa::trace_flows(issued.instruction, machine_.chip, {visit, peek});
  return derivation;
}

void Explainer::add_step(int depth, const Operand& element, std::string description,
                         const check::Where* where) {
  steps_.push_back({depth, text_of(element, {element.address(), element.address() + 1}),
                    std::move(description)});
  if (where != nullptr) steps_.back().location = machine_.sites.locate(*where);
}

void Explainer::walk(const Operand& element, std::size_t before, int depth) {
  if (steps_.size() >= kMaxSteps) return;
  const auto is_itself = [&](const Input& input) {
    return same_tensor(input.operand, element) && input.extent.begin == element.address();
  };

  // Each line is shown once. But where one line builds a value up, its first execution matters too.
  for (Index passed = 0;; ++passed) {
    const std::optional<std::size_t> writer = last_writer(element, before);
    const std::string built_on =
        passed == 0 ? "" : fmt::format("; built on by {} not shown", counted(passed, "more step"));
    if (!writer) {
      if (!shown_leaves_.insert(element.tensor).second) return;
      return add_step(depth, element,
                      element.tensor->read_only
                          ? "an input"
                          : "not written before: as it was declared" + built_on,
                      nullptr);
    }
    const Event& event = events_[*writer];
    const bool is_new = shown_lines_.insert(event.where.site).second;
    if (const auto* hosted = std::get_if<Hosted>(&event.what)) {
      if (is_new || shown_leaves_.insert(element.tensor).second)
        walk_host(*hosted, element, *writer, depth);
      return;
    }

    const auto [inputs, repeat] = derive(std::get<Issued>(event.what), element);
    if (!is_new && std::ranges::any_of(inputs, is_itself)) {
      before = *writer;
      continue;
    }
    const bool starts_the_chain =
        before < events_.size() && events_[before].where.site == event.where.site;
    if (!is_new && !starts_the_chain) return;

    std::string description = machine_.sites.call_of(event.where);
    if (repeat && isa::is_vector(event.where.op))
      description += fmt::format(", repeat {}", *repeat);
    std::vector<std::string> reads;
    for (const auto& [operand, extent, bytes] : inputs) {
      const std::string text = text_of(operand, extent);
      reads.push_back(bytes >= extent.size() ? text
                                             : fmt::format("{} elements of {}",
                                                           bytes / operand.element_bytes(), text));
    }
    description +=
        reads.empty() ? ", from no tensor" : fmt::format(", read {}", fmt::join(reads, " and "));
    description +=
        is_new ? built_on : fmt::format("; the first of {} that build this value up", passed + 2);
    add_step(depth, element, std::move(description), &event.where);

    for (const auto& [operand, extent, bytes] : inputs) {
      walk(element_at(operand, extent.begin), *writer, depth + 1);
      const Index last = extent.end - operand.element_bytes();
      if (last > extent.begin) walk(element_at(operand, last), *writer, depth + 1);
    }
    return;
  }
}

void Explainer::walk_host(const Hosted& hosted, const Operand& element, std::size_t event,
                          int depth) {
  shown_leaves_.insert(element.tensor);
  const check::Where& where = events_[event].where;
  if (const std::optional<Operand>& source = hosted.source; source && depth == 0) {
    add_step(depth, element,
             fmt::format("host step '{}', read {}", hosted.name,
                         text_of(*source, {source->address(), source->address() + 1})),
             &where);
    return walk(*source, event, depth + 1);
  }
  std::vector<std::string_view> names;
  for (const exec::GmTensor* tensor : hosted.reads) names.push_back(tensor->info().name);
  add_step(depth, element,
           fmt::format("host step '{}', from {}", hosted.name, fmt::join(names, ", ")), &where);
}

}  // namespace tiksim
