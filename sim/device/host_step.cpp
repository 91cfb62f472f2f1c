#include "device/host_step.hpp"

#include <algorithm>
#include <cstring>

namespace tiksim {
namespace {

/// Each costs a run of the step, and only when its results are undefined.
constexpr std::size_t kMaxSuspects = 8;

/// The elements that differ, in bytes from the start.
std::vector<ByteRange> differences(const Array& a, const Array& b) {
  std::vector<ByteRange> ranges;
  if (a == b) return ranges;
  const Index size = size_of(a.dtype());
  for (Index at = 0; at < a.size() * size; at += size) {
    if (std::memcmp(&a.bytes()[at], &b.bytes()[at], size) == 0) continue;
    if (ranges.empty() || ranges.back().end != at) ranges.push_back({at, at});
    ranges.back().end += size;
  }
  return ranges;
}

}  // namespace

std::vector<Array> HostStep::trial(const std::vector<Bytes>& inverted) {
  std::vector<std::pair<exec::GmTensor*, Array>> kept;
  for (exec::GmTensor* tensor : writes_) kept.emplace_back(tensor, tensor->array());
  const auto invert = [&] {
    for (const auto& [tensor, range] : inverted) {
      const Index offset = range.bytes.begin - tensor->elements().start;
      for (std::byte& byte : tensor->array().bytes().subspan(offset, range.bytes.size()))
        byte = ~byte;
    }
  };
  invert();
  body_();
  std::vector<Array> results;
  for (exec::GmTensor* tensor : writes_) results.push_back(tensor->array());
  invert();
  for (auto& [tensor, before] : kept)
    std::ranges::copy(before.bytes(), tensor->array().bytes().begin());
  return results;
}

void HostStep::run() {
  std::vector<Bytes> undefined;
  for (exec::GmTensor* tensor : reads_) {
    std::vector<TaggedRange> found;
    tensor->find_undefined({tensor->elements().start, tensor->elements().end()}, found);
    for (const TaggedRange& range : found) undefined.push_back({tensor, range});
  }
  const std::vector<Array> poisoned = undefined.empty() ? std::vector<Array>{} : trial(undefined);
  const bool in_place = std::ranges::find_first_of(writes_, reads_) != writes_.end();
  body_();

  for (std::size_t i = 0; i < writes_.size(); ++i) {
    exec::GmTensor& result = *writes_[i];
    result.assign(result.elements(), kDefined);
    if (undefined.empty()) continue;
    const std::vector<ByteRange> tainted = differences(poisoned[i], result.array());
    if (tainted.empty()) continue;

    // Harmless padding may lie beside the bytes that matter.
    std::vector<Tag> suspects;
    for (const Bytes& bytes : undefined) {
      if (suspects.size() < kMaxSuspects && std::ranges::count(suspects, bytes.range.tag) == 0) {
        suspects.push_back(bytes.range.tag);
      }
    }
    const auto matters = [&](Tag tag) {
      std::vector<Bytes> some = undefined;
      std::erase_if(some, [&](const Bytes& bytes) { return bytes.range.tag != tag; });
      return in_place || trial(some)[i] != result.array();
    };
    const Tag culprit = *std::find_if(suspects.begin(), suspects.end() - 1, matters);
    for (const ByteRange bytes : tainted) {
      result.assign({result.elements().start + bytes.begin, bytes.size()}, culprit);
    }
  }
}

std::optional<Operand> HostStep::source_of(const Operand& result) {
  const auto written =
      std::ranges::find(writes_, result.tensor, [](auto* tensor) { return &tensor->info(); });
  const auto value = [&](const std::vector<Bytes>& inverted) {
    const std::vector<Array> results = trial(inverted);
    const auto bytes =
        results[written - writes_.begin()].bytes().subspan(result.offset, result.element_bytes());
    return std::vector(bytes.begin(), bytes.end());
  };
  const std::vector<std::byte> true_value = value({});

  for (exec::GmTensor* tensor : reads_) {
    if (tensor->info().read_only) continue;
    Operand source = tensor->operand();
    const Index size = source.element_bytes();
    const auto matters = [&](Index first, Index last) {
      return value({{tensor, {{source.base + first * size, source.base + last * size}}}}) !=
             true_value;
    };
    Index first = 0;
    Index last = tensor->elements().bytes / size;
    if (!matters(first, last)) continue;
    while (last - first > 1) {
      const Index middle = (first + last) / 2;
      (matters(first, middle) ? last : first) = middle;
    }
    source.offset = first * size;
    return source;
  }
  return std::nullopt;
}

}  // namespace tiksim
