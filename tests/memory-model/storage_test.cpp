// Layouts, spans, allocation, and what is kept for each byte.
#include <gmock/gmock.h>

#include <set>

#include "tiksim/dsl/random.hpp"
#include "tiksim/memory/allocator.hpp"
#include "tiksim/memory/definedness.hpp"
#include "tiksim/memory/layout.hpp"
#include "tiksim/memory/range_map.hpp"

namespace tiksim {
namespace {

TEST(FractalLayout, PlacesAnElementAsWorkedByHand) {
  // Element (17, 34) of 32 x 48 is at (1, 2) inside fractal (1, 2) of 2 x 3.
  EXPECT_EQ((FractalMatrix{Layout::zZ, 32, 48}.offset(17, 34)), 5 * 256 + 16 + 2);
  EXPECT_EQ((FractalMatrix{Layout::nZ, 32, 48}.offset(17, 34)), 5 * 256 + 2 * 16 + 1);
  EXPECT_EQ((FractalMatrix{Layout::zN, 32, 48}.offset(17, 2)), 256 + 16 + 2);
  EXPECT_EQ((FractalMatrix{Layout::zN, 32, 48}.offset(1, 18)), 2 * 256 + 16 + 2);
  // 8-bit fractals are 16 x 32.
  EXPECT_EQ((FractalMatrix{Layout::zZ, 32, 48, 32}.offset(17, 34)), 3 * 512 + 32 + 2);
  EXPECT_EQ((FractalMatrix{Layout::nZ, 48, 32, 32}.offset(34, 17)), 3 * 512 + 32 + 2);
}

TEST(FractalLayout, PacksRaggedMatricesWithZerosAndUnpacksThem) {
  for (const DType type : {DType::i8, DType::f16, DType::f32}) {
    for (const Layout layout : {Layout::zZ, Layout::nZ, Layout::zN}) {
      const FractalMatrix matrix{layout, 19, 37, per_block(type)};
      Array rows(type, {19, 37});
      Random(1).fill(rows, 1, 100);
      Array fractals(type, matrix.shape());
      to_fractals(rows, matrix, fractals);
      EXPECT_EQ(fractals.get(matrix.offset(18, 35)), rows.get(18 * 37 + 35));
      EXPECT_EQ(std::ranges::count(fractals.to_doubles(), 0), fractals.size() - rows.size());

      Array back(type, {19, 37});
      from_fractals(fractals, matrix, back);
      EXPECT_TRUE(back == rows);
    }
  }
}

Span random_span(Random& random) {
  return {random.integer(0, 200), random.integer(1, 40), random.integer(1, 4),
          random.integer(0, 48),  random.integer(1, 3),  random.integer(0, 160)};
}

std::set<Index> bytes_of(const Span& span) {
  std::set<Index> bytes;
  span.for_each_run([&](ByteRange run) {
    for (Index at = run.begin; at < run.end; ++at) bytes.insert(at);
  });
  return bytes;
}

TEST(Span, AgreesWithItsSetOfBytes) {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const Span a = random_span(random);
    const Span b = random_span(random);
    const std::set<Index> in_a = bytes_of(a);
    ASSERT_EQ(bytes_of(a.coalesced()), in_a);
    ASSERT_EQ(a.end(), *in_a.rbegin() + 1);

    std::optional<Index> lowest_shared;
    for (const Index at : bytes_of(b)) {
      ASSERT_EQ(a.contains(at), in_a.contains(at));
      if (!lowest_shared && in_a.contains(at)) lowest_shared = at;
    }
    const auto overlap = first_overlap(a, b);
    ASSERT_EQ(overlap ? std::optional(overlap->begin) : std::nullopt, lowest_shared);
  }
}

TEST(Definedness, AgreesWithATagForEachByte) {
  constexpr Index kBytes = 1024;
  Random random(3);
  Definedness tags;
  tags.cover(kBytes);
  std::vector<Tag> plain(kBytes, kDefined);
  for (int trial = 0; trial < 300; ++trial) {
    const Span span = random_span(random);
    const auto tag = static_cast<Tag>(random.integer(0, 3));
    tags.assign(span, tag);
    for (const Index at : bytes_of(span)) plain[at] = tag;

    std::vector<TaggedRange> undefined;
    tags.find_undefined({0, kBytes}, undefined);
    std::vector<Tag> found(kBytes, kDefined);
    for (const TaggedRange& range : undefined) {
      std::fill_n(found.begin() + range.bytes.begin, range.bytes.size(), range.tag);
    }
    for (Index at = 0; at < kBytes; ++at) {
      ASSERT_EQ(found[at], is_undefined(plain[at]) ? plain[at] : kDefined) << "byte " << at;
    }
  }
}

TEST(RangeMap, CutsPiecesWhereAnUpdateBeginsAndEnds) {
  RangeMap<int> map;
  map.update({10, 30}, [](int& value, ByteRange) { value += 1; });
  map.update({20, 40}, [](int& value, ByteRange) { value += 10; });
  map.update({12, 14}, [](int& value, ByteRange) { value += 100; });
  std::vector<std::array<Index, 3>> pieces;
  map.for_each(
      [&](int value, ByteRange bytes) { pieces.push_back({bytes.begin, bytes.end, value}); });
  EXPECT_EQ(pieces, (std::vector<std::array<Index, 3>>{
                        {10, 12, 1}, {12, 14, 101}, {14, 20, 1}, {20, 30, 11}, {30, 40, 10}}));
}

TEST(Allocator, TakesTheLowestAlignedGapThatFits) {
  Allocator allocator;
  EXPECT_EQ(allocator.allocate(64, 32), 0);
  EXPECT_EQ(allocator.allocate(512, 512), 512);
  allocator.place({64, 128});
  EXPECT_EQ(allocator.allocate(384, 32), 128);
  allocator.release({0, 64});
  EXPECT_EQ(allocator.allocate(96, 32), 1024);
  EXPECT_EQ(allocator.allocate(64, 32), 0);
  EXPECT_EQ(allocator.peak(), 1120);
}

TEST(Allocator, NestedLoopsMultiplyTheirCopies) {
  Allocator allocator;
  std::vector<Index> addresses;
  allocator.open_loop(2);
  for (Index outer = 0; outer < 3; ++outer) {
    allocator.begin_iteration(outer);
    allocator.open_loop(2);
    for (Index inner = 0; inner < 2; ++inner) {
      allocator.begin_iteration(inner);
      addresses.push_back(allocator.allocate(32, 32));
      allocator.release({addresses.back(), addresses.back() + 32});
    }
    allocator.close_loop();
  }
  allocator.close_loop();
  EXPECT_THAT(addresses, testing::ElementsAre(0, 32, 64, 96, 0, 32));
  EXPECT_EQ(allocator.allocate(32, 32), 0);
}

}  // namespace
}  // namespace tiksim
