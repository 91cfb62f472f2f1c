#pragma once

#include <map>
#include <memory>
#include <span>

#include "tiksim/memory/buffer.hpp"
#include "tiksim/memory/hash_index.hpp"
#include "tiksim/memory/shadow.hpp"

namespace tiksim {

/// A `Cell` for every byte of the on-chip buffers, made for kernels that touch the same spans again
/// and again.
///
/// The spans seen so far cut the bytes into parts: two bytes are in one part if every span has both
/// or neither. So all bytes of a part have the same history, and one cell serves them. A part need
/// not be contiguous; the even lanes of a tensor may be one. A span is a short list of parts, which
/// is found once. After that, an access costs the same whatever its size and its strides.
template <class Cell>
class Partition {
 public:
  /// A span, with its parts. It lasts until `epoch` changes.
  class Region {
    friend Partition;

    Buffer buffer_ = Buffer::UB;
    Span span_;
    std::vector<std::uint32_t> parts_;
    std::size_t parts_known_ = 0;  // Parts that were cut off since then are not in the list yet.
  };

  /// `span` is coalesced.
  Region& region(Buffer buffer, const Span& span) {
    auto hash = static_cast<std::uint64_t>(buffer);
    for (const Index word :
         {span.outer_stride, span.outer_count, span.stride, span.count, span.bytes, span.start})
      hash = hash_with(hash, word);
    const auto [number, is_new] = index_.enter(hash, [&](std::uint32_t known) {
      return regions_[known]->span_ == span && regions_[known]->buffer_ == buffer;
    });
    if (is_new) cut_out(*regions_.emplace_back(std::make_unique<Region>()), buffer, span);
    return *regions_[number];
  }

  /// Their numbers in `cells`, in no particular order. The list holds until `version` changes.
  std::span<const std::uint32_t> parts_of(Region& region) {
    if (region.parts_known_ != cells_.size()) add_new_parts(region);
    return region.parts_;
  }

  /// Calls `each(Cell&, ByteRange)` along any span, run by run. A cell may come several times, and
  /// may stand for bytes outside the span too.
  template <class Each>
  void for_each_along(Buffer buffer, const Span& span, const Each& each) {
    if (span.empty()) return;
    owners_[buffer].cover(span.end());
    span.for_each_run([&](ByteRange run) {
      owners_[buffer].visit(
          run, [&](std::uint32_t part, ByteRange bytes) { each(cells_[part], bytes); });
    });
  }

  std::vector<Cell>& cells() { return cells_; }
  std::uint64_t epoch() const { return epoch_; }
  std::uint64_t version() const { return version_; }

  static std::size_t clutter_of(std::span<const std::uint32_t> parts) {
    return parts.size() > kFewParts ? parts.size() : 0;
  }
  /// Spans that a kernel no longer uses keep the parts small, and every wide access pays for that.
  /// So once this has cost several times what finding the regions did, they are all forgotten, and
  /// parts with equal cells become one.
  void tidy(std::size_t more_clutter) {
    clutter_ += more_clutter;
    if (clutter_ > kLeastClutter + kClutterPerEffort * effort_ || regions_.size() > kMostRegions)
      join_equal_parts();
  }

 private:
  static constexpr std::size_t kFewParts = 32;
  static constexpr std::size_t kLeastClutter = 1 << 20;
  static constexpr std::size_t kClutterPerEffort = 256;
  static constexpr std::size_t kMostRegions = 1 << 14;
  /// The part of all bytes that no span has touched. It is in no region.
  static constexpr std::uint32_t kRest = 0;

  struct Part {
    Index bytes = 0;
    std::uint32_t latest_cut = kRest;  ///< The parts that were cut off it form a list,
    std::uint32_t cut_before = kRest;  ///< from the latest to the earliest.
    std::uint32_t moves_to = kRest;    ///< The last two are only for `cut_out`.
    Index covered = 0;
  };

  /// Where the span has only some bytes of a part, those become a new part.
  [[gnu::noinline]] void cut_out(Region& region, Buffer buffer, const Span& span) {
    Shadow<std::uint32_t>& owners = owners_[buffer];
    owners.cover(ends_[buffer] = std::max(ends_[buffer], span.end()));
    for (const ByteRange run : span.distinct_runs()) {
      owners.visit(run, [&](std::uint32_t part, ByteRange bytes) {
        if (parts_[part].covered == 0) region.parts_.push_back(part);
        parts_[part].covered += bytes.size();
        ++effort_;
      });
    }

    const std::size_t before = parts_.size();
    for (std::uint32_t& part : region.parts_) {
      const Index covered = std::exchange(parts_[part].covered, 0);
      parts_[part].moves_to = part;
      if (part != kRest && covered == parts_[part].bytes) continue;
      const auto cut = static_cast<std::uint32_t>(parts_.size());
      parts_.push_back({.bytes = covered, .cut_before = parts_[part].latest_cut, .moves_to = cut});
      cells_.push_back(cells_[part]);
      parts_[part].bytes -= covered;
      part = parts_[part].latest_cut = parts_[part].moves_to = cut;
    }
    if (parts_.size() > before) {
      ++version_;
      owners.update_each(span,
                         [&](std::uint32_t& part, ByteRange) { part = parts_[part].moves_to; });
    }
    region.buffer_ = buffer;
    region.span_ = span;
    region.parts_known_ = parts_.size();
  }

  [[gnu::noinline]] void add_new_parts(Region& region) {
    std::vector<std::uint32_t>& list = region.parts_;
    for (std::size_t i = 0; i < list.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      for (std::uint32_t cut = parts_[list[i]].latest_cut; cut >= region.parts_known_;
           cut = parts_[cut].cut_before) {
        list.push_back(cut);
      }
    }
    region.parts_known_ = parts_.size();
  }

  [[gnu::noinline]] void join_equal_parts() {
    Partition joined;
    joined.epoch_ = epoch_ + 1;
    joined.version_ = version_ + 1;
    joined.ends_ = ends_;
    joined.cells_[kRest] = cells_[kRest];
    std::map<Cell, std::uint32_t> numbers{{cells_[kRest], kRest}};
    std::vector<std::uint32_t> number_of;
    number_of.reserve(cells_.size());
    for (const Cell& cell : cells_) {
      const auto [entry, is_new] = numbers.try_emplace(cell, numbers.size());
      if (is_new) joined.cells_.push_back(cell);
      number_of.push_back(entry->second);
    }
    joined.parts_.resize(joined.cells_.size());
    for (const Buffer buffer : kBuffers) {
      joined.owners_[buffer].cover(ends_[buffer]);
      owners_[buffer].visit({0, ends_[buffer]}, [&](std::uint32_t part, ByteRange bytes) {
        joined.owners_[buffer].assign(bytes, number_of[part]);
        joined.parts_[number_of[part]].bytes += bytes.size();
        ++joined.effort_;
      });
    }
    *this = std::move(joined);
  }

  std::vector<Cell> cells_{Cell{}};  // By part.
  std::vector<Part> parts_{Part{}};
  PerBuffer<Shadow<std::uint32_t>> owners_;  // The part of each byte.
  PerBuffer<Index> ends_;
  std::vector<std::unique_ptr<Region>> regions_;
  HashIndex index_;
  std::size_t effort_ = 0;
  std::size_t clutter_ = 0;
  std::uint64_t epoch_ = 1;
  std::uint64_t version_ = 1;
};

}  // namespace tiksim
