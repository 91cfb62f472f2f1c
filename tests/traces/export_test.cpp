#include <cmath>

#include "rig.hpp"
#include "support/program.hpp"
#include "tiksim/saved_run.hpp"

namespace tiksim::test {
namespace {

using trace::Format;

class Exports : public Traced {
 protected:
  /// Cube and vector cores, with flags between them.
  Report record_attention() {
    return record(find_kernel("sparse_attention"),
                  {.params = {{"heads", 1}, {"seq", 128}, {"dim", 64}}, .timing_only = true});
  }
};

/// For files with no quoted cell.
std::vector<std::map<std::string, std::string>> csv_rows(const fs::path& file) {
  std::vector<std::string> lines = split(contents(file), '\n');
  lines.pop_back();
  const std::vector<std::string> header = split(lines[0], ',');
  std::vector<std::map<std::string, std::string>> rows(lines.size() - 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string> cells = split(lines[i + 1], ',');
    EXPECT_EQ(cells.size(), header.size()) << file;
    for (std::size_t at = 0; at < header.size(); ++at) rows[i][header[at]] = cells.at(at);
  }
  return rows;
}

// Perfetto drops slices that overlap on a thread, and flows whose ends lie in no slice.
TEST_F(Exports, PerfettoGetsWhatItsImporterNeeds) {
  record_attention();
  const json events = json::parse(contents(exported(Format::perfetto, "t.json")))["traceEvents"];
  const auto ns = [](const json& us) { return std::llround(1000 * us.get<double>()); };
  std::map<int, std::set<std::pair<Index, Index>>> slices;
  std::map<int, std::string> lanes;
  std::set<std::string> counters;
  std::size_t count = 0;
  for (const json& event : events) {
    ASSERT_TRUE(event["pid"].is_number_integer()) << event;
    if (event["ph"] == "X") {
      slices[event["tid"]].emplace(ns(event["ts"]), ns(event["ts"]) + ns(event["dur"]));
      count += event["cat"] == "instruction" ? 1 : 0;
    }
    if (event["name"] == "thread_name") lanes[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "C") counters.insert(event["name"]);
  }
  EXPECT_EQ(count, instructions().size());
  EXPECT_THAT(counters, ::testing::IsSupersetOf({"GM read", "HBM read", "L1", "UB"}));
  for (const auto& [thread, spans] : slices) {
    EXPECT_TRUE(lanes.contains(thread));
    for (Index free = 0; const auto& [begin, end] : spans) {
      ASSERT_GE(begin, std::exchange(free, end)) << lanes[thread];
    }
  }

  std::map<Index, std::vector<json>> flows;
  for (const json& event : events) {
    if (event["ph"] != "s" && event["ph"] != "f") continue;
    flows[event["id"]].push_back(event);
    const Index at = ns(event["ts"]);
    EXPECT_TRUE(std::ranges::any_of(slices[event["tid"]], [&](const auto& span) {
      return span.first <= at && at < span.second;
    })) << event;
  }
  bool crosses_cores = false;
  for (const auto& [id, ends] : flows) {
    ASSERT_EQ(ends.size(), 2U);
    EXPECT_LT(ends[0]["ts"], ends[1]["ts"]);
    crosses_cores = crosses_cores || ends[0]["pid"] != ends[1]["pid"];
  }
  EXPECT_TRUE(crosses_cores);
}

TEST_F(Exports, MsprofTablesHaveTheVendorsColumns) {
  const Report report = record_attention();
  const fs::path out = exported(Format::msprof, "prof");
  for (const auto& [name, columns] :
       std::map<std::string, std::size_t>{{"OpBasicInfo", 9},
                                          {"PipeUtilization", 48},
                                          {"ArithmeticUtilization", 20},
                                          {"Memory", 38},
                                          {"MemoryL0", 12},
                                          {"MemoryUB", 10},
                                          {"L2Cache", 24},
                                          {"ResourceConflictRatio", 18}}) {
    EXPECT_EQ(csv_rows(out / (name + ".csv")).at(0).size(), columns) << name;
  }
  auto basics = csv_rows(out / "OpBasicInfo.csv").at(0);
  EXPECT_EQ(basics["Op Type"], "mix");
  EXPECT_NEAR(std::stod(basics["Task Duration(us)"]), report.timing->time_us, 1e-6);

  auto pipes = csv_rows(out / "PipeUtilization.csv");
  EXPECT_EQ(pipes.at(2)["sub_block_id"], "vector1");
  EXPECT_EQ(pipes[0]["aiv_vec_ratio"], "NA");
  EXPECT_EQ(pipes[0]["aic_icache_miss_rate"], "NA");
  const auto column_sum = [&](const std::string& file, const std::string& column) {
    double sum = 0;
    for (auto& row : csv_rows(out / file)) sum += row[column] == "NA" ? 0 : std::stod(row[column]);
    return sum;
  };
  EXPECT_NEAR(
      column_sum("PipeUtilization.csv", "aic_cube_time(us)") / std::stod(basics["Block Dim"]),
      report.timing->pipes[Pipe::M].busy_us, 1e-5);
  EXPECT_EQ(column_sum("ArithmeticUtilization.csv", "aic_cube_fops"), 2 * report.macs);
  EXPECT_EQ(column_sum("Memory.csv", "GM_to_L1_datas(KB)") * 1024,
            report.bytes.at({Buffer::GM, Buffer::L1}));
  EXPECT_TRUE(fs::exists(out / "simulator/core0.cubecore0/core0.cubecore0_instr_exe.csv"));

  record({"relay", relay}, {.chip = load_chip("310")});
  exported(Format::msprof, "prof");
  EXPECT_EQ(csv_rows(out / "PipeUtilization.csv").at(0).size(), 15U);
  EXPECT_FALSE(fs::exists(out / "simulator/core0.cubecore0")) << "it is of the earlier export";
}

TEST_F(Exports, InsightGetsItsFlavourOfTrace) {
  for (const bool manual : {true, false}) {
    record_relay({{"manual", manual}, {"blocks", 1}, {"tiles", 1}});
    const fs::path out = exported(Format::msprof, "prof") / "simulator";
    const std::string all = contents(out / "trace.json");
    EXPECT_TRUE(all.starts_with(R"({"profilingType":"op")"));
    std::map<std::string, std::string> phases;
    const json events = json::parse(all)["traceEvents"];
    for (const json& event : events) {
      EXPECT_EQ(event["pid"], "core0.veccore0");
      if (event["ph"] == "M") continue;
      phases[event.value("id", "work")] +=
          event["ph"].get<std::string>() + ':' + event["tid"].get<std::string>() + ' ';
    }
    EXPECT_EQ(phases,
              (std::map<std::string, std::string>{
                  {"work", "X:MTE2 X:VECTOR X:MTE3 "},
                  {"core0.veccore0_0", "B:MTE2 E:MTE2 B:VECTOR E:VECTOR s:MTE2 t:VECTOR "},
                  {"core0.veccore0_1", "B:VECTOR E:VECTOR B:MTE3 E:MTE3 s:VECTOR t:MTE3 "}}));
    EXPECT_THAT(all, HasSubstr(manual ? "PIPE:VEC,TRIGGERPIPE:MTE3,FLAGID:0," : "FLAGID:NA,"));
    EXPECT_EQ(json::parse(contents(out / "core0.veccore0/trace.json"))["traceEvents"][0]["pid"],
              60);
    EXPECT_THAT(contents(out / "core0.veccore0/core0.veccore0_instr_exe.csv"),
                HasSubstr("\nMOV_OUT_TO_UB,0,MTE2,1,"));
  }
}

TEST_F(Exports, GtkWaveReadsTheVcd) {
  record_relay({{"blocks", 1}});
  const fs::path fst = scratch.path() / "t.fst";
  const ProgramResult converted = run_program({"vcd2fst", exported(Format::vcd, "t.vcd"), fst});
  ASSERT_TRUE(converted.succeeded) << converted.output;
  EXPECT_EQ(converted.output, "");

  // What comes back out of GTKWave's own format has the vector unit busy for the right time.
  std::string code;
  Index now = 0;
  Index picoseconds = 0;
  const std::string back = run_program({"fst2vcd", fst}).output;
  for (const std::string& line : split(back, '\n')) {
    if (line.ends_with(" v_busy $end")) code = split(line, ' ')[3];
    if (line.starts_with('#')) now = std::stoll(line.substr(1));
    if (line == '1' + code) picoseconds -= now;
    if (line == '0' + code) picoseconds += now;
  }
  EXPECT_NEAR(picoseconds, total(instructions({.pipes = {Pipe::V}}), "busy") * 1e6 / 1800, 3);
  EXPECT_THAT(back, HasSubstr("svmuls "));
}

TEST_F(Exports, NamesStayText) {
  record_awkward();
  const json events = json::parse(contents(exported(Format::perfetto, "t.json")))["traceEvents"];
  EXPECT_EQ(events[0]["args"]["operands"], kAwkwardName);

  const fs::path out = exported(Format::msprof, "prof");
  const std::string quoted = R"(=1+1,""'</script><img src=x onerror=alert(1)>)";
  EXPECT_THAT(contents(out / "OpBasicInfo.csv"), HasSubstr("\n\"'" + quoted + "\",vector,"));
  const fs::path core = out / "simulator/core0.veccore0";
  EXPECT_THAT(contents(core / "core0.veccore0_instr_exe.csv"),
              HasSubstr("dst:" + quoted + ",\"\n"));
  EXPECT_THAT(contents(core / "core0.veccore0_code_exe.csv"),
              HasSubstr("\n'" + kAwkwardFile + ":2,1,"));
  EXPECT_THAT(json::parse(contents(core / "trace.json"))["traceEvents"][0]["args"]["detail"]
                  .get<std::string>(),
              HasSubstr(kAwkwardName));
}

TEST_F(Exports, NeverOverwriteTheRun) {
  record_relay();
  EXPECT_THAT(refusal_of([&] { trace::export_run(folder, Format::vcd, folder / kTraceFile); }),
              HasSubstr("is part of the saved run"));
  EXPECT_EQ(instructions().size(), 18U);
}

}  // namespace
}  // namespace tiksim::test
