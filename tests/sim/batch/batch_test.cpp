// Regression tests, sweeps and tuning, of a kernel that can be made to misbehave.
#include <csignal>

#include "batch/tune/search.hpp"
#include "tiksim/regression.hpp"
#include "tiksim/tik.hpp"
#include "tiksim/tune.hpp"
#include "workspace.hpp"

namespace tiksim::test {
namespace {

using testing::ElementsAre;
using testing::Not;

/// What a pull request might change. Child processes inherit it.
struct KernelSource {
  Index tile = 2048;
  Index buffers = 2;
  bool broken_index = false;
  bool has_reference = true;
} source;

TIKSIM_KERNEL(copy, tik) {
  const Index n = tik.param("n", 32768, "", {.min = 1});
  const Index tile = tik.param("tile", source.tile, "");
  const Index buffers = tik.param("buffers", source.buffers, "");
  const Index broken_from = tik.param("broken_from", Index{1} << 30, "tiles this large go wrong");
  const std::string fault = tik.param("fault", "none", "");
  tik.tunable("tile", {1024, 2048, 8192, 16384, 131072});
  tik.tunable("buffers", {1, 2});
  if (fault == "refuse") tik.refuse("not today");
  if (fault == "throw") throw std::runtime_error("on the host");
  if (fault == "rare") tik.param("rarely", 0, "exists only with fault=rare");

  auto x = tik.input<half>("x", {n});
  auto y = tik.output<half>("y", {n});
  tik.launch(Unit::vector, 1, [&](Core& core) {
    if (fault == "crash") std::raise(SIGSEGV);
    while (fault == "hang") pause();
    core.for_range(0, ceil_div(n, tile), {.thread_num = buffers}, [&](Index i) {
      const Index burst = std::min(tile, n - i * tile) / 16;
      auto x_ub = core.ub<half>("x_ub", {tile});
      core.data_move(x_ub, x[source.broken_index || tile >= broken_from ? 0 : i * tile],
                     {.burst = burst});
      core.data_move(y[i * tile], x_ub, {.burst = burst});
    });
  });
  if (source.has_reference) tik.reference(y, {}, [&] { return tik.values(x).to_doubles(); });
}

class Regression : public InFolder {
 protected:
  Regression() { write("s/copy.toml", "kernel = 'copy'\n"); }
  ~Regression() override { source = {}; }

  static void extend(const std::string& lines) {
    write("s/copy.toml", "kernel = 'copy'\n" + lines);
  }

  static std::string test(bool update = false) {
    std::string text;
    for (const TestResult& result : test_scenarios({"s"}, {.update = update, .workers = 2}))
      text += to_text(result);
    return text;
  }
  static std::string update() { return test(true); }
};

TEST_F(Regression, CatchesHalvedBufferingAnotherTileAndABrokenIndex) {
  EXPECT_THAT(test(), says("FAILED", "no baseline", "--update"));
  EXPECT_THAT(update(), says("updated"));
  EXPECT_THAT(test(), testing::StartsWith("ok"));
  const std::string baseline = read("s/copy.baseline");
  EXPECT_THAT(baseline, says("bytes.gm_to_ub = 65536\n", "instructions.data_move = 32\n"));

  source = {.buffers = 1};
  EXPECT_THAT(test(), says("FAILED", "cycles +", "chip model is the same"));
  EXPECT_THAT(test(), testing::ContainsRegex("peak_bytes.ub +8,192 +4,096 +-50.0%"));
  source = {.tile = 1024};
  EXPECT_THAT(test(), testing::ContainsRegex("instructions.data_move +32 +64 +\\+100.0%"));
  source = {.broken_index = true};
  EXPECT_THAT(test(), says("wrong values in y", "[2048]", "tiksim run copy"));
  EXPECT_THAT(update(), says("FAILED"));
  EXPECT_EQ(read("s/copy.baseline"), baseline);
}

TEST_F(Regression, HoldsAKernelWithoutAReferenceToItsEarlierValues) {
  source = {.has_reference = false};
  update();
  source.broken_index = true;
  EXPECT_THAT(test(), says("FAILED", "values of y changed"));
}

TEST_F(Regression, TellsAChangeOfTheChipModelApart) {
  update();
  extend("[set]\nlaunch.task_ns = 9000");
  EXPECT_THAT(test(), says("FAILED", "cycles +", "chip model has changed"));
}

TEST_F(Regression, TolerancesForgiveAndBudgetsDoNot) {
  update();
  write("s/copy.baseline", with_crlf_and_bom(read("s/copy.baseline")));
  source = {.buffers = 1};
  extend("[tolerance]\ncycles = '100%'\npeak_bytes = 4096");
  EXPECT_THAT(test(), testing::StartsWith("ok"));
  extend("[tolerance]\ncycles = '100%'\npeak_bytes = 4095");
  EXPECT_THAT(test(), says("FAILED", "peak_bytes.ub -50.0%"));
  extend("[budget]\npeak_bytes.ub = 2048");
  EXPECT_THAT(update(), says("FAILED", "peak_bytes.ub is 4096, and its budget is 2048"));
}

TEST_F(Regression, ExpectsFindingsOnEachChip) {
  extend("chips = ['310', '910b3']\nfindings = ['capacity']\nparams = {tile = 57344, n = 114688}");
  EXPECT_THAT(test(),
              says("on 310: the expected capacity was not found", "on 910b3: fails as expected"));
}

TEST_F(Regression, GoesOnPastABadScenarioAndWritesJunit) {
  update();
  write("s/a<b.toml", "kernal = 'copy'");
  write("s/crash.toml", "kernel = 'copy'\nparams.fault = 'crash'");
  const auto results = test_scenarios({"s"});
  EXPECT_EQ(summary_of(results), "1 passed, 1 failed, 1 invalid");
  EXPECT_THAT(to_junit(results), says(R"(tests="3" failures="1" errors="1")", "s/a&#60;b.toml",
                                      R"(<failure message="crash">)"));
  make_folder("empty");
  EXPECT_THAT(refusal_of([] { test_scenarios({"s", "empty"}); }), says("no scenario", "'empty'"));
}

Axis axis(const std::string& name, std::string_view values) {
  return {Axis::Of::parameter, name, parse_values(values)};
}

using Sweeping = InFolder;

TEST_F(Sweeping, ReadsListsAndRanges) {
  EXPECT_THAT(parse_values("a, 1..3,16..64:x2,64..200:64,[2,3]"),
              ElementsAre("a", "1", "2", "3", "16", "32", "64", "128", "192", "[2,3]"));
  EXPECT_THAT(parse_values("9223372036854775807..9223372036854775807"), testing::SizeIs(1));
  for (const char* range : {"4..1", "1..4:0", "0..8:x2", "1..x"}) {
    EXPECT_THAT(refusal_of([&] { parse_values(range); }), says(range, "Accepted"));
  }
  EXPECT_THAT(refusal_of([] { parse_shard("3/2"); }), says("3/2", "Accepted"));
  EXPECT_THAT(
      refusal_of([] { run_sweep({{"copy"}, {axis("n", "1..999"), axis("tile", "1..999")}}); }),
      says("999 x 999", "100,000"));
}

TEST_F(Sweeping, GivesEveryFailureARowAndNamesTheSmallest) {
  const auto statuses = [](const SweepTable& table) {
    std::vector<std::string_view> names(table.rows.size());
    for (const SweepRow& row : table.rows) names.at(row.point) = name_of(row.status);
    return names;
  };
  EXPECT_THAT(statuses(run_sweep({{"copy"}, {axis("fault", "refuse,crash,none")}})),
              ElementsAre("refused", "crash", "ok"));
  EXPECT_THAT(
      statuses(run_sweep({{.kernel = "copy", .timeout_seconds = 0.1}, {axis("fault", "hang")}})),
      ElementsAre("timeout"));

  const SweepTable table = run_sweep({{.kernel = "copy", .params = {{"broken_from", 1}}},
                                      {axis("n", "8192,4096,2048"), axis("tile", "2048,131072")}});
  EXPECT_THAT(statuses(table), ElementsAre("wrong", "no_fit", "wrong", "no_fit", "ok", "no_fit"));
  const std::string replay = "tiksim run copy -p broken_from=1 -p n=4096 -p tile=2048";
  EXPECT_EQ(table.smallest_failure()->command, replay);
  for (const std::string& text : {to_text(table, 5), to_json(table), to_csv(table), to_html(table)})
    EXPECT_THAT(text, says(replay, "UB needs"));
}

TEST_F(Sweeping, RefusesAMisspeltNameBeforeAnyPointRuns) {
  const SweepSettings shard{.shard = {1, 2}, .on_progress = [](Index, Index) { ADD_FAILURE(); }};
  const auto refusal = [&](const std::vector<Axis>& axes) {
    return refusal_of([&] { run_sweep({{"copy"}, axes}, shard); });
  };
  EXPECT_THAT(refusal({axis("tiles", "1..50")}), says("every point", "did you mean 'tile'"));
  EXPECT_THAT(refusal({axis("fault", "refuse,none,crash"), axis("tiles", "1,2")}),
              says("4 of them", "did you mean 'tile'"));
  EXPECT_THAT(refusal({{Axis::Of::figure, "clock_mz", {"900", "1000"}}}), says("'clock_mhz'"));

  EXPECT_EQ(summary_of(run_sweep({{"copy"}, {axis("fault", "none,rare"), axis("rarely", "1")}})),
            "2 points: 1 ok, 1 refused");
  EXPECT_EQ(run_sweep({{"copy"}, {axis("fault", "throw")}}).rows.at(0).status,
            SweepRow::Status::crash);
}

TEST_F(Sweeping, ShardedResumedAndWholeSweepsGiveTheSameRows) {
  const Sweep sweep{{"copy"},
                    {axis("tile", "1024,4096,131072"),
                     axis("fault", "none,=1+\"<b>"),
                     {Axis::Of::chip, "chip", {"310", "910b3"}}}};
  const SweepTable whole = run_sweep(sweep);
  EXPECT_THAT(to_csv(whole), says(R"("'=1+""<b>")")) << "a spreadsheet must not run it";
  EXPECT_THAT(to_html(whole), Not(says("<b>")));

  for (const Index i : {0, 1, 2}) {
    const SweepTable shard = run_sweep(sweep, {.workers = 2, .shard = {i, 3}});
    write(std::to_string(i) + ".csv", with_crlf_and_bom(to_csv(shard)));
  }
  EXPECT_EQ(merge_sweep({"2.csv", "0.csv", "1.csv"}), whole);
  EXPECT_THAT(refusal_of([] { merge_sweep({"0.csv", "1.csv"}); }), says("8 of 12 points"));
  std::string capitalised = to_csv(whole);
  write("capital.csv", capitalised.replace(capitalised.find("status"), 6, "Status"));
  EXPECT_EQ(merge_sweep({"capital.csv"}), whole);
  SweepTable edited = whole;
  edited.rows.front().time_us = 0;
  write("edited.csv", to_csv(edited));
  EXPECT_THAT(refusal_of([] { merge_sweep({"edited.csv"}); }), says("edited.csv:2", "time_us"));
  write("other.csv", to_csv(run_sweep({{"copy"}})));
  EXPECT_THAT(refusal_of([] { merge_sweep({"0.csv", "other.csv"}); }), says("another sweep"));

  const auto stop_after_five = [](Index done, Index) {
    if (done == 5) throw RequestError("stopped");
  };
  EXPECT_EQ(refusal_of([&] { run_sweep(sweep, {.on_progress = stop_after_five}); }), "stopped");
  Index kept = 0;
  Index ran = 0;
  EXPECT_EQ(run_sweep(sweep, {.on_resume = [&](Index rows) { kept = rows; },
                              .on_progress = [&](Index, Index) { ++ran; }}),
            whole);
  EXPECT_EQ(std::pair(kept, ran), (std::pair<Index, Index>(5, 7)));
}

using Tuner = InFolder;

TEST_F(Tuner, FindsTheSweepsBestAndSaysWhyOthersLose) {
  const SweepTable all =
      run_sweep({{"copy"}, {axis("tile", "1024,2048,8192,16384"), axis("buffers", "1,2")}});
  const Tuning tuning = tune({{"copy"}}, {.workers = 2});
  EXPECT_EQ(tuning.best.timing.value().cycles, all.rows.front().cycles);
  EXPECT_EQ(tuning.best.verified, true);
  EXPECT_EQ(tuning.unfit, 2);
  EXPECT_EQ(tuning.evaluated, 8 + 1);
  EXPECT_THAT(tuning.ranking.back().reason, says("us longer"));
  EXPECT_EQ(to_json(tuning, 9), to_json(tune({{"copy"}}), 9));
}

TEST_F(Tuner, PassesOverAFastPointThatIsWrong) {
  const Tuning tuning = tune({{.kernel = "copy", .params = {{"broken_from", 8192}, {"buffers", 2}}},
                              {axis("tile", "1024,8192")}});
  EXPECT_EQ(to_command(tuning.scenario),
            "tiksim run copy -p broken_from=8192 -p buffers=2 -p tile=1024");
  EXPECT_THAT(tuning.faulty, ElementsAre(says("tile=8192")));

  EXPECT_FALSE(
      tune({{.kernel = "copy", .params = {{"fault", "crash"}}}}, {.budget = 2}).best.passed());
  EXPECT_THAT(refusal_of([] { tune({{"copy"}, {axis("tiles", "1,2")}}); }),
              says("did you mean 'tile'"));
  EXPECT_THAT(refusal_of([] { tune({{"copy"}, {axis("tile", "131072,262144")}}); }),
              says("UB needs"));
  EXPECT_THAT(refusal_of([] { tune({{"copy"}, {axis("tile", "1024"), axis("buffers", "1")}}); }),
              says("nothing left to tune"));
}

TEST(Search, FindsAMinimumAtTheEdgeOfWhatFits) {
  // Larger is cheaper along the first two axes, as tiles are, until their sum no longer fits.
  const auto cost = [](const Point& p) {
    return 4.0 / static_cast<double>(1 + p[0]) + 4.0 / static_cast<double>(1 + p[1]) +
           0.1 * static_cast<double>(std::abs(p[2] - 5)) + (p[3] == 2 ? 0 : 0.3);
  };
  std::vector<std::pair<double, Point>> measured;
  search({.dimensions = {{8, true}, {8, true}, {8, true}, {3, false}},
          .start = {0, 0, 0, 0},
          .remaining = [&] { return 60 - std::ssize(measured); },
          .fit =
              [](const std::vector<Point>& points) {
                std::vector<bool> fit(points.size());
                for (std::size_t i = 0; i < fit.size(); ++i)
                  fit[i] = points[i][0] + points[i][1] <= 8;
                return fit;
              },
          .measure =
              [&](const std::vector<Point>& points) {
                std::vector<std::optional<double>> costs;
                costs.reserve(points.size());
                for (const Point& point : points)
                  costs.emplace_back(measured.emplace_back(cost(point), point).first);
                return costs;
              }});
  EXPECT_LE(measured.size(), 60);
  EXPECT_THAT(std::ranges::min(measured).second, ElementsAre(4, 4, 5, 2));
}

}  // namespace
}  // namespace tiksim::test
