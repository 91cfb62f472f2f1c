// Tensor files, scenario files and saved reports.
#include <fmt/format.h>

#include "tiksim/matchers.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/saved_run.hpp"
#include "tiksim/tensor_file.hpp"
#include "tiksim/tik.hpp"
#include "workspace.hpp"

namespace tiksim::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
namespace fs = std::filesystem;

class TensorFile : public InFolder {
 protected:
  /// Writes x.npy as the format's description in numpy.lib.format has it.
  static void write_npy(const std::string& descr, const std::string& shape, const std::string& data,
                        bool fortran = false, char version = 1) {
    const std::string header = "{'descr': '" + descr +
                               "', 'fortran_order': " + (fortran ? "True" : "False") +
                               ", 'shape': " + shape + ", }  \n";
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(header.size());
    write("x.npy", "\x93NUMPY"s + version + '\0' + length + header + data);
  }

  std::vector<double> load(DType dtype, const Shape& shape, const char* file = "x.npy") {
    return load_tensor(file, {"x", dtype, shape}, notes).to_doubles();
  }
  std::string refusal(DType dtype, const Shape& shape, const char* file = "x.npy") {
    return refusal_of([&] { load(dtype, shape, file); });
  }

  std::vector<std::string> notes;
};

TEST_F(TensorFile, ReadsEveryVersionOrderAndByteOrder) {
  for (const char version : {1, 2, 3}) {
    write_npy("|i1", "(2, 3)", "\1\2\3\4\5\6", false, version);
    EXPECT_THAT(load(DType::i8, {2, 3}), ElementsAre(1, 2, 3, 4, 5, 6));
  }
  write_npy("|i1", "(2, 3)", "\1\4\2\5\3\6", true);
  EXPECT_THAT(load(DType::i8, {2, 3}), ElementsAre(1, 2, 3, 4, 5, 6));
  write_npy(">f2", "(2,)", "\x3C\x00\xC1\x00"s);
  EXPECT_THAT(load(DType::f16, {2}), ElementsAre(1, -2.5));
  for (const char* descr : {"<u2", "<i2", "<V2"}) {
    write_npy(descr, "(1,)", "\xC0\x3F");
    EXPECT_THAT(load(DType::bf16, {1}), ElementsAre(1.5));
  }
  write_npy("<i4", "()", "\7\0\0\0"s);
  EXPECT_THAT(load(DType::i32, {1}), ElementsAre(7));
  write_npy("<f4", "(0, 3)", "", true);
  EXPECT_THAT(load(DType::f32, {0, 3}), ElementsAre());
  EXPECT_THAT(notes, ElementsAre());
}

TEST_F(TensorFile, NarrowsWithANoteButNeverOutOfRange) {
  save_tensor("x.npy", Array::from_doubles(DType::f64, {2}, std::array{0.5, 2049.0}));
  EXPECT_THAT(load(DType::f16, {2}), ElementsAre(0.5, 2048));
  EXPECT_THAT(notes, ElementsAre(says("from f64 to f16", "1 of 2 values rounded")));

  save_tensor("x.npy", Array::from_doubles(DType::i64, {2}, std::array{1.0, 300.0}));
  EXPECT_THAT(refusal(DType::i8, {2}), says("[1] is 300", "i8"));
  EXPECT_THAT(refusal(DType::f16, {2}), says("holds i64", "needs f16"));
}

TEST_F(TensorFile, NamesWhatIsWrongWithIt) {
  write_npy("|i1", "(2, 3)", "12345");
  EXPECT_THAT(refusal(DType::i8, {3, 2}), says("x.npy", "[2, 3]", "[3, 2]"));
  EXPECT_THAT(refusal(DType::i8, {2, 3}), says("5 bytes", "6 elements"));
  write_npy("<c8", "(1,)", "12345678");
  EXPECT_THAT(refusal(DType::f32, {1}), says("'<c8'", "Accepted"));
  write_npy("|i1", "(99999999999999999999,)", "");
  EXPECT_THAT(refusal(DType::i8, {1}), says("shape"));
  write("x.npy", "1, 2, 3");
  EXPECT_THAT(refusal(DType::i8, {3}), says("not a .npy file"));
  EXPECT_THAT(refusal(DType::i8, {3}, "absent.npy"), says("absent.npy", "No such file"));
}

TEST_F(TensorFile, SavesWhatNumpyWould) {
  const Array array = Array::from_doubles(DType::f16, {1}, std::array{1.0});
  save_tensor("x.npy", array);
  EXPECT_EQ(read("x.npy"),
            "\x93NUMPY\1\0\x76\0{'descr': '<f2', 'fortran_order': False, 'shape': (1,), }"s +
                std::string(60, ' ') + "\n\x00\x3C"s);
  save_tensor("X.BIN", array);
  EXPECT_EQ(read("X.BIN"), "\x00\x3C"s);
  EXPECT_THAT(load(DType::f16, {1}, "X.BIN"), ElementsAre(1));
}

using ScenarioFile = InFolder;

constexpr std::string_view kEveryKey = R"(kernel = "k.cpp:second"
chip = 310
l2 = "Warm"
seed = 7
timeout = 2.5
suppress = ["layout"]
findings = "race"
[params]
m = 64
shape = [2, 3]
[set]
cores.cube = 1
[inputs]
a = "data/ä b.npy"
[tolerance]
cycles = "2%"
bytes = 32
[budget]
peak_bytes.ub = 1024
)";

TEST_F(ScenarioFile, KeepsItsMeaningAsNotepadAndAsWeSaveIt) {
  write("in/s.toml", with_crlf_and_bom(kEveryKey));
  write("out/s.toml", to_toml(load_scenario("in/s.toml"), "out"));
  for (const std::string folder : {"in", "out/../in"}) {
    const Scenario scenario = load_scenario(folder.substr(0, folder.find('/')) + "/s.toml");
    EXPECT_EQ(to_command(scenario),
              fmt::format("tiksim run {0}/k.cpp:second --chip 310 -p m=64 -p shape=2,3 "
                          "--set cores.cube=1 --in 'a={0}/data/ä b.npy' --suppress layout "
                          "--l2 warm --seed 7 --timeout 2.5",
                          folder));
    const Expectations& expected = scenario.expectations;
    EXPECT_THAT(expected.findings, ElementsAre(Kind::race));
    EXPECT_EQ(expected.drift.at("cycles").fraction, 0.02);
    EXPECT_EQ(expected.drift.at("bytes").absolute, 32);
    EXPECT_EQ(expected.budget.at("peak_bytes.ub"), 1024);
  }
}

TEST_F(ScenarioFile, NamesTheLineTheCauseAndTheMend) {
  const auto refusal = [](const std::string& text) {
    write("s.toml", "kernel = 'matmul'\n" + text);
    return refusal_of([] { load_scenario("s.toml"); });
  };
  EXPECT_THAT(refusal("chp = '310'"), says("s.toml:2", "did you mean 'chip'"));
  EXPECT_THAT(refusal("[param]\nm = 1"), says("s.toml:3", "did you mean 'params'"));
  EXPECT_THAT(refusal("seed = -1"), says("'seed'", "at least 0"));
  EXPECT_THAT(refusal("[budget]\ncycle = 5"), says("did you mean 'cycles'"));
  EXPECT_THAT(refusal("[tolerance]\ncycles = 'few'"), says("\"2%\""));
  EXPECT_THAT(refusal("format_version = 2"), says("newer tiksim"));
  EXPECT_THAT(refusal("chip = 910b3"), says("s.toml:2", "not TOML"));
  EXPECT_THAT(refusal("a.a.a.a.a.a.a.a.a.a = 1"), says("deeper than 8"));
  EXPECT_THAT(refusal("a = " + std::string(100'000, '[')), says("s.toml:2"));
  EXPECT_THAT(refusal(std::string(1 << 20, ' ')), says("limit of 1,048,576 bytes"));
}

using SavedRun = InFolder;

TEST_F(SavedRun, ReadsBackAndRunsAgainToTheSameReport) {
  const Report report =
      run_scenario({.kernel = "elementwise", .chip = "910a", .params = {{"n", 3000}}, .seed = 3},
                   {.out = "run"});
  EXPECT_EQ(report.verified, true);
  EXPECT_EQ(to_json(load_report("run")), read("run/report.json"));
  EXPECT_EQ(to_json(run_scenario(load_scenario("run/scenario.toml"))), read("run/report.json"));

  ASSERT_TRUE(fs::exists("run/y.npy"));
  run_scenario({.kernel = "elementwise", .params = {{"n", 64}}, .timing_only = true},
               {.out = "run"});
  EXPECT_FALSE(fs::exists("run/y.npy")) << "it would be taken for the new run's output";

  EXPECT_THAT(refusal_of([] { parse_report(R"({"format_version": 2})"); }),
              says("format_version is 2"));
  EXPECT_THAT(refusal_of([] { parse_report(std::string(100'000, '[')); }),
              says("nests too deeply"));
}

TEST_F(SavedRun, AFailedWriteLeavesTheEarlierFile) {
  write("kept.txt", "earlier");
  const auto fail = [](std::ostream& out) { out.put('x').setstate(std::ios::badbit); };
  EXPECT_THAT(refusal_of([&] { stream_file("kept.txt", fail); }), says("cannot write 'kept.txt'"));
  EXPECT_EQ(read("kept.txt"), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 1);
}

// The library has a kernel of this name too.
TIKSIM_KERNEL(stream, tik) {
  const Index burst = tik.param("burst", 8, "");
  if (burst == 0) throw std::runtime_error("stop");
  auto y = tik.output<half>("y", {128});
  tik.launch(Unit::vector, 1, [&](Core& core) {
    auto ones = core.ub<half>("ones", {128});
    core.vector_dup(ones, 1.0, {});
    core.data_move(y, ones, {.burst = burst});
  });
}

TEST(Matchers, FailWhereTheyShould) {
  using namespace matchers;
  using testing::Not;
  const Result unchecked = run(find_kernel("stream"));
  EXPECT_THAT(unchecked, Passes());
  EXPECT_THAT(unchecked, Not(IsVerified()));
  EXPECT_THAT(unchecked, Not(HasOutput("y", testing::Each(2.0))));
  EXPECT_THAT(unchecked, Not(HasOutput("z", testing::_)));
  EXPECT_THAT(unchecked, TakesAtMostCycles(unchecked.report.timing.value().cycles));
  EXPECT_THAT(unchecked, Not(TakesAtMostCycles(unchecked.report.timing.value().cycles - 1)));

  const Result stopped = run(find_kernel("stream"), {.params = {{"burst", 0}}});
  EXPECT_THAT(stopped, HasFinding(Kind::crash));
  EXPECT_THAT(stopped, Not(HasFinding(Kind::crash, says("go"))));
  EXPECT_THAT(stopped, Not(HasFinding(Kind::race)));
  EXPECT_THAT(stopped, Not(HasNoFindings()));
  EXPECT_THAT(stopped, Not(TakesAtMostCycles(1'000'000)));
}

TEST(ReportText, SaysWhyTheLimitIsNotTheLongestBar) {
  Report report = run(find_kernel("stream"), {}).report;
  TimingReport& timing = report.timing.value();
  timing.pipes = {};
  timing.pipes[Pipe::V].busy_us = timing.time_us / 2;
  timing.pipes[Pipe::MTE2].busy_us = timing.time_us / 3;
  timing.limiting_pipe = Pipe::MTE2;
  EXPECT_THAT(to_text(report), says("limited by MTE2", "MTE2 is the busiest pipe on one kind"));
  timing.limiting_pipe = Pipe::V;
  EXPECT_THAT(to_text(report), Not(says("one kind of core")));
}

TEST(ReportText, CountsAndPlacesMismatchesWithNanAmongThem) {
  std::vector<double> expected(128, 1);
  expected[5] = std::numeric_limits<double>::quiet_NaN();
  expected[70] = 2;
  const Report report = run(find_kernel("stream"),
                            {.expect = {{"y", Array::from_doubles(DType::f32, {128}, expected)}}})
                            .report;
  EXPECT_EQ(report.verified, false);
  EXPECT_THAT(to_text(report), says("FAILED", "2 of 128", "[5]", "[70]"));
  EXPECT_EQ(to_json(parse_report(to_json(report))), to_json(report));
}

}  // namespace
}  // namespace tiksim::test
