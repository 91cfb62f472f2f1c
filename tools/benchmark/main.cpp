// Prints the table of docs/performance.md: whole runs of the command, against OpenBLAS sgemm.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "process.hpp"
#include "sgemm.hpp"
#include "traces.hpp"

namespace tiksim::benchmark {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

constexpr double kMiB = 1 << 20;

/// The least cost over the tries, and the report.
struct Run : Finished {
  nlohmann::json report() const { return nlohmann::json::parse(output); }

  double instructions() const {
    const nlohmann::json counts = report().at("instructions");
    double total = 0;
    for (const double count : counts) total += count;
    return total;
  }
};

class Benchmark {
 public:
  explicit Benchmark(int tries) : tries_(tries), kernel_(best_sgemm_kernel(self_)) {}

  /// Returns whether every target is met.
  bool print_table() {
    const SgemmRate rate = fastest_sgemm();
    sgemm_rate_ = rate.macs_per_second;
    fmt::print(
        "Baseline: OpenBLAS sgemm at 4096^3, one thread, kernel {}: {:.1f} GMAC/s. Best of {}.\n\n",
        rate.kernel, sgemm_rate_ / 1e9, tries_);
    fmt::print("| {:<58} | {:>16} | {:>10} | {:>10} | Met |\n", "Run", "Measured", "Result",
               "Target");
    fmt::print("|{0:-<60}|{0:->17}:|{0:->11}:|{0:->11}:|-----|\n", "");

    const std::string cube = "matmul -p m=4096 -p n=4096 -p k=4096";
    against_sgemm("matmul 4096^3 f16: values, checks and timing", run(cube), 1.8);
    two_threads(cube);
    const Run timed = run("matmul --chip 910b1 -p m=6144 -p n=6144 -p k=6144 --timing-only");
    against_sgemm("matmul 6144^3 on 910b1, timing only", timed, 0.3);
    at_most("the same: peak memory", "", timed.peak_bytes / kMiB, 128, "MiB");
    const std::string attention = "sparse_attention -p pattern=dense -p dim=128";
    against_sgemm("sparse_attention dense, 8 heads, seq 4096, dim 128",
                  run(attention + " -p heads=8 -p seq=4096"), 4);
    against_sgemm("dsd_matmul at its default shape, whole process", run("dsd_matmul"), 20);

    scaling("matmul", "matmul -p n=2048 -p k=2048 -p m=", 2048, 2048);
    scaling("sparse_attention", attention + " -p seq=2048 -p heads=", 2, 2);
    // L2's tags grow until it is full, by a few MiB in all, which would hide so few instructions.
    scaling("elementwise", "elementwise -p n=", 1 << 24, 1 << 27);
    traces();
    return all_met_;
  }

 private:
  SgemmRate fastest_sgemm() const {
    SgemmRate best;
    for (int i = 0; i < tries_; ++i) {
      best = std::ranges::max(best, measure_sgemm(self_, kernel_, 4096), {},
                              &SgemmRate::macs_per_second);
    }
    return best;
  }

  Finished run_once(const std::string& words, int threads, const fs::path& out = {}) const {
    std::vector<std::string> command =
        po::split_unix(fmt::format("run {} --no-verify --json -j {}", words, threads));
    command.insert(command.begin(), self_.parent_path() / "tiksim");
    if (!out.empty()) command.insert(command.end(), {"--out", out});
    return run_process(command);
  }

  Run run(const std::string& words, int threads = 1) const {
    Run best{run_once(words, threads)};
    for (int i = 1; i < tries_; ++i) {
      const Finished next = run_once(words, threads);
      best.cpu_seconds = std::min(best.cpu_seconds, next.cpu_seconds);
      best.wall_seconds = std::min(best.wall_seconds, next.wall_seconds);
      best.peak_bytes = std::min(best.peak_bytes, next.peak_bytes);
    }
    return best;
  }

  void row(std::string_view name, std::string_view measured, std::string_view result,
           std::string_view target, bool met) {
    fmt::print("| {:<58} | {:>16} | {:>10} | {:>10} | {:<3} |\n", name, measured, result, target,
               met ? "yes" : "NO");
    std::fflush(stdout);
    all_met_ = all_met_ && met;
  }

  void at_most(std::string_view name, std::string_view measured, double value, double most,
               std::string_view unit) {
    row(name, measured, fmt::format("{:.{}f} {}", value, unit == "x" ? 2 : 0, unit),
        fmt::format("<= {} {}", most, unit), value <= most);
  }

  void against_sgemm(std::string_view name, const Run& measured, double most) {
    const double baseline = measured.report().at("macs").get<double>() / sgemm_rate_;
    at_most(name, fmt::format("{:.3f} / {:.3f} s", measured.cpu_seconds, baseline),
            measured.cpu_seconds / baseline, most, "x");
  }

  void two_threads(const std::string& words) {
    const double one = run(words, 1).wall_seconds;
    const double two = run(words, 2).wall_seconds;
    row("the same with -j 2: speed-up in wall time", fmt::format("{:.3f} / {:.3f} s", one, two),
        fmt::format("{:.2f} x", one / two), ">= 1.5 x", one / two >= 1.5);

    // Only hashes are kept, since a child's peak memory starts from this process's.
    const fs::path out = fs::temp_directory_path() / fmt::format("tiksim-benchmark-{}", getpid());
    const auto outcome = [&](int threads) {
      const nlohmann::json cycles = Run{run_once(words, threads, out)}.report().at("cycles");
      const std::string digest = run_process({"sha256sum", out / "c.npy"}).output;
      fs::remove_all(out);
      return cycles.dump() + digest;
    };
    const bool same = outcome(1) == outcome(2);
    row("the same with -j 2: bits and cycles", "", same ? "identical" : "different", "identical",
        same);
  }

  /// `words` ends with a parameter to which the work is proportional.
  void scaling(std::string_view name, const std::string& words, long size, long timing_size) {
    const std::string small = words + std::to_string(size);
    const std::string large = words + std::to_string(10 * size);
    const double before = run(small).cpu_seconds;
    const double after = run(large).cpu_seconds;
    at_most(fmt::format("{}, ten times the work: time", name),
            fmt::format("{:.3f} / {:.3f} s", after, before), after / before, 12, "x");

    const Run few = run(fmt::format("{}{} --timing-only", words, timing_size));
    const Run many = run(fmt::format("{}{} --timing-only", words, 10 * timing_size));
    at_most("the same, timing only: memory for each further instruction",
            fmt::format("{:.0f} to {:.0f} MiB", few.peak_bytes / kMiB, many.peak_bytes / kMiB),
            (many.peak_bytes - few.peak_bytes) / (many.instructions() - few.instructions()), 64,
            "B");
  }

  void traces() {
    const auto [untraced, traced, query] = measure_traces(self_.parent_path() / "tiksim", tries_);
    at_most("tracing 1,000,000 instructions, against timing only",
            fmt::format("{:.3f} / {:.3f} s", traced, untraced), traced / untraced, 5, "x");
    at_most("a window query on that trace, against writing it",
            fmt::format("{:.3f} / {:.3f} s", query, traced), query / traced, 0.05, "x");
  }

  const fs::path self_ = fs::read_symlink("/proc/self/exe");
  int tries_;
  std::string kernel_;
  double sgemm_rate_ = 0;
  bool all_met_ = true;
};

int main_with(int argc, char** argv) {
  int tries = 0;
  int size = 0;
  po::options_description options(
      "Times tiksim against one thread of OpenBLAS sgemm. Exits 1 if a target is missed");
  options.add_options()("help,h", "print this")("tries", po::value(&tries)->default_value(3),
                                                "runs of each case, of which the best counts")(
      "sgemm", po::value(&size), "only print OpenBLAS's kernel, and its MAC/s at this size");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(options).positional({}).run(), given);
  po::notify(given);

  if (given.contains("help")) {
    std::cout << options;
  } else if (given.contains("sgemm")) {
    if (size < 64 || size > 16384) throw std::invalid_argument("--sgemm takes 64 to 16384");
    print_sgemm_rate(size);
  } else {
    if (tries < 1) throw std::invalid_argument("--tries takes 1 or more");
    return Benchmark(tries).print_table() ? 0 : 1;
  }
  return 0;
}

}  // namespace
}  // namespace tiksim::benchmark

int main(int argc, char** argv) {
  try {
    return tiksim::benchmark::main_with(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "tiksim_benchmark: " << error.what() << '\n';
    return 2;
  }
}
