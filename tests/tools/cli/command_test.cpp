// The tiksim command, as a shell runs it.
#include <dlfcn.h>
#include <sys/wait.h>

#include "tiksim/text.hpp"
#include "workspace.hpp"

namespace tiksim::test {
namespace {

using testing::Not;

class Command : public InFolder {
 protected:
  /// Standard output and standard error, then "exit N".
  static std::string shell(const std::string& script) {
    write(".script", "PATH='" TIKSIM_BIN "':$PATH\n" + script);
    // A test run that was started in the background ignores Ctrl-C, and would pass that on.
    // NOLINTNEXTLINE(bugprone-command-processor): these tests are shell scripts
    const int status = std::system(
        "timeout -s KILL 120 env --default-signal bash .script </dev/null >.output 2>&1");
    return read(".output") + "exit " + std::to_string(WEXITSTATUS(status));
  }

  static std::string tiksim(const std::string& words) { return shell("tiksim " + words); }
};

TEST_F(Command, ListsDescribesAndRuns) {
  EXPECT_THAT(tiksim("list"), says("dsd_matmul", "910b3 (default)", "exit 0"));
  EXPECT_THAT(tiksim("describe matmul -p m=48"), says("tile_m", "[48, 1024]", "exit 0"));
  EXPECT_THAT(tiksim("describe Ascend910A --json"), says("documented", "exit 0"));

  write("s.toml", "kernel = 'matmul'\nchip = '310'\n[params]\nm = 16\nn = 32\nk = 64");
  EXPECT_THAT(tiksim("run s.toml --chip 910B1 -p m=48 --out 'r 1'"),
              testing::StartsWith("matmul on 910b1: verified"));
  EXPECT_THAT(read("r 1/report.json"), says("\"macs\": 98304"));
  EXPECT_EQ(tiksim("run 'r 1/scenario.toml' --json"), read("r 1/report.json") + "exit 0");
  EXPECT_THAT(tiksim("run s.toml -p m=48 --seed 1 --expect 'c=r 1/c.npy'"),
              says("FAILED", "exit 1"));
}

TEST_F(Command, TracesInspectsAndExports) {
  const std::string run = "run elementwise -p n=50000 ";
  EXPECT_THAT(tiksim(run + "--trace --out 'r 1'"), says("verified", "exit 0"));
  EXPECT_THAT(tiksim("inspect 'r 1' --critical-path"), says("elementwise.cpp:", "exit 0"));
  EXPECT_THAT(tiksim("inspect 'r 1' --core 0 --pipe V"), says("vadd", "exit 0"));
  EXPECT_THAT(tiksim(run + "--trace-cores 0 --chip 310 --out few"), says("exit 0"));
  EXPECT_THAT(tiksim("inspect few --by core"), says("only 1 of 2 cores", "exit 0"));
  EXPECT_THAT(tiksim(run + "-p op=relu --out plain"), says("exit 0"));
  EXPECT_THAT(tiksim("diff 'r 1' plain"), says("-p op", "relu", "exit 0"));
  EXPECT_EQ(tiksim("export 'r 1' -o R.HTML"), "exit 0");
  EXPECT_THAT(read("R.HTML"), testing::StartsWith("<!doctype html>"));

  const std::string whole = read("r 1/trace.db");
  write("cut/trace.db", whole.substr(0, whole.size() / 2));
  for (const auto& [words, cause] : std::vector<std::pair<std::string, std::string>>{
           {run + "--trace", "add --out DIR"},
           {"inspect plain", "holds no trace.db"},
           {"inspect cut", "truncated"},
           {"export cut -o t.vcd", "truncated"},
           {"diff cut plain", "truncated"},
           {"inspect few --timeline --by line", "--timeline does not go with --by"},
           {"export few -o t.txt", "add --format"}}) {
    EXPECT_THAT(tiksim(words), says(cause, "exit 2")) << words;
  }
  EXPECT_THAT(shell("ulimit -f 100; tiksim " + run + "--timing-only --trace --out 'r 1'"),
              says("cannot write the trace", "exit 2"));
  EXPECT_TRUE(read("r 1/trace.db") == whole);
}

TEST_F(Command, RefusesAWrongRequestWithItsCauseAndWhatIsAccepted) {
  write("short.bin", "1234");
  for (const auto& [words, cause] : std::vector<std::pair<std::string, std::string>>{
           {"swep", "did you mean 'sweep'"},
           {"run", "TARGET is missing"},
           {"run matmull", "did you mean 'matmul'"},
           {"run matmul --timingonly", "did you mean '--timing-only'"},
           {"run matmul --timing", "did you mean '--timing-only'"},
           {"run matmul --chip 910b", "did you mean '910b1'"},
           {"run matmul --out ''", "the value of --out is empty"},
           {"run matmul --chip 920", "Accepted: 310, 910_9362"},
           {"run matmul -p tilem=16", "did you mean 'tile_m'"},
           {"run matmul -p m", "NAME=VALUE"},
           {"run matmul -p m=0", "from 1 to 1048576"},
           {"run matmul -p m=99999999999999999999", "from 1 to 1048576"},
           {"run matmul -p dtype=f8", "one of f16, bf16"},
           {"run matmul --in x=short.bin", "Accepted: a, b"},
           {"run matmul --in a=short.bin", "holds 4 bytes"},
           {"run absent.cpp", "No such file"},
           {"run matmul -j 0", "from 1 to 512"},
           {"sweep matmul -p m=1..99999999999", "limit of 100,000"},
           {"list >/dev/full", "No space left"}}) {
    EXPECT_THAT(tiksim(words), says(cause, "exit 2")) << words;
  }
}

TEST_F(Command, RefusesWhatMemoryCannotHold) {
  const std::string limited = "ulimit -v 150000; tiksim ";
  if (dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr) {
    GTEST_SKIP() << "a sanitizer needs all the address space";
  }
  EXPECT_THAT(shell(limited + "run matmul -p m=16 --timing-only"), says("exit 0"));
  EXPECT_THAT(shell(limited + "run elementwise -p n=9e9"), says("exit 2"));
  EXPECT_THAT(shell(limited + "run matmul -p m=131072"), says("too little memory", "exit 2"));
  EXPECT_THAT(shell(limited + "run elementwise -p n=1e6 -j 64"),
              testing::AnyOf(says("exit 0"), says("memory", "exit 2")));
  // Here only the host reference lacks room.
  EXPECT_THAT(shell(limited + "run matmul -p m=16"), says("too little memory", "exit 2"));
}

TEST_F(Command, ReplacesNoFileThatItReadsOrThatNoRunSaved) {
  const std::string run = "run elementwise -p n=64 ";
  ASSERT_THAT(shell("tiksim " + run + "--out run && tiksim " + run + "--out run"), says("exit 0"));
  write("s.toml", "kernel = 'elementwise'");
  for (const char* file : {"a.d/y.npy", "b.d/scenario.toml", "c.d/report.json"})
    write(file, "mine");

  const std::string before = shell("cksum s.toml run/* *.d/*");
  for (const std::string& words :
       {run + "--seed 1 --out run --expect y=run/y.npy", run + "--out a.d", run + "--out b.d",
        run + "--out c.d", std::string("run run/scenario.toml --seed 1 --out run"),
        std::string("sweep s.toml -p n=64 --csv ./s.toml")}) {
    EXPECT_THAT(tiksim(words), says("would replace", "exit 2")) << words;
  }
  EXPECT_EQ(shell("cksum s.toml run/* *.d/*"), before);
}

TEST_F(Command, CompilesAgainWhatTheCacheHoldsOnlyInPart) {
  const std::string run =
      "tiksim run " + shell_word((repository() / "kernels/tutorial/axpy.asc").string());
  EXPECT_THAT(shell(run + " >/dev/null && truncate -s 9000 .cache/*/*.so && " + run),
              says("main returned 0", "exit 0"));
}

TEST_F(Command, LosesNoEarlierResultToAFullDiskOrATypo) {
  ASSERT_THAT(tiksim("run elementwise -p n=64 --out run"), says("exit 0"));
  const std::string saved = shell("ls -A run; cksum run/*");
  EXPECT_THAT(shell("ulimit -f 64; tiksim run elementwise -p n=65536 --out run"),
              says("cannot write", "exit 2"));
  EXPECT_EQ(shell("ls -A run; cksum run/*"), saved);

  ASSERT_THAT(tiksim("sweep elementwise -p n=32 --csv rows.csv"), says("exit 0"));
  const std::string earlier = read("rows.csv");
  EXPECT_THAT(tiksim("sweep elementwise -p nn=64,128 --csv rows.csv"), says("'nn'", "exit 2"));
  EXPECT_EQ(read("rows.csv"), earlier);
  EXPECT_THAT(tiksim("sweep elementwise -p n=64,128 --csv /dev/full"), says("No space", "exit 2"));
  EXPECT_THAT(tiksim("sweep elementwise -p n=64,128 --csv rows.csv"),
              says("Resuming after 2 points", "exit 0"));
}

TEST_F(Command, ReplacesOnlyWhatTheSameOptionWrote) {
  write("s.toml", "kernel = 'elementwise'\n[params]\nn = 64\n");
  ASSERT_THAT(shell("tiksim run s.toml --trace --out run && tiksim test --update s.toml"),
              says("exit 0"));
  for (const std::string command :
       {"sweep s.toml --csv", "sweep s.toml --html", "test s.toml --junit",
        "tune s.toml --budget 1 --save", "accuracy --only bw_mul_b1 --svg",
        "export run --format html -o", "export run --format vcd -o",
        "export run --format perfetto -o"}) {
    write("mine.toml", "kernel = 'matmul'\n[params]\nm = 16  # By hand.\n");
    const std::string mine = read("mine.toml");
    EXPECT_THAT(tiksim(command + " mine.toml"), says("would replace", "exit 2")) << command;
    EXPECT_EQ(read("mine.toml"), mine);
    EXPECT_THAT(
        shell("rm -f new.toml; for i in 1 2; do tiksim " + command + " new.toml || exit; done"),
        says("exit 0"))
        << command;
  }
  write("profile/PipeUtilization.csv", "from a board");
  EXPECT_THAT(tiksim("export run --format msprof -o profile"), says("real profile", "exit 2"));
  EXPECT_THAT(shell("for i in 1 2; do tiksim export run --format msprof -o own || exit; done"),
              says("exit 0"));
  write("other/trace.db", "mine");
  EXPECT_THAT(tiksim("run s.toml --trace --out other"), says("would replace", "exit 2"));
  write("s.baseline", "my notes");
  EXPECT_THAT(tiksim("test --update s.toml"), says("exit 2"));
  EXPECT_EQ(read("s.baseline"), "my notes");
}

TEST_F(Command, PrintsJsonForARefusalToo) {
  EXPECT_THAT(shell("tiksim run matmul -p mm=1 --json 2>/dev/null"),
              says("{", "\"error\": ", "'mm'", "\"status\": 2", "exit 2"));
}

TEST_F(Command, TakesATolerancePerOutputAndABudgetPerChip) {
  ASSERT_THAT(tiksim("run elementwise -p n=64 --out other --seed 1"), says("exit 0"));
  const std::string run = "run elementwise -p n=64 --expect y=other/y.npy ";
  EXPECT_THAT(tiksim(run + "--atol 100 --atol y=0"), says("exit 1"));
  EXPECT_THAT(tiksim(run + "--atol y=100 --out run"), says("atol 100", "exit 0"));
  EXPECT_THAT(tiksim("run run/scenario.toml"), says("atol 100", "exit 0"));
  EXPECT_THAT(tiksim(run + "--rtol z=1"), says("'z'", "exit 2"));

  const std::string scenario =
      "kernel = 'elementwise'\nchips = ['910b3', '910a']\n[params]\nn = 64\n[budget]\ncycles = 1\n";
  write("s.toml", scenario + "[budget.Ascend910A]\ncycles = 1e6\n");
  EXPECT_THAT(tiksim("test --update s.toml"),
              says("on 910b3: cycles over budget", "updated s.toml on 910a"));
  write("s.toml", scenario + "[budget.910b4]\ncycles = 1e6\n");
  EXPECT_THAT(tiksim("test s.toml"), says("s.toml:8", "'910b4'", "exit 2"));
}

TEST_F(Command, OpensEveryFileOfTheFirstRelease) {
  std::filesystem::copy(repository() / "tests/released/v1", ".",
                        std::filesystem::copy_options::recursive);
  for (const char* command :
       {"describe chip.toml", "run matmul -p m=32 --chip whole_chip.toml",
        "run attention_run/scenario.toml --expect y=attention_run/y.npy",
        "inspect attention_run --critical-path", "inspect attention_run --by line",
        "diff attention_run attention_run", "export attention_run -o page.html",
        "export attention_run -o events.json", "merge shard1.csv shard2.csv",
        "accuracy measurements.csv"}) {
    EXPECT_THAT(tiksim(command), says("exit 0")) << command;
  }
  // Cycles may move with the model, but then the kernel is not blamed.
  EXPECT_THAT(tiksim("test scenarios"),
              testing::AnyOf(says("2 passed"), says("tiksim or the chip model has changed")));
}

constexpr std::string_view kUnrulyKernel = R"(#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <tiksim/tik.hpp>
#include "über size.hpp"
TIKSIM_KERNEL(unruly, tik) {
  const std::string fault = tik.param("fault", "none", "");
  tik.figure("size", kSize);
  std::puts("chatter");
  tik.launch(tiksim::Unit::vector, 1, [&](tiksim::Core& core) {
    if (fault == "throw") throw std::runtime_error("out of luck");
    if (fault == "crash") *static_cast<volatile int*>(nullptr) = 1;
    if (fault == "spin") for (volatile int i = 0;;) i = 1;
    auto t = core.ub<tiksim::half>("t", {128});
    do core.vector_dup(t, 1.0, {}); while (fault == "issue");
    if (fault == "ctrl-c" && std::remove("press") == 0) kill(getppid(), SIGINT), pause();
  });
}
)";

// One test, since each compilation takes a second.
TEST_F(Command, CompilesCachesAndSupervisesAUsersKernel) {
  write("k.cpp", with_crlf_and_bom(kUnrulyKernel));
  write("über size.hpp", "constexpr long kSize = 11;");
  write("counting-c++", "echo >>compilations; exec c++ \"$@\"");
  const auto command = [](const std::string& words) {
    return shell("export CXX='sh counting-c++' TIKSIM_CXXFLAGS=-O0\n" + words);
  };
  const auto run = [&](const std::string& options) {
    return command("tiksim run k.cpp " + options);
  };

  EXPECT_THAT(run("--json --out run 2>/dev/null"),
              testing::AllOf(says("\"size\": 11", "exit 0"), Not(says("chatter"))));
  EXPECT_THAT(run("-p fault=throw"), says("[crash]", "out of luck", "exit 1"));
  EXPECT_THAT(run("-p fault=crash --json"), says("\"kind\": \"crash\"", "\"line\": 12", "exit 1"));
  EXPECT_THAT(run("-p fault=spin --timeout 0.1"), says("[timeout]", "exit 1"));
  EXPECT_THAT(run("-p fault=issue --max-instructions 999"),
              says("[timeout]", "k.cpp:15", "exit 1"));

  const std::string report = read("run/report.json");
  write("press", "");
  EXPECT_THAT(run("-p fault=ctrl-c --out run; echo status $?"), says("status 130"));
  EXPECT_EQ(read("run/report.json"), report);
  EXPECT_EQ(shell("ls -A run"), "report.json\nscenario.toml\nexit 0");

  write("press", "");
  const std::string sweep = "tiksim sweep k.cpp -j 1 -p fault=a,b,ctrl-c,d --csv ";
  EXPECT_THAT(command(sweep + "resumed.csv"), says("The same command resumes"));
  EXPECT_THAT(command(sweep + "resumed.csv"),
              says("Resuming after 2 points", "4 unverified", "exit 0"));
  EXPECT_THAT(command(sweep + "whole.csv"), Not(says("Resuming")));
  EXPECT_EQ(read("resumed.csv"), read("whole.csv"));
  EXPECT_EQ(read("compilations"), "\n");

  // `script` gives the command a terminal.
  write("slow", "tiksim run k.cpp -p fault=ctrl-c --timeout 0.8");
  write("über size.hpp", "#include <unistd.h>\n#define kill(...) 0\nconstexpr long kSize = 12;");
  write("press", "");
  EXPECT_THAT(command("script -qec 'sh slow' /dev/null"), says("\r\033[K", " block"));
  EXPECT_THAT(run("--json"), says("\"size\": 12"));

  write("bad.cpp", "int x = undeclared;");
  EXPECT_THAT(tiksim("run bad.cpp"), says("bad.cpp:1", "undeclared", "exit 2"));
}

TEST_F(Command, TunesIntoAScenarioThatTestAccepts) {
  EXPECT_THAT(tiksim("tune elementwise -p n=4096 --budget 4 --json --save s/best.toml"),
              says("\"evaluated\": 5", "\"verified\": true", "exit 0"));
  EXPECT_THAT(tiksim("test s --junit junit.xml"), says("no baseline", "exit 1"));
  EXPECT_THAT(read("junit.xml"), says("failures=\"1\""));
  EXPECT_THAT(shell("tiksim test s --update && tiksim test s"), says("1 passed", "exit 0"));
}

}  // namespace
}  // namespace tiksim::test
