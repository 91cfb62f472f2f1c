#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "tiksim/memory/span.hpp"

namespace tiksim {

/// A `Cell` for every byte of a buffer. One cell stands for a whole 16 KiB section, a stretch of
/// its 256 B pages, or a 32 B block, for as long as its bytes agree. So an access costs by what it
/// meets and not by its size, and small ones stay exact. Ranges must lie below what `cover` was
/// given.
template <class Cell>
class Shadow {
 public:
  static constexpr Index kSectionBytes = 16 * 1024;

  /// Makes room for the bytes below `end`. New ones hold `Cell{}`.
  void cover(Index end) {
    if (end > std::ssize(levels_[0]) * kSectionBytes)
      levels_[0].resize(ceil_div(end, kSectionBytes));
  }

  /// Calls `look(const Cell&, ByteRange)` over `range`, in address order.
  template <class Look>
  void visit(ByteRange range, const Look& look) const {
    if (range.size() > 0) visit_level<0>(0, 0, range, look);
  }

  /// Calls `change(Cell&, ByteRange)` on cells that lie wholly inside `range` and fill it.
  template <class Change>
  void update(ByteRange range, const Change& change) {
    if (range.size() > 0) update_level<0>(0, 0, range, change);
  }

  void assign(ByteRange range, const Cell& cell) {
    if (range.size() > 0) assign_level<0>(0, 0, range, cell);
  }

  /// `update`, for each run of a span. Where runs overlap, a cell may be changed only once.
  template <class Change>
  void update_each(const Span& span, const Change& change) {
    if (!is_paged(span)) return span.for_each_run([&](ByteRange run) { update(run, change); });
    for_each_section(span, [&](std::size_t first, Index base, std::uint64_t pages) {
      for_each_stretch(first, base, pages, [&](Node& node, ByteRange part) {
        if (node.children == kWhole) return change(node.cell, part);
        update_level<kPageLevel + 1>(node.children, part.begin, part, change);
      });
    });
  }

  /// Calls `look` over what a span holds, and then assigns `cell` to it.
  template <class Look>
  void replace(const Span& span, const Cell& cell, const Look& look) {
    if (!is_paged(span)) {
      return span.for_each_run([&](ByteRange run) {
        visit(run, look);
        assign(run, cell);
      });
    }
    for_each_section(span, [&](std::size_t first, Index base, std::uint64_t pages) {
      for_each_stretch(first, base, pages, [&](Node& node, ByteRange part) {
        if (node.children == kWhole) {
          look(node.cell, part);
        } else {
          visit_level<kPageLevel + 1>(node.children, part.begin, part, look);
          join<kPageLevel>(node);
        }
        node.cell = cell;
      });
      starts_of(first) &= ~(pages & pages << 1U);
    });
  }

  /// The cell that all of `range` holds, where a glance at each section shows it; otherwise null.
  const Cell* plainly_uniform(ByteRange range) const {
    const Cell* found = nullptr;
    for (Index at = range.begin; at < range.end;) {
      const Node* node = &levels_[0][at / kSectionBytes];
      const Index base = at & -kSectionBytes;
      const Index page = (at - base) / kPageBytes;
      at = base + kSectionBytes;
      if (node->children != kWhole) {
        const std::uint64_t starts = starts_of(node->children);
        const Index stop = base + std::countr_zero(above(starts, page)) * kPageBytes;
        node = &levels_[kPageLevel][node->children + start_at_or_below(starts, page)];
        if (stop < std::min(at, range.end) || node->children != kWhole) return nullptr;
      }
      if (found != nullptr && *found != node->cell) return nullptr;
      found = &node->cell;
    }
    return found;
  }

 private:
  static constexpr Index kPageBytes = 256;
  static constexpr std::array<Index, 4> kWidths{kSectionBytes, kPageBytes, 32, 1};
  static constexpr std::size_t kPageLevel = 1;
  static constexpr std::size_t kByteLevel = 3;
  static constexpr std::uint32_t kWhole = ~0U;

  template <std::size_t Level>
  static constexpr Index kFanOut = kWidths[Level] / kWidths[Level + 1];

  struct Node {
    Cell cell{};
    std::uint32_t children = kWhole;  ///< Where they start in the next level.
  };

  // Of a section's 64 pages, only those with a bit in its word of `starts_` have a valid node. That
  // stands for the pages up to the next bit too. A page with children is a stretch of its own.

  std::uint64_t& starts_of(std::size_t first) { return starts_[first / kFanOut<0>]; }
  std::uint64_t starts_of(std::size_t first) const { return starts_[first / kFanOut<0>]; }
  static std::uint64_t above(std::uint64_t starts, Index page) {
    return starts & ~std::uint64_t{1} << page;
  }
  static Index start_at_or_below(std::uint64_t starts, Index page) {
    return page - std::countl_zero(starts << (63 - page));
  }

  /// Makes a stretch start at each page that has a bit in `edges`.
  void cut_stretches(std::size_t first, std::uint64_t edges) {
    const std::uint64_t starts = starts_of(first);
    Node* pages = &levels_[kPageLevel][first];
    for (std::uint64_t cuts = edges & ~starts; cuts != 0; cuts &= cuts - 1) {
      const Index page = std::countr_zero(cuts);
      pages[page] = pages[start_at_or_below(starts, page)];
    }
    starts_of(first) = starts | edges;
  }

  /// The same at the edges of the pages in which `range` begins and ends.
  void cut_stretches(std::size_t first, Index base, ByteRange range) {
    const auto edges = [](std::uint64_t offset) -> std::uint64_t {
      if (offset == kSectionBytes) return 0;
      return std::uint64_t{offset % kPageBytes == 0 ? 1U : 3U} << offset / kPageBytes;
    };
    cut_stretches(first, edges(range.begin - base) | edges(range.end - base));
  }

  /// Many short runs of whole pages, such as strided fractals, are taken a section at a time.
  static bool is_paged(const Span& span) {
    return span.runs() > 1 && span.bytes < kSectionBytes &&
           ((span.start | span.bytes | span.stride | span.outer_stride) & (kPageBytes - 1)) == 0;
  }

  /// Calls `each(index of its first page, address, a bit for each page of the span)`.
  template <class Each>
  void for_each_section(const Span& span, const Each& each) {
    std::size_t section = 0;
    std::uint64_t pages = 0;
    const auto enter = [&](std::size_t next) {
      if (pages != 0) each(split<0>(levels_[0][section]), section * kSectionBytes, pages);
      section = next;
      pages = 0;
    };
    const std::uint64_t run_pages = (std::uint64_t{1} << span.bytes / kPageBytes) - 1;
    span.for_each_run([&](ByteRange run) {
      const auto begin = static_cast<std::size_t>(run.begin);
      const std::size_t page = begin % kSectionBytes / kPageBytes;
      if (begin / kSectionBytes != section) enter(begin / kSectionBytes);
      pages |= run_pages << page;
      if (static_cast<std::size_t>(run.end - 1) / kSectionBytes == section) return;
      enter(section + 1);
      pages = run_pages >> (kFanOut<0> - page);
    });
    enter(0);
  }

  /// Calls `each(Node&, ByteRange)` on stretches that fill just the given pages of a section.
  template <class Each>
  void for_each_stretch(std::size_t first, Index base, std::uint64_t pages, const Each& each) {
    cut_stretches(first, pages ^ pages << 1U);
    const std::uint64_t starts = starts_of(first);
    Node* nodes = &levels_[kPageLevel][first];
    for (std::uint64_t rest = starts & pages; rest != 0; rest &= rest - 1) {
      const Index page = std::countr_zero(rest);
      const Index end = std::countr_zero(above(starts, page));
      each(nodes[page], ByteRange{base + page * kPageBytes, base + end * kPageBytes});
    }
  }

  /// Joins the stretches in and next to `range` that hold `cell`.
  void join_stretches(std::size_t first, Index base, ByteRange range, const Cell& cell) {
    std::uint64_t& starts = starts_of(first);
    const Node* pages = &levels_[kPageLevel][first];
    const auto holds = [&](Index page) {
      return pages[page].children == kWhole && pages[page].cell == cell;
    };
    const Index last = std::min(ceil_div(range.end - base, kPageBytes), kFanOut<0> - 1);
    const Index before = std::max<Index>((range.begin - base) / kPageBytes - 1, 0);
    bool held = holds(start_at_or_below(starts, before));
    for (std::uint64_t rest = above(starts, before) & ~above(starts, last); rest != 0;
         rest &= rest - 1) {
      const bool also = holds(std::countr_zero(rest));
      if (held && also) starts &= ~(rest & -rest);
      held = also;
    }
  }

  /// Calls `each(index, address, its part of range)` for the nodes that `range` touches, among the
  /// siblings that start at index `first` and address `base`.
  template <std::size_t Level, class Each>
  void for_each_node(std::size_t first, Index base, ByteRange range, const Each& each) const {
    constexpr Index kWidth = kWidths[Level];
    std::size_t sibling = static_cast<std::size_t>(range.begin - base) / kWidth;
    if constexpr (Level == kPageLevel) {
      std::uint64_t later = above(starts_of(first), sibling);
      sibling = start_at_or_below(starts_of(first), sibling);
      for (Index at = range.begin; at < range.end; later &= later - 1) {
        const std::size_t next = std::countr_zero(later);
        const Index end = std::min<Index>(base + next * kWidth, range.end);
        each(first + sibling, base + sibling * kWidth, ByteRange{at, end});
        at = end;
        sibling = next;
      }
    } else {
      for (Index at = range.begin & -kWidth; at < range.end; at += kWidth, ++sibling) {
        each(first + sibling, at,
             ByteRange{std::max(at, range.begin), std::min(at + kWidth, range.end)});
      }
    }
  }

  template <std::size_t Level>
  static bool fills_its_node(ByteRange part) {
    return ((part.begin | part.end) & (kWidths[Level] - 1)) == 0;
  }

  template <std::size_t Level, class Look>
  void visit_level(std::size_t first, Index base, ByteRange range, const Look& look) const {
    const Node* nodes = levels_[Level].data();
    for_each_node<Level>(first, base, range, [&](std::size_t index, Index at, ByteRange part) {
      if constexpr (Level < kByteLevel) {
        if (nodes[index].children != kWhole) {
          return visit_level<Level + 1>(nodes[index].children, at, part, look);
        }
      }
      look(nodes[index].cell, part);
    });
  }

  template <std::size_t Level, class Change>
  void update_level(std::size_t first, Index base, ByteRange range, const Change& change) {
    if constexpr (Level == kPageLevel) cut_stretches(first, base, range);
    Node* nodes = levels_[Level].data();
    for_each_node<Level>(first, base, range, [&](std::size_t index, Index at, ByteRange part) {
      if constexpr (Level < kByteLevel) {
        if (nodes[index].children != kWhole || !fills_its_node<Level>(part)) {
          return update_level<Level + 1>(split<Level>(nodes[index]), at, part, change);
        }
      }
      change(nodes[index].cell, part);
    });
  }

  template <std::size_t Level>
  void assign_level(std::size_t first, Index base, ByteRange range, const Cell& cell) {
    if constexpr (Level == kPageLevel) cut_stretches(first, base, range);
    Node* nodes = levels_[Level].data();
    for_each_node<Level>(first, base, range, [&](std::size_t index, Index at, ByteRange part) {
      Node& node = nodes[index];
      if constexpr (Level < kByteLevel) {
        if (!fills_its_node<Level>(part)) {
          if (node.children == kWhole && node.cell == cell) return;
          assign_level<Level + 1>(split<Level>(node), at, part, cell);
          if (!children_all_hold<Level>(node, cell)) return;
        }
        if (node.children != kWhole) join<Level>(node);
      }
      node.cell = cell;
    });
    if constexpr (Level == kPageLevel) join_stretches(first, base, range, cell);
  }

  template <std::size_t Level>
  std::uint32_t split(Node& node) {
    if (node.children != kWhole) return node.children;
    std::vector<Node>& below = levels_[Level + 1];
    std::vector<std::uint32_t>& spare = spare_[Level];
    if (spare.empty()) {
      spare.push_back(static_cast<std::uint32_t>(below.size()));
      below.resize(below.size() + kFanOut<Level>);
      if constexpr (Level == 0) starts_.push_back(0);
    }
    node.children = spare.back();
    spare.pop_back();
    std::fill_n(&below[node.children], Level == 0 ? 1 : kFanOut<Level>, Node{node.cell});
    if constexpr (Level == 0) starts_of(node.children) = 1;
    return node.children;
  }

  template <std::size_t Level>
  void join(Node& node) {
    if constexpr (Level + 1 < kByteLevel) {
      for_each_node<Level + 1>(node.children, 0, {0, kWidths[Level]},
                               [&](std::size_t index, Index, ByteRange) {
                                 Node& child = levels_[Level + 1][index];
                                 if (child.children != kWhole) join<Level + 1>(child);
                               });
    }
    spare_[Level].push_back(node.children);
    node.children = kWhole;
  }

  template <std::size_t Level>
  bool children_all_hold(const Node& node, const Cell& cell) const {
    if (Level == 0 && starts_of(node.children) != 1) return false;
    const Node* first = &levels_[Level + 1][node.children];
    return std::all_of(first, first + (Level == 0 ? 1 : kFanOut<Level>), [&](const Node& child) {
      return child.children == kWhole && child.cell == cell;
    });
  }

  std::array<std::vector<Node>, kByteLevel + 1> levels_;
  std::array<std::vector<std::uint32_t>, kByteLevel> spare_;
  std::vector<std::uint64_t> starts_;
};

}  // namespace tiksim
