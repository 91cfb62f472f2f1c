// A shadow against a plain array of cells, under accesses of every size and alignment.
#include <gtest/gtest.h>

#include <random>

#include "tiksim/memory/shadow.hpp"

namespace tiksim {
namespace {

constexpr Index kBytes = 3 * Shadow<char>::kSectionBytes;

std::string cells_of(const Shadow<char>& shadow, ByteRange range) {
  std::string cells;
  shadow.visit(range, [&](char cell, ByteRange part) {
    EXPECT_EQ(part.begin, range.begin + std::ssize(cells));
    cells.append(part.size(), cell);
  });
  return cells;
}

TEST(ShadowStretches, AgreeWithAPlainArray) {
  std::mt19937 random(1);
  const auto random_range = [&] {
    const Index unit = std::array{1, 32, 256, 256, 4096, 16384}[random() % 6];
    const Index begin = random() % (kBytes / unit) * unit;
    const Index units = random() % (random() % 4 == 0 ? 300 : 4);
    return ByteRange{begin, std::min(begin + units * unit, kBytes)};
  };
  Shadow<char> shadow;
  shadow.cover(kBytes);
  std::string plain(kBytes, 0);
  int uniform = 0;
  for (int step = 0; step < 3000; ++step) {
    const ByteRange range = random_range();
    if (random() % 3 > 0) {
      const auto cell = static_cast<char>(random() % 3);
      shadow.assign(range, cell);
      plain.replace(range.begin, range.size(), range.size(), cell);
    } else {
      Index covered = 0;
      shadow.update(range, [&](char& cell, ByteRange part) {
        cell = static_cast<char>((plain[part.begin] + 1) % 3);
        plain.replace(part.begin, part.size(), part.size(), cell);
        covered += part.size();
      });
      ASSERT_EQ(covered, range.size());
    }
    ASSERT_TRUE(cells_of(shadow, {0, kBytes}) == plain) << step;

    const ByteRange asked = random_range();
    const std::string expected = plain.substr(asked.begin, asked.size());
    ASSERT_TRUE(cells_of(shadow, asked) == expected) << step;
    if (const char* cell = shadow.plainly_uniform(asked)) {
      ASSERT_TRUE(expected == std::string(asked.size(), *cell)) << step;
      ++uniform;
    }
  }
  EXPECT_GT(uniform, 500);
}

TEST(ShadowStretches, StridedSpansAgreeWithAPlainArray) {
  std::mt19937 random(2);
  const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
  Shadow<char> shadow;
  shadow.cover(kBytes);
  std::string plain(kBytes, 0);
  for (int step = 0; step < 3000; ++step) {
    const Index unit = std::array{1, 32, 256, 256, 512}[below(5)];
    Span span{below(70) * unit, (1 + below(step % 9 == 0 ? 70 : 3)) * unit, 1 + below(6)};
    span.stride = span.bytes + below(12) * unit;
    span.outer_count = 1 + below(3);
    span.outer_stride = span.count * span.stride + below(20) * unit;
    if (span.end() > kBytes) continue;

    Index covered = 0;
    const auto look = [&](char cell, ByteRange part) {
      EXPECT_TRUE(plain.substr(part.begin, part.size()) == std::string(part.size(), cell)) << step;
      covered += part.size();
    };
    const auto added = static_cast<char>(1 + below(2));
    const bool replaces = below(2) == 0;
    if (replaces) {
      shadow.replace(span, added, look);
    } else {
      shadow.update_each(span, [&](char& cell, ByteRange part) {
        look(cell, part);
        cell ^= added;
      });
    }
    span.for_each_run([&](ByteRange run) {
      for (Index at = run.begin; at < run.end; ++at) plain[at] = (replaces ? 0 : plain[at]) ^ added;
    });
    ASSERT_EQ(covered, span.total_bytes());
    ASSERT_TRUE(cells_of(shadow, {0, kBytes}) == plain) << step;
  }
}

TEST(ShadowStretches, JoinOnceTheyAgreeAgain) {
  Shadow<char> shadow;
  shadow.cover(kBytes);
  for (const Index first : {0, 24}) {
    for (Index at = first; at < kBytes; at += 48) shadow.assign({at, at + 24}, 1);
  }
  int parts = 0;
  shadow.visit({0, kBytes}, [&](char, ByteRange) { ++parts; });
  EXPECT_EQ(parts, 3);
}

}  // namespace
}  // namespace tiksim
