#include "device/read_back.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa/describe.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kRangesShown = 6;

/// "y[96..99] (4 of its 100 elements)"
std::string ranges_text(const exec::GmTensor& tensor, const std::vector<ByteRange>& ranges) {
  const TensorInfo& info = tensor.info();
  std::vector<std::string> shown;
  Index bytes = 0;
  for (const ByteRange range : ranges) {
    bytes += range.size();
    if (shown.size() < kRangesShown) {
      shown.push_back(isa::element_text(info, tensor.elements().start, range));
    }
  }
  if (ranges.size() > shown.size()) {
    shown.push_back(
        fmt::format("and {} more ranges", with_commas(std::ssize(ranges) - std::ssize(shown))));
  }
  return fmt::format("{} ({} of its {} elements)", fmt::join(shown, ", "),
                     with_commas(ceil_div(bytes, size_of(info.dtype))),
                     with_commas(element_count(info.shape)));
}

}  // namespace

void report_undefined(const exec::GmTensor& tensor, ByteRange range, const check::Mention& at,
                      Severity unwritten, const exec::Machine& machine, check::FindingLog& log) {
  std::vector<TaggedRange> found;
  tensor.find_undefined(range, found);

  // Cores that run the same lines share a finding.
  struct Story {
    Tag tag;
    std::vector<ByteRange> ranges;
  };
  std::vector<Story> stories;
  std::map<Tag, std::size_t> story_of_tag;
  std::map<std::array<SiteId, 3>, std::size_t> story_of_lines;
  for (const auto& [bytes, tag] : found) {
    if (!story_of_tag.contains(tag)) {
      const check::Origin origin = machine.origins[tag];
      const std::array lines{origin.born.site, origin.computed.value_or(check::Where{}).site,
                             origin.stored.value_or(check::Where{}).site};
      const auto [story, is_new] = story_of_lines.try_emplace(lines, stories.size());
      if (is_new) stories.push_back({tag, {}});
      story_of_tag[tag] = story->second;
    }
    std::vector<ByteRange>& ranges = stories[story_of_tag[tag]].ranges;
    if (!ranges.empty() && ranges.back().end == bytes.begin) {
      ranges.back().end = bytes.end;
    } else {
      ranges.push_back(bytes);
    }
  }

  for (const auto& [tag, ranges] : stories) {
    const std::string elements = ranges_text(tensor, ranges);
    if (!machine.origins[tag].untouched()) {
      machine.origins.report(tag, elements + " is undefined", at, log,
                             machine.origins[tag].computed ? Severity::error : unwritten);
      continue;
    }
    log.add(
        Kind::unwritten_output,
        fmt::format(
            "{} is never written. Check the loop bounds and the tail: {} copies whole 32 B blocks",
            elements, log.words()("data_move")),
        {at}, unwritten);
  }
}

}  // namespace tiksim
