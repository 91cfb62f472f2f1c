#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "tiksim/memory/span.hpp"

namespace tiksim {

/// A `Cell` for every byte of a buffer. One cell stands for a whole 256 B page or 32 B block for as
/// long as its bytes agree, so large aligned accesses cost little and small ones stay exact.
/// Ranges must lie below what `cover` was given.
template <class Cell>
class Shadow {
 public:
  /// Makes room for the bytes below `end`. New ones hold `Cell{}`.
  void cover(Index end) {
    if (end > std::ssize(levels_[0]) * kWidths[0]) levels_[0].resize(ceil_div(end, kWidths[0]));
  }

  /// Calls `look(const Cell&, ByteRange)` over `range`, in address order.
  template <class Look>
  void visit(ByteRange range, const Look& look) const {
    visit_level<0>(0, 0, range, look);
  }

  /// Calls `change(Cell&, ByteRange)` on cells that lie wholly inside `range` and fill it.
  template <class Change>
  void update(ByteRange range, const Change& change) {
    update_level<0>(0, 0, range, change);
  }

  void assign(ByteRange range, const Cell& cell) { assign_level<0>(0, 0, range, cell); }

 private:
  static constexpr std::array<Index, 3> kWidths{256, 32, 1};
  static constexpr std::size_t kByteLevel = 2;
  static constexpr std::uint32_t kWhole = ~0U;

  struct Node {
    Cell cell{};
    std::uint32_t children = kWhole;  ///< Where they start in the next level.
  };

  /// Calls `each(index, address, its part of range)` for the nodes that `range`
  /// touches, among the siblings that start at index `first` and address `base`.
  template <std::size_t Level, class Each>
  static void for_each_node(std::size_t first, Index base, ByteRange range, const Each& each) {
    constexpr Index kWidth = kWidths[Level];
    std::size_t index = first + static_cast<std::size_t>(range.begin - base) / kWidth;
    for (Index at = range.begin & -kWidth; at < range.end; at += kWidth, ++index) {
      each(index, at, ByteRange{std::max(at, range.begin), std::min(at + kWidth, range.end)});
    }
  }

  template <std::size_t Level, class Look>
  void visit_level(std::size_t first, Index base, ByteRange range, const Look& look) const {
    const Node* nodes = levels_[Level].data();
    for_each_node<Level>(first, base, range, [&](std::size_t index, Index at, ByteRange part) {
      if constexpr (Level < kByteLevel) {
        if (nodes[index].children != kWhole) [[unlikely]] {
          return visit_level<Level + 1>(nodes[index].children, at, part, look);
        }
      }
      look(nodes[index].cell, part);
    });
  }

  template <std::size_t Level, class Change>
  void update_level(std::size_t first, Index base, ByteRange range, const Change& change) {
    Node* nodes = levels_[Level].data();
    for_each_node<Level>(first, base, range, [&](std::size_t index, Index at, ByteRange part) {
      if constexpr (Level < kByteLevel) {
        if (nodes[index].children != kWhole || part.size() != kWidths[Level]) [[unlikely]] {
          return update_level<Level + 1>(split<Level>(nodes[index]), at, part, change);
        }
      }
      change(nodes[index].cell, part);
    });
  }

  template <std::size_t Level>
  void assign_level(std::size_t first, Index base, ByteRange range, const Cell& cell) {
    Node* nodes = levels_[Level].data();
    for_each_node<Level>(first, base, range, [&](std::size_t index, Index at, ByteRange part) {
      Node& node = nodes[index];
      if constexpr (Level < kByteLevel) {
        if (part.size() != kWidths[Level]) [[unlikely]] {
          if (node.children == kWhole && node.cell == cell) return;
          assign_level<Level + 1>(split<Level>(node), at, part, cell);
          if (!children_all_hold<Level>(node, cell)) return;
        }
        if (node.children != kWhole) [[unlikely]]
          join<Level>(node);
      }
      node.cell = cell;
    });
  }

  template <std::size_t Level>
  static constexpr Index kFanOut = kWidths[Level] / kWidths[Level + 1];

  template <std::size_t Level>
  std::uint32_t split(Node& node) {
    if (node.children != kWhole) return node.children;
    std::vector<Node>& below = levels_[Level + 1];
    std::vector<std::uint32_t>& spare = spare_[Level];
    if (spare.empty()) {
      spare.push_back(static_cast<std::uint32_t>(below.size()));
      below.resize(below.size() + kFanOut<Level>);
    }
    node.children = spare.back();
    spare.pop_back();
    std::fill_n(&below[node.children], kFanOut<Level>, Node{node.cell});
    return node.children;
  }

  template <std::size_t Level>
  void join(Node& node) {
    if constexpr (Level + 1 < kByteLevel) {
      for (Index i = 0; i < kFanOut<Level>; ++i) {
        Node& child = levels_[Level + 1][node.children + i];
        if (child.children != kWhole) join<Level + 1>(child);
      }
    }
    spare_[Level].push_back(node.children);
    node.children = kWhole;
  }

  template <std::size_t Level>
  bool children_all_hold(const Node& node, const Cell& cell) const {
    const Node* first = &levels_[Level + 1][node.children];
    return std::all_of(first, first + kFanOut<Level>, [&](const Node& child) {
      return child.children == kWhole && child.cell == cell;
    });
  }

  std::array<std::vector<Node>, kByteLevel + 1> levels_;
  std::array<std::vector<std::uint32_t>, kByteLevel> spare_;
};

}  // namespace tiksim
