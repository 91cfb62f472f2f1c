#include "rig.hpp"
#include "store/database.hpp"
#include "tiksim/saved_run.hpp"

namespace tiksim::test {
namespace {

using trace::Grouping;
using Shown = trace::View;
using Views = Traced;

TEST_F(Views, FiltersCombine) {
  record_relay();
  EXPECT_EQ(instructions().size(), 18U);
  EXPECT_EQ(instructions({.pipes = {Pipe::V, Pipe::MTE3}}).size(), 12U);
  EXPECT_EQ(instructions({.line = trace::LinePattern::parse("rig.cpp:1003")}).size(), 6U);
  EXPECT_EQ(instructions({.line = trace::LinePattern::parse("ig.cpp:1003")}).size(), 0U);

  const json stores = instructions({.cores = trace::CoreSet::parse("1"), .tensor = "y"});
  ASSERT_EQ(stores.size(), 3U);
  const json& last = stores[2];
  EXPECT_EQ(last["core"], "vector 1");
  EXPECT_EQ(last["line"], 1007);
  EXPECT_EQ(last["path"], "ub_to_gm");
  EXPECT_EQ(last["waited_for"], last["id"].get<Index>() - 1);
  EXPECT_EQ(last["operands"][0]["byte_offset"], 5 * kRelayTileBytes);
  EXPECT_THAT(text({Shown::instructions, {.tensor = "y"}}),
              ::testing::ContainsRegex(R"(y\[20480\] <- tile +8,192 +#16 vmuls on V)"));

  EXPECT_THAT(text({Shown::instructions, {.pipes = {Pipe::M}}}), HasSubstr("Nothing in the trace"));
  EXPECT_THAT(refusal_of([&] { instructions({.tensor = "til"}); }),
              HasSubstr("did you mean 'tile'"));
}

TEST(Selections, AreReadAsUsersTypeThem) {
  EXPECT_EQ(trace::Window::parse("1,800:2.5 US").cycles(1800), (trace::CycleRange{1800, 4500}));
  EXPECT_EQ(trace::parse_pipe("MTE2"), Pipe::MTE2);
  const auto cores = trace::CoreSet::parse("cube 0, vector2-3,7");
  EXPECT_TRUE(cores.contains({CoreKind::vector, 3}) && cores.contains({CoreKind::cube, 7}));
  EXPECT_FALSE(cores.contains({CoreKind::vector, 0}) || cores.contains({CoreKind::cube, 2}));

  for (const char* window : {"5", "1:2:3", "-1:", "1.5:", "1,5us:", "nan:", "2ms:"}) {
    EXPECT_THROW(trace::Window::parse(window), RequestError) << window;
  }
  for (const char* list : {"", "3-1", "cubes", "1-2-3", "0,"}) {
    EXPECT_THROW(trace::CoreSet::parse(list), RequestError) << list;
  }
}

TEST_F(Views, TotalsAgreeWhateverTheGrouping) {
  record_relay();
  const json all = instructions();
  for (const auto& [by, key] : {std::pair{Grouping::line, "lines"},
                                {Grouping::call, "calls"},
                                {Grouping::instruction, "instructions"},
                                {Grouping::pipe, "pipes"},
                                {Grouping::core, "cores"}}) {
    const json rows = ask({.view = Shown::totals, .by = by})[key];
    EXPECT_EQ(total(rows, "count"), 18) << key;
    EXPECT_EQ(total(rows, "bytes"), 12 * kRelayTileBytes) << key;
    EXPECT_EQ(total(rows, "cycles"), total(all, "busy") + total(all, "issuing")) << key;
  }
  EXPECT_EQ(total(ask({.view = Shown::totals, .by = Grouping::path})["paths"], "count"), 12);

  const json tile = ask({.view = Shown::totals, .by = Grouping::tensor})["tensors"][0];
  EXPECT_EQ(tile["tensor"], "tile");
  EXPECT_EQ(tile["count"], 18);
  EXPECT_EQ(tile["written_bytes"], 12 * kRelayTileBytes);
  EXPECT_EQ(tile["read_bytes"], 12 * kRelayTileBytes);
}

TEST_F(Views, TheBufferMapFollowsDoubleBuffering) {
  record_relay({{"blocks", 1}, {"copies", 2}});
  const json all = instructions();
  const auto addresses_at = [&](Index cycle) {
    std::vector<Index> addresses;
    const json map = ask({.view = Shown::buffers, .at = {static_cast<double>(cycle)}});
    for (const json& tensor : map["tensors"]) addresses.push_back(tensor["address"]);
    return addresses;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(addresses_at(0), ElementsAre());
  EXPECT_THAT(addresses_at(all[0]["start"]), ElementsAre(0));
  EXPECT_THAT(addresses_at(all[3]["start"]), ElementsAre(0, kRelayTileBytes));
  EXPECT_THAT(addresses_at(all[8]["end"]), ElementsAre(0));
  EXPECT_THAT(refusal_of([&] { addresses_at(1'000'000); }), HasSubstr("outside the trace"));
}

TEST_F(Views, TheTimelineKeepsBusyTime) {
  const TimingReport timing = *record_relay({{"blocks", 1}}).timing;
  const json lanes = ask({.view = Shown::timeline, .width = 37})["lanes"];
  ASSERT_EQ(lanes.size(), 4U);
  for (const json& lane : lanes) {
    EXPECT_EQ(lane["columns"].size(), 37U);
    EXPECT_EQ(lane["columns"][0], 0) << "the launch";
    const Pipe pipe = trace::parse_pipe(lane["pipe"].get<std::string>());
    EXPECT_NEAR(lane["busy"], timing.pipes[pipe].busy_us / timing.time_us, 1e-9);
  }
}

TEST_F(Views, WithOneBufferEveryInstructionIsCritical) {
  record_relay({{"blocks", 1}});
  const json all = instructions();
  const json path = ask({Shown::critical_path});
  std::map<Index, Index> on_path;
  for (const json& step : path["steps"]) {
    if (step["cause"] != "launch") on_path[step["id"]] += step["cycles"].get<Index>();
  }
  // Each answers for the time since the end of the one before.
  for (Index id = 1; id < 9; ++id) {
    EXPECT_EQ(on_path[id], all[id]["end"].get<Index>() - all[id - 1]["end"].get<Index>()) << id;
  }
  EXPECT_EQ(path["causes"][0]["cause"], "wait");
}

TEST_F(Views, TheCriticalPathCrossesToTheSlowCore) {
  record({"uneven", [](Tik& tik) {
            tik.launch(Unit::vector, 2, [](Core& core) {
              core.scalar_work(core.block_idx() == 0 ? 9000 : 10);
              core.block_barrier();
              core.scalar_work(core.block_idx() == 0 ? 10 : 7000);
            });
          }});
  std::map<std::string, Index> work;
  const json path = ask({Shown::critical_path});
  for (const json& step : path["steps"]) {
    if (step["op"] == "scalar_work") work[step["core"]] += step["cycles"].get<Index>();
  }
  EXPECT_NEAR(work["vector 0"], 9000, 10);
  EXPECT_NEAR(work["vector 1"], 7000, 10);
  EXPECT_THAT(text({Shown::critical_path}), HasSubstr("signal"));
}

TEST_F(Views, AStoppedRunShowsItsFinding) {
  record({"stuck", [](Tik& tik) {
            tik.launch(Unit::vector, 1, [](Core& core) { core.wait_flag(Pipe::MTE2, Pipe::V, 0); });
          }});
  EXPECT_THAT(text({}), HasSubstr("deadlock"));
  EXPECT_EQ(ask({})["report"]["findings"][0]["kind"], "deadlock");
  EXPECT_THAT(refusal_of([&] { instructions(); }), HasSubstr("a finding stopped it: deadlock"));
}

TEST_F(Views, TheSummaryHasTheAdviceAndTheLibrarysSource) {
  const Report report =
      record(find_kernel("matmul"), {.params = {{"cores", 2}}, .timing_only = true});
  EXPECT_THAT(text({}), HasSubstr(report.advice.at(0).title));
  EXPECT_THAT(ask({})["lines"][0]["source"].get<std::string>(), HasSubstr("multiply("));
}

TEST_F(Views, NamesAndSourceStayText) {
  record_awkward();
  EXPECT_EQ(instructions({.tensor = kAwkwardName})[0]["operands"][0]["tensor"], kAwkwardName);
  const json line = ask({})["lines"][0];
  EXPECT_EQ(line["file"], kAwkwardFile);
  EXPECT_EQ(line["source"], kAwkwardSource);
}

TEST_F(Views, DiffShowsWhatChanged) {
  const auto changes = [&](const fs::path& before) {
    std::ostringstream out;
    trace::diff(before, folder, {.json = true}, out);
    return json::parse(out.str());
  };
  const Report one = record_relay();
  const fs::path before = scratch.path() / "before";
  fs::rename(folder, before);
  const Report two = record_relay({{"tiles", 6}});

  json diff = changes(before);
  EXPECT_EQ(diff["cycles"], (json{{"before", one.timing->cycles}, {"after", two.timing->cycles}}));
  EXPECT_EQ(diff["settings"],
            json::parse(R"([{"name": "-p tiles", "before": "3", "after": "6"}])"));
  EXPECT_EQ(diff["bytes"][0],
            json::parse(R"({"path": "gm_to_ub", "before": 49152, "after": 98304})"));
  EXPECT_EQ(diff["pipes"].size(), 4U);
  EXPECT_EQ(diff["lines"].size(), 3U);
  EXPECT_EQ(changes(folder)["lines"], json::array());

  // An edit that adds a line above moves the load to where the product was.
  const auto edit = [](const fs::path& run, const std::string& sql) {
    trace::Database(run / kTraceFile, trace::Database::Mode::create, "").execute(sql);
  };
  const std::string source = "'load' || char(10) || 'double' || char(10) || 'store'";
  edit(before, "UPDATE frames SET line = (line - 1001) / 2; UPDATE files SET text = " + source);
  edit(folder,
       "UPDATE frames SET line = (line - 999) / 2; UPDATE files SET text = char(10) || " + source);
  diff = changes(before);
  ASSERT_EQ(diff["lines"].size(), 3U);
  for (const json& line : diff["lines"]) {
    EXPECT_EQ(line["line_after"], line["line_before"].get<int>() + 1) << line;
  }
}

}  // namespace
}  // namespace tiksim::test
