#include "check/scalar_caches.hpp"

#include <fmt/format.h>

#include <bit>

#include "isa/describe.hpp"

namespace tiksim::check {
namespace {

using isa::kScalarLineBytes;

// From the vendor's manual, on cache coherence.
constexpr Index kCubeCacheBytes = 16 << 10;
constexpr Index kVectorCacheBytes = 32 << 10;

// The fields are the elements, the first call, the second call, and the call that cleans.
constexpr std::string_view kUnseenStore =
    "{2} reads {0} from GM, but {1} has written it only to its core's scalar cache. A barrier "
    "does not write that back. Call {3} on it after the store, or store from UB with a copy";
constexpr std::string_view kStaleLine =
    "{2} reads an old {0} from its core's scalar cache, which took the line before {1} wrote it. "
    "A barrier does not drop the line. Call {3} on it before the read";
constexpr std::string_view kLostWrite =
    "what {1} writes to {0} is lost: {2} stores to the same 64 B line in its core's scalar cache, "
    "which later writes the whole line back. Call {3} on it between the two, and after a scalar "
    "store; or keep scalar stores to lines of their own";

std::uint64_t bytes_in_line(Index line, ByteRange run) {
  const Index first = std::max(run.begin, line) - line;
  const Index count = std::min(run.end, line + kScalarLineBytes) - line - first;
  return ~std::uint64_t{0} >> (kScalarLineBytes - count) << first;
}

}  // namespace

void ScalarCaches::enrol(const Ordering& ordering, CoreKind kind) {
  const Index bytes = kind == CoreKind::cube ? kCubeCacheBytes : kVectorCacheBytes;
  caches_.push_back({&ordering, static_cast<std::size_t>(bytes / kScalarLineBytes), {}});
}

void ScalarCaches::touch(const isa::Footprint& footprint, bool cached, const Ordering& ordering,
                         FindingLog& log) {
  if (!cached && lines_.empty()) return;
  const Actor actor{ordering.member(), ordering.current()};
  for (const isa::Access& access : footprint.accesses) {
    const Operand& operand = access.operand;
    if (operand.buffer() != Buffer::GM || operand.tensor->read_only) continue;
    const Index first_line = round_down(access.span.start, kScalarLineBytes);
    const Copy* own = cached ? &load(operand, first_line, actor, log) : nullptr;
    if (lines_.lower_bound(first_line) == lines_.lower_bound(access.span.end())) continue;

    access.span.for_each_run([&](ByteRange run) {
      for (auto line = lines_.lower_bound(round_down(run.begin, kScalarLineBytes));
           line != lines_.end() && line->first < run.end; ++line) {
        for (const auto copy : line->second) {
          meet(*copy, bytes_in_line(line->first, run), access.use, &*copy == own, actor, log);
        }
      }
    });
  }
}

void ScalarCaches::meet(Copy& copy, Bytes bytes, isa::Use use, bool is_own, Actor actor,
                        FindingLog& log) {
  if (is_own && use == isa::Use::read) {
    report(copy, bytes & copy.stale, copy.outdater, actor, kStaleLine, log);
  } else if (is_own) {
    copy.dirty |= bytes;
    copy.stale &= ~bytes;
    copy.storer = actor;
  } else {
    if (use != isa::Use::write)
      report(copy, bytes & copy.dirty, copy.storer, actor, kUnseenStore, log);
    if (use == isa::Use::read) return;
    copy.stale |= bytes;
    copy.outdater = actor;
  }
}

ScalarCaches::Copy& ScalarCaches::load(const Operand& tensor, Index address, Actor actor,
                                       FindingLog& log) {
  Cache& cache = caches_[actor.member];
  auto& holders = lines_[address];
  for (const auto copy : holders) {
    if (copy->loader.member != actor.member) continue;
    cache.copies.splice(cache.copies.end(), cache.copies, copy);
    return *copy;
  }
  holders.push_back(cache.copies.insert(cache.copies.end(), {tensor, address, actor}));
  Copy& loaded = cache.copies.back();
  // What other cores have not written back is missing from the start.
  for (const auto other : holders) {
    if (other->dirty == 0) continue;
    loaded.stale |= other->dirty;
    loaded.outdater = other->storer;
  }
  if (cache.copies.size() > cache.capacity) drop(cache.copies.begin(), log);
  return loaded;
}

void ScalarCaches::clean(std::size_t member, const Operand& element, FindingLog& log) {
  Copies& copies = caches_[member].copies;
  if (!element) {
    while (!copies.empty()) drop(copies.begin(), log);
    return;
  }
  const auto line = lines_.find(round_down(element.address(), kScalarLineBytes));
  if (line == lines_.end()) return;
  for (const auto copy : line->second) {
    if (copy->loader.member == member) return drop(copy, log);
  }
}

void ScalarCaches::drop(Copies::iterator copy, FindingLog& log) {
  if (copy->dirty != 0) report(*copy, copy->stale, copy->outdater, copy->storer, kLostWrite, log);
  const auto line = lines_.find(copy->address);
  line->second.erase(std::ranges::find(line->second, copy));
  if (line->second.empty()) lines_.erase(line);
  caches_[copy->loader.member].copies.erase(copy);
}

void ScalarCaches::report(const Copy& copy, Bytes bytes, Actor first, Actor second,
                          std::string_view problem, FindingLog& log) const {
  if (bytes == 0) return;
  const Ordering::Record& earlier = (*caches_[first.member].ordering)[first.step];
  const Ordering::Record& later = (*caches_[second.member].ordering)[second.step];
  const TensorInfo& tensor = *copy.tensor.tensor;
  const ByteRange range{copy.address + std::countr_zero(bytes),
                        copy.address + kScalarLineBytes - std::countl_zero(bytes)};
  const std::string first_call = log.call_of(earlier.where);
  const std::string second_call = log.call_of(later.where);
  // TIK-like kernels leave ordering to their compiler, which may clean the cache too.
  log.add(
      Kind::race,
      log.words().format(problem, isa::element_text(tensor, copy.tensor.base, range), first_call,
                         second_call, log.words()("data_cache_clean")),
      {{earlier.where, first_call + " writes it"},
       {later.where, second_call + (problem == kLostWrite ? " stores to its line" : " reads it")}},
      earlier.manual() && later.manual() ? Severity::error : Severity::warning);
}

}  // namespace tiksim::check
