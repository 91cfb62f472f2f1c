#include "check/undefined.hpp"

namespace tiksim::check {
namespace {

using isa::Flow;
using isa::Use;

/// One step of a span's outer level.
Span slice(const Span& span, Index outer) {
  return {span.start + outer * span.outer_stride, span.bytes, span.count, span.stride};
}

/// Collects the results that depend on undefined bytes, while the sources' tags still stand.
class Taint {
 public:
  struct Result {
    Operand dst;
    Span span;
    Tag tag;
  };

  Taint(TagStore& tags, bool computes) : tags_(tags), computes_(computes) {}

  void follow(const Flow& flow) {
    // A select whose bits were not computed may well drop these lanes, so it raises no alarm.
    if (flow.form == Flow::Form::either) return;
    if (!is_undefined(tags_.worst(flow.src, flow.from))) return;
    for (Index outer = 0; outer < flow.to.outer_count; ++outer) {
      const Span to = slice(flow.to, outer);
      const Span from = slice(flow.from, outer);
      if (flow.form == Flow::Form::each) {
        follow_elements(flow, to, from);
      } else if (const Tag tag = tags_.worst(flow.src, from); is_undefined(tag)) {
        if (flow.form == Flow::Form::all || wholly_undefined(flow.src, from)) {
          results_.push_back({flow.dst, to, tag});
        }
      }
    }
  }

  const std::vector<Result>& results() const { return results_; }

 private:
  void follow_elements(const Flow& flow, const Span& to, const Span& from) {
    const bool by_byte = !computes_ && to.bytes == from.bytes;
    const Index in = by_byte ? 1 : flow.src.element_bytes();
    const Index out = by_byte ? 1 : flow.dst.element_bytes();
    for (Index run = 0; run < to.count; ++run) {
      const Index source = from.start + run * from.stride;
      found_.clear();
      tags_.find_undefined(flow.src, {source, source + from.bytes}, found_);
      for (const auto& [bytes, tag] : found_) {
        const Index first = (bytes.begin - source) / in;
        const Index count = ceil_div(bytes.end - source, in) - first;
        results_.push_back(
            {flow.dst, {to.start + run * to.stride + first * out, count * out}, tag});
      }
    }
  }

  bool wholly_undefined(const Operand& src, const Span& from) {
    found_.clear();
    from.for_each_run([&](ByteRange run) { tags_.find_undefined(src, run, found_); });
    Index bytes = 0;
    for (const TaggedRange& part : found_) bytes += part.bytes.size();
    return bytes == from.total_bytes();
  }

  TagStore& tags_;
  bool computes_;
  std::vector<TaggedRange> found_;
  std::vector<Result> results_;
};

}  // namespace

void tag_results(const Tagging& tagging, const Chip& chip, Origins& origins, TagStore& tags) {
  const isa::Footprint& footprint = tagging.footprint;
  Taint taint(tags, footprint.computes);
  if (is_undefined(tagging.sources)) {
    isa::trace_flows(tagging.instruction, chip,
                     {.visit = [&](const Flow& flow) { taint.follow(flow); },
                      .peek = [&](const Operand& operand) { return tags.peek(operand); }});
  }

  for (const auto& [operand, use, span, role] : footprint.accesses) {
    if (use == Use::clobber) {
      tags.assign(operand, span,
                  origins.begin(Origin::Cause::clobbered, *operand.tensor, tagging.where));
    } else if (use != Use::read) {
      tags.assign(operand, span, tagging.clean);
    }
  }

  Tag source = kDefined;
  Tag passed = kDefined;
  for (const auto& [dst, span, tag] : taint.results()) {
    if (tag != source) {
      source = tag;
      passed = origins.pass(tag, tagging.where, footprint.computes, dst.buffer() == Buffer::GM);
    }
    tags.assign(dst, span, passed);
  }
}

}  // namespace tiksim::check
