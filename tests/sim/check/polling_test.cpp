// Blocks that meet through marks in GM.
#include "findings.hpp"

namespace tiksim::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

/// One block passes a row to another, and then stores a mark.
struct Relay {
  Index producer = 0;
  Index consumer = 1;
  bool polls = true;
  bool marks = true;
  bool marks_early = false;

  void operator()(Tik& tik) const {
    const auto mark = tik.workspace<std::int32_t>("mark", {8}, {.zeroed = true});
    const auto passed = tik.workspace<float>("passed", {64});
    const auto y = tik.output<float>("y", {64});
    tik.launch(Unit::vector, 3, [&](Core& core) {
      const auto row = core.ub<float>("row", {64});
      const auto word = core.ub<std::int32_t>("word", {8});
      if (core.block_idx() == producer) {
        core.scalar_work(50'000);
        core.vector_dup(row, 5, {});
        core.vector_dup(word, 1, {.mask = 8});
        if (marks_early) core.data_move(mark, word, {});
        core.data_move(passed, row, {.burst = 8});
        if (marks && !marks_early) core.data_move(mark, word, {});
      } else if (core.block_idx() == consumer) {
        do {
          core.data_move(word, mark, {});
        } while (core.read(word[0]).value() == 0 && polls);
        core.data_move(row, passed, {.burst = 8});
        core.data_move(y, row, {.burst = 8});
        core.scalar_work(50'000);
      }
    });
    tik.reference(y, {}, [] { return std::vector<double>(64, 5); });
  }
};

TEST(Polling, OrdersWhatCameBeforeTheMarkAndTakesItsTime) {
  for (const Relay relay : {Relay{0, 1}, Relay{2, 0}}) {
    const Report report = run_on("910b3", relay, {.threads = 2}).report;
    EXPECT_THAT(report.findings, IsEmpty());
    EXPECT_EQ(report.verified, true);
    EXPECT_GT(report.timing.value().cycles, 100'000);
  }
}

TEST(Polling, DoesNotOrderWhatCameAfterTheMark) {
  EXPECT_THAT(findings_of(Relay{.marks_early = true}), ElementsAre(Is{Kind::race, {"passed["}}));
}

TEST(Polling, OneLookAtAMarkIsARace) {
  EXPECT_THAT(findings_of(Relay{.polls = false}), Contains(Is{Kind::race, {"mark["}}));
}

TEST(Polling, ForAMarkThatNeverComesIsADeadlock) {
  EXPECT_THAT(
      run_on("910b3", Relay{2, 0, true, false}, {.max_instructions = 100'000}).report.findings,
      ElementsAre(
          Is{Kind::deadlock, {"block 0 (vector 0) polls GM", "block 2 (vector 2) has ended"}}));
}

TEST(Polling, AnAtomicCounterIsABarrierForSeveralRounds) {
  constexpr Index kBlocks = 5;
  const Findings findings = findings_of([](Tik& tik) {
    const auto count = tik.workspace<std::int32_t>("count", {8}, {.zeroed = true});
    const auto rows = tik.workspace<float>("rows", {3, kBlocks, 64});
    tik.launch(Unit::vector, kBlocks, [&](Core& core) {
      const auto row = core.ub<float>("row", {64});
      const auto one = core.ub<std::int32_t>("one", {8});
      core.vector_dup(row, 0, {});
      core.vector_dup(one, 1, {.mask = 8});
      for (Index round = 0; round < 3; ++round) {
        core.data_move(rows(round, core.block_idx()), row, {.burst = 8});
        core.set_atomic_add(Atomic::i32);
        core.data_move(count, one, {});
        core.set_atomic_add(Atomic::off);
        do {
          core.data_cache_clean(count[0]);
        } while (core.read(count[0]).value() < (round + 1) * kBlocks);
        core.data_move(row, rows(round, (core.block_idx() + 1) % kBlocks), {.burst = 8});
      }
    });
  });
  EXPECT_THAT(findings, IsEmpty());
}

TEST(Polling, ALoopThatOnlyLooksLikeItEndsByItself) {
  const Findings findings = findings_of([](Tik& tik) {
    const auto table = tik.workspace<std::int32_t>("table", {8}, {.zeroed = true});
    tik.launch(Unit::vector, 50, [&](Core& core) {
      for (Index i = 0; i < 100; ++i) core.read(table[0]);
    });
  });
  EXPECT_THAT(findings, IsEmpty());
}

}  // namespace
}  // namespace tiksim::test
