#include <malloc.h>

#include <csignal>

#include "chip/figures.hpp"
#include "device/recorder.hpp"
#include "rig.hpp"
#include "store/database.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/saved_run.hpp"

namespace tiksim::test {
namespace {

using trace::CoreSet;
using trace::Database;
using trace::Window;

Database opened(const fs::path& folder) {
  return {folder / kTraceFile, Database::Mode::create, "the test's query failed"};
}

/// Flags by hand with a wait before its set, barriers, the scalar unit, and an empty last launch.
void by_hand(Tik& tik) {
  auto x = tik.input<float>("x", {64});
  tik.launch(Unit::vector, 2, [&](Core& core) {
    auto a = core.ub<float>("a", {64});
    core.wait_flag(Pipe::MTE2, Pipe::V, 0);
    auto b = core.ub<float>("b", {64});
    core.vector_dup(b, 1.0, {.repeat = 1});
    core.data_move(a, x, {.burst = 8});
    core.set_flag(Pipe::MTE2, Pipe::V, 0);
    core.scalar_work(500 * core.block_idx() + 1);
    core.block_barrier();
    core.vadds(a, a, core.read(a[3]), {.repeat = 1});
    core.pipe_barrier(Pipe::ALL);
  });
  tik.launch(Unit::vector, 1, [](Core&) {});
}

struct Subject {
  std::string kernel;
  std::string chip;
  std::map<std::string, ParamValue> params;
  L2Start l2 = L2Start::cold;
};

class WholeTrace : public Traced, public ::testing::WithParamInterface<Subject> {};

TEST_P(WholeTrace, AddsUpToTheReport) {
  const auto& [name, chip, params, l2] = GetParam();
  const Kernel kernel = name == "by_hand" ? Kernel{name, by_hand} : find_kernel(name);
  const RunOptions options{
      .chip = load_chip(chip), .params = params, .timing_only = true, .l2 = l2};
  const Report report = record(kernel, options);
  ASSERT_TRUE(report.passed());
  const TimingReport& timing = *report.timing;

  const TimingReport untraced = *run(kernel, options).report.timing;
  EXPECT_EQ(timing.cycles, untraced.cycles);
  for (std::size_t i = 0; i < untraced.cores.size(); ++i) {
    EXPECT_EQ(timing.cores.at(i).finish_cycle, untraced.cores[i].finish_cycle);
  }

  const Database database = opened(folder);
  const auto sum = [&](const std::string& what, const std::string& where = "1") {
    return database.integer("SELECT sum(" + what + ") FROM instructions WHERE " + where);
  };
  for (const auto& [op, count] : report.instructions) {
    EXPECT_EQ(sum("1", "op = '" + std::string(name_of(op)) + "'"), count) << name_of(op);
  }
  for (const auto& [path, bytes] : report.bytes) {
    EXPECT_EQ(sum("bytes", "path = '" + key_of(path) + "'"), bytes) << key_of(path);
  }
  EXPECT_EQ(sum("macs"), report.macs);
  EXPECT_EQ(sum("hbm_read_bytes"), timing.memory.hbm_read_bytes);
  EXPECT_EQ(sum("bank_conflicts"), timing.bank_conflict_cycles);

  for (const Pipe pipe : kPipes) {
    const auto cores = std::ranges::count_if(timing.cores, [&](const CoreTime& each) {
      const bool of_cube = pipe == Pipe::M || pipe == Pipe::MTE1 || pipe == Pipe::FIX;
      return each.core.kind == CoreKind::cube ? pipe != Pipe::V
                                              : each.core.kind == CoreKind::unified || !of_cube;
    });
    const Index busy = sum("busy", "pipe = '" + std::string(key_of(pipe)) + "'") +
                       (pipe == Pipe::S ? sum("issuing") : 0);
    EXPECT_NEAR(busy, timing.pipes[pipe].busy_us * options.chip.clock_mhz * cores, 0.01)
        << name_of(pipe);
  }

  // The path has no gap, and all of it but the starts of tasks and blocks is some instruction's.
  const ControlFigures& control = options.chip.figures->control;
  const Index longest_start = control.launch + control.cold_start +
                              control.dispatch * std::ssize(timing.cores) + control.block_start;
  const json path = ask({trace::View::critical_path});
  Index reached = 0;
  for (const json& step : path["steps"]) {
    ASSERT_EQ(step["begin"], reached);
    reached += step["cycles"].get<Index>();
    if (step["cause"] == "launch") {
      EXPECT_LE(step["cycles"], longest_start) << step;
    } else {
      EXPECT_GE(sum("end_cycle", "id = " + step["id"].dump()), reached) << step;
    }
  }
  EXPECT_EQ(reached, timing.cycles);
  for (const char* sums : {"lines", "pipes", "causes"}) {
    EXPECT_EQ(total(path[sums], "cycles"), timing.cycles) << sums;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Kernels, WholeTrace,
    ::testing::Values(
        Subject{"by_hand", "910b3", {}},
        Subject{"matmul",
                "910b3",
                {{"m", 256},
                 {"n", 512},
                 {"k", 320},
                 {"schedule", "block_per_tile"},
                 {"tile_m", 32},
                 {"tile_n", 128}}},
        Subject{"matmul", "910a", {{"m", 100}, {"n", 200}, {"k", 300}}, L2Start::warm},
        Subject{"sparse_attention", "910b4", {{"heads", 1}, {"seq", 256}, {"dim", 64}}},
        Subject{"conv2d", "310", {{"n", 1}, {"h", 8}, {"w", 8}, {"cin", 16}, {"cout", 16}}},
        Subject{"elementwise", "910b3", {{"n", 50'000}, {"ub_layout", "packed"}}}),
    [](const auto& each) { return each.param.kernel + '_' + each.param.chip; });

using Store = Traced;

TEST_F(Store, HoldsOperandsWaitsAndLifetimes) {
  record_relay();
  const Database database = opened(folder);
  // Block 1 begins with instruction 9, so 12 to 14 move its second tile.
  EXPECT_EQ(database.integer("SELECT byte_offset FROM operands WHERE instruction = 12 AND slot = 1 "
                             "AND tensor = 'x' AND buffer = 'gm' AND bytes = 8192"),
            4 * kRelayTileBytes);
  EXPECT_EQ(database.integer("SELECT waited_for FROM instructions WHERE id = 13 AND cause = 'wait' "
                             "AND core = 'vector 1' AND arguments = 'mask=128 repeat=32'"),
            12);
  EXPECT_EQ(database.integer("SELECT count(*) FROM lifetimes"), 6);
  EXPECT_EQ(database.integer("SELECT count(*) FROM lifetimes, steps AS load, steps AS store WHERE "
                             "load.id % 3 = 0 AND store.id = load.id + 2 AND "
                             "lifetimes.block = load.block AND first_cycle = load.start_cycle AND "
                             "last_cycle = store.end_cycle"),
            6);
}

TEST_F(Store, LimitsKeepTheSameRowsAsFilters) {
  const std::map<std::string, ParamValue> params{{"blocks", 4}, {"tiles", 400}};
  const Index middle = record_relay(params).timing->cycles / 2;
  const trace::Limits limits{
      CoreSet::parse("Vector 1-2"),
      Window::parse(std::to_string(middle) + ':' + std::to_string(middle + 3000))};
  const trace::Filter filter{limits.cores, limits.window};
  const json expected = instructions(filter);
  EXPECT_EQ(std::ssize(expected),
            opened(folder).integer("SELECT count(*) FROM instructions WHERE block IN (1, 2) AND "
                                   "end_cycle >= " +
                                   std::to_string(middle) +
                                   " AND start_cycle <= " + std::to_string(middle + 3000)));
  ASSERT_GT(expected.size(), 6U);

  record_relay(params, limits);
  EXPECT_EQ(instructions(filter), expected);
  EXPECT_LT(opened(folder).integer("SELECT count(*) FROM steps"), 500);
  EXPECT_THAT(text({}), HasSubstr("holds only 2 of 4 cores and cycles"));
  EXPECT_THAT(refusal_of([&] { ask({trace::View::critical_path}); }),
              HasSubstr("needs the whole run"));
}

TEST_F(Store, LimitsThatKeepNothingAreRefused) {
  EXPECT_THAT(refusal_of([&] { record_relay({}, {CoreSet::parse("cube")}); }),
              HasSubstr("'cube' names no core of this run, which has vector0-1"));
  EXPECT_THAT(refusal_of([&] { record_relay({}, {.window = Window::parse("900us:")}); }),
              HasSubstr("but the run ends at"));
  EXPECT_THAT(refusal_of([&] { record_relay({}, {.window = Window::parse("1us:5")}); }),
              HasSubstr("ends at cycle 5, before it begins at 1,800"));
  EXPECT_TRUE(fs::is_empty(folder));
}

/// Acts in the middle of a run.
struct Probe final : Recorder {
  std::function<void()> on_timed = [] {};
  std::function<void()> on_finish = [] {};

  void begin(const exec::Machine& /*machine*/, const RunOptions& /*options*/) override {}
  void timed(const timing::StepTiming& /*step*/) override { on_timed(); }
  void finish(Report& /*report*/) override { on_finish(); }
};

TEST_F(Store, MemoryDoesNotGrowWithTheTrace) {
  // No two of these instructions are alike, which is the worst case.
  const auto heap_for = [&](Index count, bool traced) {
    const Kernel kernel{"unalike", [&](Tik& tik) {
                          tik.launch(Unit::vector, 1, [&](Core& core) {
                            for (Index i = 1; i <= count; ++i) core.scalar_work(i);
                          });
                        }};
    Index heap = 0;
    const auto probe = std::make_shared<Probe>();
    probe->on_finish = [&] {
      heap = static_cast<Index>(mallinfo2().uordblks + mallinfo2().hblkhd);
    };
    RunOptions options;
    if (traced) options.recorders.push_back(trace::trace_recorder(folder));
    options.recorders.push_back(probe);
    run(kernel, options);
    return heap;
  };
  const auto added_by_tracing = [&](Index count) {
    return heap_for(count, true) - heap_for(count, false);
  };
  constexpr Index kFew = 3 * 8192;
  const Index few = added_by_tracing(kFew);
  EXPECT_LT(added_by_tracing(4 * kFew), few + (256 << 10));
  EXPECT_EQ(opened(folder).integer("SELECT sum(busy) FROM instructions"),
            4 * kFew * (4 * kFew + 1) / 2);
}

TEST_F(Store, ARunThatDiesLeavesTheEarlierTrace) {
  Scenario scenario{.kernel = "elementwise", .params = {{"n", 5000}}, .timing_only = true};
  RunSettings settings{.out = folder,
                       .recorders = {[](const fs::path& to) { return trace::trace_recorder(to); }}};
  run_scenario(scenario, settings);
  const std::string before = contents(folder / kTraceFile) + contents(folder / kReportFile);

  scenario.params["n"] = 9000;
  for (const auto moment : {&Probe::on_timed, &Probe::on_finish}) {
    settings.recorders.resize(1);
    settings.recorders.emplace_back([&](const fs::path&) {
      auto probe = std::make_shared<Probe>();
      (*probe).*moment = [] { std::raise(SIGKILL); };
      return probe;
    });
    const Report report = run_scenario(scenario, settings);
    EXPECT_FALSE(report.passed());
    EXPECT_THAT(report.notes, ::testing::Contains(HasSubstr("still holds the earlier run")));
    EXPECT_TRUE(contents(folder / kTraceFile) + contents(folder / kReportFile) == before);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
  }

  run_scenario(scenario, {.out = folder});
  EXPECT_FALSE(fs::exists(folder / kTraceFile)) << "it would pass for the new run's";
}

TEST_F(Store, AHalfWrittenTraceIsRefused) {
  const auto probe = std::make_shared<Probe>();
  probe->on_timed = [&] {
    const fs::path unfinished = *fs::directory_iterator(folder);
    EXPECT_THAT(refusal_of([&] { text({}); }), HasSubstr("holds no trace.db"));
    write_file(scratch.path() / "copy" / kTraceFile, {contents(unfinished / kTraceFile)});
  };
  record({"relay", relay}, {.recorders = {probe}});
  folder = scratch.path() / "copy";
  EXPECT_THAT(refusal_of([&] { text({}); }), HasSubstr("is truncated, damaged or no trace"));
}

TEST_F(Store, BadFilesAreRefusedByCause) {
  const auto refusal = [&] { return refusal_of([&] { ask({trace::View::critical_path}); }); };
  EXPECT_THAT(refusal(), HasSubstr("there is no folder"));
  make_folder(folder);
  EXPECT_THAT(refusal(),
              HasSubstr("holds no trace.db. Record one with: tiksim run KERNEL --trace"));

  record_relay();
  const fs::path file = folder / kTraceFile;
  const std::string whole = contents(file);
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{50}, whole.size() / 2, whole.size() - 1}) {
    write_file(file, {whole.substr(0, size)});
    EXPECT_THAT(refusal(), HasSubstr("is truncated, damaged or no trace")) << size;
  }
  for (const auto& [change, cause] : std::map<std::string, std::string>{
           {"PRAGMA user_version = 3", "of version 3, and this tiksim reads"},
           {"PRAGMA application_id = 0", "tiksim did not write it"},
           {"DELETE FROM run", "does not describe its run"},
           {"DELETE FROM forms", "a form is missing"},
           {"DELETE FROM steps WHERE id % 9 = 4", "is missing"},
           {"UPDATE forms SET pipe = 'mte9'", "unknown name 'mte9'"},
           {"UPDATE steps SET end_cycle = -1", "makes no sense"},
           {"UPDATE steps SET start_link = 16 + 4", "in a circle"}}) {
    write_file(file, {whole});
    opened(folder).execute(change);
    EXPECT_THAT(refusal(), HasSubstr(cause)) << change;
  }
}

}  // namespace
}  // namespace tiksim::test
