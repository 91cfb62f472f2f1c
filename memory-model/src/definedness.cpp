#include "tiksim/memory/definedness.hpp"

namespace tiksim {

const Tag* Definedness::uniform_around(const Span& span) const {
  const ByteRange hull{span.start, span.end()};
  const bool pays = span.stride >= 0 && span.outer_stride >= 0 &&
                    hull.size() <= span.runs() * (span.bytes + Shadow<Tag>::kSectionBytes);
  return pays ? tags_.plainly_uniform(hull) : nullptr;
}

void Definedness::assign(const Span& span, Tag tag) {
  if (span.empty()) return;
  if (const Tag* present = uniform_around(span); present != nullptr && *present == tag) return;
  span.for_each_run([&](ByteRange run) { tags_.assign(run, tag); });
}

Tag Definedness::worst(const Span& span) const {
  Tag worst = kDefined;
  if (span.empty()) return worst;
  if (const Tag* present = uniform_around(span)) return *present;
  span.for_each_run([&](ByteRange run) {
    tags_.visit(run, [&](Tag tag, ByteRange) {
      if (tag > worst && !is_undefined(worst)) worst = tag;
    });
  });
  return worst;
}

bool Definedness::any_skipped(const Span& span) const {
  bool skipped = false;
  span.for_each_run([&](ByteRange run) {
    tags_.visit(run, [&](Tag tag, ByteRange) { skipped = skipped || tag == kSkipped; });
  });
  return skipped;
}

void Definedness::find_undefined(ByteRange range, std::vector<TaggedRange>& found) const {
  const std::size_t before = found.size();
  tags_.visit(range, [&](Tag tag, ByteRange part) {
    if (!is_undefined(tag)) return;
    if (found.size() > before && found.back().tag == tag && found.back().bytes.end == part.begin) {
      found.back().bytes.end = part.end;
    } else {
      found.push_back({part, tag});
    }
  });
}

}  // namespace tiksim
