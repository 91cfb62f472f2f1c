// Hand-worked cycle counts, on a chip with round figures.
#include <gmock/gmock.h>

#include <random>

#include "isa/describe.hpp"
#include "timing/simulate.hpp"
#include "timing/tally.hpp"

namespace tiksim::timing {
namespace {

using enum Buffer;

/// At 1 GHz, so that 1 GB/s is 1 B a cycle. An instruction takes a cycle to issue.
Chip round_chip(ChipOverrides changes) {
  changes.insert({{"clock_mhz", "1000"},
                  {"launch.task_ns", "0"},
                  {"launch.per_core_ns", "0"},
                  {"launch.block_start_cycles", "0"},
                  {"scalar.issue_cycles", "1"},
                  {"scalar.transfer_issue_cycles", "1"},
                  {"scalar.mask_issue_cycles", "1"},
                  {"launch.cold_start_ns", "700"},
                  {"l2.port_bytes_per_cycle", "100000"},
                  {"transfer.flags_drain", "true"},
                  {"transfer.row_miss_cycles", "0"},
                  {"sync.flag_cycles", "5"},
                  {"sync.cross_core_flag_cycles", "70"},
                  {"sync.block_barrier_cycles", "500"},
                  {"hbm.read_gb_per_s", "64"},
                  {"hbm.write_gb_per_s", "32"},
                  {"hbm.latency_cycles", "300"},
                  {"hbm.same_line_bytes", "256"},
                  {"bytes_per_cycle.gm_to_ub", "64"},
                  {"latency_cycles.gm_to_ub", "100"},
                  {"bytes_per_cycle.gm_to_l1", "64"},
                  {"latency_cycles.gm_to_l1", "100"},
                  {"bytes_per_cycle.ub_to_gm", "64"},
                  {"latency_cycles.ub_to_gm", "50"},
                  {"bytes_per_cycle.l0c_to_gm", "128"},
                  {"latency_cycles.l0c_to_gm", "50"},
                  {"transfer.miss_rate_share", "1"},
                  {"transfer.hit_request_cycles", "5"},
                  {"transfer.miss_request_cycles", "5"},
                  {"transfer.gm_min_cycles", "20"},
                  {"transfer.l1_conflict_share", "0.25"},
                  {"vector.simple.latency_cycles", "20"},
                  {"vector.mask_cycles", "2"},
                  {"cube.overhead_cycles", "2"},
                  {"cube.latency_cycles", "21"}});
  return load_chip("910b3", changes);
}

class Model : public testing::Test {
 protected:
  void SetUp() override {
    for (const Buffer buffer : kBuffers) {
      tensors_[buffer].buffer = buffer;
      tensors_[buffer].bytes = Index{1} << 30;
    }
    start();
  }

  /// Begins anew, with one block on one vector core.
  void start(const ChipOverrides& changes = {}, CoreKind kind = CoreKind::vector) {
    chip_ = round_chip(changes);
    launches_.assign(1, {});
    next_block({kind, 0});
  }

  void next_launch() { launches_.emplace_back(); }

  void next_block(CoreId core) {
    auto& programs = launches_.back().programs;
    programs.push_back({static_cast<Index>(programs.size()), core, Program(chip_)});
  }

  Program& program() { return launches_.back().programs.back().program; }

  Step add(const isa::Instruction& instruction, const std::vector<Step>& after = {}) {
    isa::Footprint footprint;
    isa::describe(instruction, chip_, footprint);
    const Step step = program().append(instruction, footprint, 0);
    for (const Step awaited : after) program().add_wait(step, awaited);
    return step;
  }

  Operand at(Buffer buffer, Index address = 0) const {
    return {.tensor = &tensors_[buffer],
            .offset = address,
            .dtype = buffer == L0C ? DType::f32 : DType::f16};
  }

  isa::Instruction load(Index bytes, Index address = 0, Buffer to = UB) const {
    return isa::DataMove{at(to), at(GM, address), {.burst = bytes / 32}};
  }

  isa::Instruction store(Index bytes, Index address) const {
    return isa::DataMove{at(GM, address), at(UB), {.burst = bytes / 32}};
  }

  isa::Instruction vadd(Index repeat, Mask mask = kKeepMask, Index src1 = 0x10100) const {
    return isa::Elementwise{Op::vadd,
                            {mask, isa::LaneSet::first(128), 128, repeat},
                            {at(UB, 0x20000)},
                            {at(UB)},
                            {at(UB, src1)}};
  }

  isa::Instruction mmad(Index m, Index k, Index n) const {
    return isa::Mmad{at(L0C), at(L0A), at(L0B), {.m = m, .k = k, .n = n}};
  }

  TimingReport report(L2Start l2 = L2Start::cold) {
    steps_.clear();
    return simulate(l2, [&](const StepTiming& step) {
      EXPECT_TRUE(steps_.emplace(std::pair(step.program, step.step), step).second);
    });
  }

  Cycle cycles(L2Start l2 = L2Start::cold) { return report(l2).cycles; }
  const StepTiming& timed(Step step, std::uint32_t number = 0) const {
    return steps_.at({number, step});
  }
  const auto& steps() const { return steps_; }
  TimingReport unobserved() { return simulate(L2Start::cold, {}); }
  void bypass_l2() { tensors_[GM].l2_bypass = true; }

 private:
  TimingReport simulate(L2Start l2, const Observer& observer) const {
    // A closed program takes no more steps, and a test may add some after it has seen the time.
    std::vector<Launch> closed = launches_;
    for (Launch& launch : closed) {
      for (BlockProgram& block : launch.programs) block.program.close();
    }
    L2Cache cache(chip_.l2_bytes);
    const auto run_all = [&](const Observer& watching) {
      Timeline timeline(chip_, cache);
      for (const Launch& launch : closed) timeline.run(launch, watching);
      return timeline.report();
    };
    if (l2 == L2Start::warm) run_all({});
    return run_all(observer);
  }

  Chip chip_;
  PerBuffer<TensorInfo> tensors_;
  std::vector<Launch> launches_;
  std::map<std::pair<std::uint32_t, Step>, StepTiming> steps_;
};

Cycle in_cycles(double us) { return std::lrint(us * 1000); }

TEST_F(Model, OneInstruction) {
  add(vadd(64));
  EXPECT_EQ(cycles(), 1 + 64 + 20);
}

TEST_F(Model, InstructionsOfOnePipeHideTheirLatencyUnlessTheySetTheMask) {
  add(vadd(64));
  add(vadd(1));
  EXPECT_EQ(cycles(), 1 + 64 + 3 + 20);
  add(vadd(64, Mask{}));
  EXPECT_EQ(cycles(), 88 + 2 + 64 + 20);
}

TEST_F(Model, SourcesInTheSameBankGroupsHalveTheRate) {
  add(vadd(64, kKeepMask, 0x4000));
  const TimingReport result = report();
  EXPECT_EQ(result.cycles, 1 + 128 + 20);
  EXPECT_EQ(result.bank_conflict_cycles, 64);
}

TEST_F(Model, TwoPipesOverlap) {
  add(load(6400));
  add(vadd(200));
  const TimingReport result = report();
  EXPECT_EQ(result.cycles, 1 + 6400 / 64 + 100 + 300);
  EXPECT_EQ(timed(1).end.cycle, 2 + 200 + 20);
  EXPECT_EQ(in_cycles(result.pipes[Pipe::V].busy_us), 220);
  EXPECT_EQ(result.limiting_pipe, Pipe::MTE2);
}

TEST_F(Model, ADependencyCostsAFlag) {
  add(vadd(200), {add(load(6400))});
  const TimingReport result = report();
  EXPECT_EQ(result.cycles, 501 + 5 + 220);
  EXPECT_EQ(in_cycles(result.pipes[Pipe::V].stall_us[Stall::mte2]), 506);
}

TEST_F(Model, TransfersOverlapUnlessAFlagStandsBetweenThem) {
  const Step first = add(load(128));
  add(load(128, 1024));
  EXPECT_EQ(cycles(), 1 + 20 + 5 + 400);
  add(vadd(1), {first});
  EXPECT_EQ(cycles(), 1 + 2 * (5 + 400));
}

TEST_F(Model, AWaitThatAnotherImpliesNeedsNoFlag) {
  const Step first = add(load(128));
  add(vadd(3), {first, add(load(128, 1024))});
  EXPECT_EQ(cycles(), 426 + 5 + 23);
}

TEST_F(Model, AFullQueueStopsIssue) {
  start({{"scalar.queue_depth", "2"}});
  for (int i = 0; i < 4; ++i) add(vadd(100));
  const Step last = add(load(6400));
  const TimingReport result = report();
  // The fourth vadd finds room when the second starts.
  EXPECT_EQ(timed(last).issue.cycle, 101 + 1 + 1);
  EXPECT_EQ(result.cycles, 103 + 500);
  EXPECT_EQ(in_cycles(result.pipes[Pipe::S].stall_us[Stall::queue_full]), 101 - 3);
}

TEST_F(Model, AWaitMayPrecedeItsSetByMoreThanAQueue) {
  start({{"scalar.queue_depth", "2"}});
  const Step wait = add(isa::WaitFlag{{Pipe::MTE2, Pipe::V, 0}});
  for (int i = 0; i < 4; ++i) add(vadd(10));
  add(load(6400));
  program().add_wait(wait, add(isa::SetFlag{{Pipe::MTE2, Pipe::V, 0}}));
  EXPECT_EQ(cycles(), 6 + 500 + 5 + 40 + 20);
}

TEST_F(Model, ScalarStepsAndBarriersStopIssue) {
  add(vadd(64));
  add(isa::PipeBarrier{Pipe::ALL});
  add(isa::ScalarWork{10});
  add(vadd(64));
  EXPECT_EQ(cycles(), 85 + 5 + 1 + 10 + 85);
}

TEST_F(Model, TwoCoresShareHbm) {
  add(load(1 << 20));
  EXPECT_EQ(cycles(), 1 + (1 << 20) / 64 + 400);
  next_block({CoreKind::vector, 1});
  add(load(1 << 20, 1 << 20));
  const TimingReport result = report();
  EXPECT_EQ(result.cycles, 2 * (1 << 20) / 64 + 400);
  EXPECT_EQ(result.memory.hbm_read_bytes, 2 << 20);
}

TEST_F(Model, AWarmL2SparesTheLatencyOfHbm) {
  add(load(12'800));
  const TimingReport result = report(L2Start::warm);
  EXPECT_EQ(result.cycles, 1 + 200 + 100);
  EXPECT_EQ(result.memory.l2_hit_rate(), 1.0);
  EXPECT_EQ(result.memory.hbm_read_bytes, 0);
}

TEST_F(Model, AMissPaysForHbmInLatencyOrInRateButNotInBoth) {
  for (const auto& [bytes, expected] :
       {std::pair(6400, 1 + 100 + 100 + 300), std::pair(64'000, 1 + 2000 + 100)}) {
    start({{"transfer.miss_rate_share", "0.5"}, {"hbm.read_gb_per_s", "6400"}});
    add(load(bytes));
    EXPECT_EQ(cycles(), expected);
  }
}

TEST_F(Model, AHitWaitsBehindAnotherCoresMissButAWriteDoesNot) {
  for (const bool writes : {false, true}) {
    start({{"l2.bytes_per_cycle", "512"}});
    add(store(512, 1 << 20));
    add(isa::ScalarWork{1000});
    add(load(32'768));
    next_block({CoreKind::vector, 1});
    add(isa::ScalarWork{1100});
    add(writes ? store(512, 1 << 20) : load(512, 1 << 20));
    const Cycle finish = report().cores.at(1).finish_cycle;
    EXPECT_EQ(finish, writes ? 1102 + 8 + 50 : 1003 + 512 + 1 + 100);
  }
}

TEST_F(Model, ABypassedTensorStaysCold) {
  bypass_l2();
  add(load(12'800));
  EXPECT_EQ(cycles(L2Start::warm), 1 + 200 + 400);
}

TEST_F(Model, ACoreThatAsksForLinesInFlightQueuesBehindTheirFetch) {
  add(load(16'384));
  next_block({CoreKind::vector, 1});
  add(load(16'384));
  const TimingReport result = report();
  EXPECT_EQ(result.cycles, (16'384 + 32 * 256) / 64 + 400);
  EXPECT_EQ(result.memory.hbm_read_bytes, 16'384);
}

TEST_F(Model, TwoVectorCoresShareAPort) {
  for (const int other : {1, 2}) {
    start({{"l2.port_bytes_per_cycle", "64"}});
    add(load(6400));
    next_block({CoreKind::vector, other});
    add(load(6400, 1 << 20));
    // Each takes 100 cycles, and lands 100 later.
    EXPECT_EQ(cycles(L2Start::warm), 1 + (other == 1 ? 199 : 100) + 100);
  }
}

TEST_F(Model, RowsThatLieApartMissOneByOne) {
  for (const Index gap : {0, 16}) {
    start({{"transfer.row_miss_cycles", "40"}});
    add(isa::DataMove{at(UB), at(GM), {.nburst = 20, .burst = 16, .src_stride = gap}});
    // A line takes 8 cycles in a stream. The slower rows have spent HBM's latency as they went.
    EXPECT_EQ(cycles(), gap == 0 ? 1 + 20 * 8 + 400 : 1 + 20 * 40 + 100);
  }
}

TEST_F(Model, NdToNzPaysForRowsThatStartInsideALine) {
  for (const auto& [first_byte, more] : {std::pair{0, 0}, {128, 7}, {64, 30}}) {
    start({{"transfer.split_row_cycles", "7"},
           {"transfer.ragged_row_cycles", "30"},
           {"transfer.hit_request_cycles", "1"}},
          CoreKind::cube);
    add(isa::Nd2Nz{at(L1), at(GM, first_byte), 1, 16, 256, 0, 1024, 16, 1, 0});
    EXPECT_EQ(cycles(L2Start::warm), 1 + 16 * (8 + more) + 100);
  }
}

TEST_F(Model, AtomicsOnOneLineTakeTurns) {
  for (const Index apart : {0, 512}) {
    start({{"l2.atomic_turn_cycles", "90"}});
    for (int core = 0; core < 4; ++core) {
      if (core > 0) next_block({CoreKind::vector, core});
      add(isa::DataMove{at(GM, core * apart), at(UB), {.burst = 1}, Atomic::f16});
    }
    EXPECT_NEAR(cycles(L2Start::warm), apart == 0 ? 3 * 90 + 50 : 1 + 5 + 50, 1);
  }
}

TEST_F(Model, AScalarReadFetchesItsLineThroughL2) {
  add(isa::ScalarRead{at(GM)});
  const TimingReport cold = report();
  EXPECT_EQ(cold.memory.hbm_read_bytes, 128);
  EXPECT_NEAR(cold.cycles - cycles(L2Start::warm), 300, 1);
}

TEST_F(Model, TheScalarUnitsOwnWorkDelaysTheNextIssue) {
  const Step first = add(vadd(1));
  program().delay_issue(30);
  program().delay_issue(10);
  const Step second = add(vadd(1));
  report();
  EXPECT_EQ(timed(second).issue.cycle - timed(first).issue.cycle, 41);
}

TEST_F(Model, EvictedWritesGoToHbm) {
  start({{"l2.capacity_mib", "0.25"}});
  add(store(128 << 10, 0));
  for (const Index address : {1, 2, 3}) add(load(128 << 10, address << 20), {0});
  EXPECT_EQ(report().memory.hbm_write_bytes, 128 << 10);
}

TEST_F(Model, TheUnitFlagLetsFixpipeOverlapTheMmad) {
  for (const bool unit_flag : {false, true}) {
    start({}, CoreKind::cube);
    const Step product = add(mmad(128, 64, 128));
    const Step drain = add(isa::Fixpipe{at(GM), at(L0C), {.n_size = 128, .m_size = 128}, 128, 512});
    unit_flag ? program().add_handover(drain, product) : program().add_wait(drain, product);
    // 128 rows of 256 B take 128 requests of 5 cycles.
    EXPECT_EQ(cycles(), 1 + 258 + 21 + 5 + 640 + 50 - (unit_flag ? 256 : 0));
  }
}

TEST_F(Model, Mte1AndMte2HinderEachOtherInL1) {
  start({}, CoreKind::cube);
  add(load(64 << 10, 0, L1));
  const Step read = add(isa::Load2d{at(L0B), at(L1, 1 << 17), {.repeat = 25}});
  EXPECT_EQ(cycles(), 1 + 1024 + 25 + 400);
  EXPECT_EQ(timed(read).end.cycle, 2 + 101 + 25 + 28);
}

TEST_F(Model, ASignalReachesAnotherCore) {
  start({}, CoreKind::cube);
  program().add_await(add(isa::CrossCoreWait{0}), 7);
  add(mmad(16, 16, 16));
  next_block({CoreKind::vector, 0});
  add(vadd(64));
  program().add_signal(add(isa::CrossCoreSet{CrossCore::cube_vector, Pipe::V, 0}), 7);
  EXPECT_EQ(cycles(), 85 + 70 + 1 + 3 + 21);
}

TEST_F(Model, ABarrierWaitsForTheSlowestCore) {
  for (const int core : {0, 1}) {
    if (core == 1) next_block({CoreKind::vector, 1});
    add(vadd(core == 0 ? 64 : 200));
    const Step barrier = add(isa::BlockBarrier{});
    program().add_signal(barrier, 1);
    program().add_await(barrier, 1);
  }
  EXPECT_EQ(report().cores.at(0).finish_cycle, 221 + 5 + 500);
}

TEST_F(Model, BlocksAndLaunchesFollowEachOther) {
  start({{"launch.task_ns", "500"},
         {"launch.per_core_ns", "30"},
         {"launch.block_start_cycles", "100"}});
  add(vadd(64));
  next_block({CoreKind::vector, 1});
  next_block({CoreKind::vector, 0});
  add(vadd(64));
  next_launch();
  next_block({CoreKind::vector, 0});
  next_block({CoreKind::vector, 1});
  add(vadd(64));
  EXPECT_EQ(cycles(), (500 + 2 * (100 + 85)) + (500 + 30 + 100 + 85));
}

TEST_F(Model, InRandomProgramsTheAccountsBalanceAndLinksLeadBackToTheStart) {
  std::mt19937 random(1);
  start({{"scalar.queue_depth", "4"}, {"launch.block_start_cycles", "100"}});
  for (int block = 0; block < 6; ++block) {
    if (block > 0) next_block({CoreKind::vector, block % 3});
    for (Step step = 0; step < 200; ++step) {
      const Index size = 1 + random() % 200;
      const std::array choices{vadd(size), vadd(size, Mask{}),
                               load(size * 256, random() % 64 << 14U), store(size * 32, 1 << 24),
                               isa::Instruction{isa::ScalarWork{size}}};
      add(choices[random() % choices.size()]);
      if (step > 8 && random() % 2 == 0) program().add_wait(step, step - 1 - random() % 8);
    }
  }
  const TimingReport result = report();
  EXPECT_EQ(unobserved().cycles, result.cycles);
  ASSERT_EQ(steps().size(), 1200);

  PerPipe<Cycle> busy;
  for (const auto& [key, step] : steps()) busy[step.pipe] += step.busy;
  for (const Pipe pipe : {Pipe::V, Pipe::MTE2, Pipe::MTE3}) {
    EXPECT_EQ(in_cycles(3 * result.pipes[pipe].busy_us), busy[pipe]);
    EXPECT_THAT(result.pipes[pipe].stall_us.slots, testing::Each(testing::Ge(0)));
  }

  Timed moment;
  for (const auto& [key, step] : steps()) moment.delay_to(step.end.cycle, step.end.after);
  EXPECT_EQ(moment.cycle, result.cycles);
  while (moment.after.cause != Cause::task_start) {
    const Link link = moment.after;
    const StepTiming& step = timed(link.step, link.program);
    const Timed earlier =
        std::array{step.issue, step.start, step.end}[static_cast<int>(link.moment)];
    ASSERT_LE(earlier.cycle, moment.cycle);
    if (link.cause == Cause::wait) {
      ASSERT_LE(moment.cycle - earlier.cycle, 5);
    }
    moment = earlier;
  }
  EXPECT_EQ(moment.cycle, 100 + 1);
}

TEST(Summary, FindsTheLimitOnEitherKindOfCore) {
  CoreTally cube;
  cube.pipes[Pipe::MTE2].busy = 90;
  CoreTally vector;
  vector.pipes[Pipe::MTE2].busy = 15;
  vector.pipes[Pipe::V].busy = 60;
  const TimingReport report = summarise({{{CoreKind::cube, 0}, cube},
                                         {{CoreKind::vector, 0}, vector},
                                         {{CoreKind::vector, 1}, vector}},
                                        100, 1);
  EXPECT_EQ(report.pipes[Pipe::MTE2].busy_us, 40);
  EXPECT_EQ(report.limiting_pipe, Pipe::MTE2);
}

}  // namespace
}  // namespace tiksim::timing
