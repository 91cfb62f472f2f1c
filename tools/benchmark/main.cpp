// Prints the table of docs/performance.md: whole runs of the command, against OpenBLAS sgemm and
// against the first release.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "process.hpp"
#include "sgemm.hpp"
#include "table.hpp"
#include "traces.hpp"

namespace tiksim::benchmark {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

using Command = std::vector<std::string>;

/// The least cost over the tries, and the report.
struct Run : Finished {
  void add(const Finished& next) {
    if (output.empty()) static_cast<Finished&>(*this) = next;
    cpu_seconds = std::min(cpu_seconds, next.cpu_seconds);
    wall_seconds = std::min(wall_seconds, next.wall_seconds);
    peak_bytes = std::min(peak_bytes, next.peak_bytes);
  }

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
  Benchmark(int tries, fs::path release)
      : tries_(tries), release_(std::move(release)), sgemm_kernel_(best_sgemm_kernel(self_)) {}

  /// Returns whether every target is met.
  bool print_table(bool with_large_runs) {
    large_tiles();
    small_instructions();
    growth();
    traces();
    if (with_large_runs) large_runs();
    fmt::print(
        "\nOpenBLAS sgemm at 4096^3, one thread, kernel {}: up to {:.1f} GMAC/s. Best of {}.\n",
        fastest_sgemm_.kernel, fastest_sgemm_.macs_per_second / 1e9, tries_);
    return table_.all_met();
  }

 private:
  void large_tiles() {
    const std::string cube = "matmul -p m=4096 -p n=4096 -p k=4096";
    against_sgemm("matmul 4096^3 f16: values, checks and timing", cube, 1.3);
    two_threads(cube);
    const Run timed =
        against_sgemm("matmul 6144^3 on 910b1, timing only",
                      "matmul --chip 910b1 -p m=6144 -p n=6144 -p k=6144 --timing-only", 0.1);
    table_.memory_at_most("the same: peak memory", timed.peak_bytes, 128);
    against_sgemm("dense attention, 8 heads, seq 4096, with values", attention("dense", 8, 4096),
                  2.2);
    against_sgemm("dsd_matmul at its default shape, whole process", "dsd_matmul", 20);
  }

  void small_instructions() {
    const std::string tiny = probe("probes.cpp:tiny");
    against_release("4,000,000 tiny instructions", tiny, tiny, 5);
    against_release("the same in Ascend C with queues", probe("tiny.asc"), tiny, 5);
    const std::string causal = attention("causal", 8, 16384) + " --timing-only";
    const Run timed =
        against_release("causal attention, seq 16,384, timing only", causal, causal, 4);
    table_.memory_at_most("the same: peak memory", timed.peak_bytes, 100);

    const std::string lanes = probe("probes.cpp:lanes -p even=");
    const auto [even, dense] = in_turn(command(lanes + "true"), command(lanes + "false"));
    table_.ratio_at_most("even lanes only, against all lanes", even.cpu_seconds, dense.cpu_seconds,
                         4);
  }

  void growth() {
    growth_of("matmul", "matmul -p n=2048 -p k=2048 -p m=", 2048, 20480);
    growth_of("sparse_attention",
              "sparse_attention -p pattern=dense -p dim=128 -p seq=2048 -p heads=", 2, 20);
    // L2's tags grow until it is full, by a few MiB in all, which would hide so few instructions.
    growth_of("elementwise", "elementwise -p n=", 1 << 24, 1 << 27);
    // These come last. Their long reports raise this process's peak, where a child's starts.
    table_.memory_at_most("65,535 blocks with 128 KiB of UB each: peak memory",
                          best_of(command(probe("probes.cpp:rows"))).peak_bytes, 200);
    time_growth("ten times the launches, each with a tensor",
                probe("probes.cpp:rows -p blocks=8 -p scratch=128 -p launches="), 1000);
  }

  void traces() {
    const auto [untraced, traced, query] = measure_traces(tiksim_, tries_);
    table_.ratio_at_most("tracing 1,000,000 instructions, against timing only", traced, untraced,
                         5);
    table_.ratio_at_most("a window query on that trace, against writing it", query, traced, 0.05);
  }

  /// Memory hardly varies, so each of these runs once.
  void large_runs() {
    const auto fits = [&](std::string_view name, const std::string& words) {
      const Finished run = run_process(command(words + " --timing-only"));
      table_.row(name, fmt::format("{:.0f} s", run.cpu_seconds),
                 fmt::format("{:.0f} MiB", run.peak_bytes / kMiB), "<= 2048 MiB",
                 run.peak_bytes <= 2048 * kMiB);
    };
    fits("causal attention, 32 heads, seq 32,768, timing only", attention("causal", 32, 32768));
    fits("dense attention, 32 heads, seq 24,576, timing only", attention("dense", 32, 24576));
    fits("matmul 32768 x 128256 x 8192, timing only", "matmul -p m=32768 -p n=128256 -p k=8192");

    Command verified = command("elementwise -p n=536870912");
    const double without = run_process(verified).peak_bytes / kMiB;
    std::erase(verified, "--no-verify");
    const double with = run_process(verified).peak_bytes / kMiB;
    table_.row("verifying a 1 GiB tensor: memory, against not verifying",
               fmt::format("{:.0f} / {:.0f} MiB", with, without),
               fmt::format("{:.2f} x", with / without), "<= 2 x", with <= 2 * without);
  }

  static std::string attention(std::string_view pattern, int heads, int seq) {
    return fmt::format("sparse_attention -p pattern={} -p dim=128 -p heads={} -p seq={}", pattern,
                       heads, seq);
  }

  static std::string probe(std::string_view words) {
    return fmt::format("'{}/'{}", TIKSIM_PROBES, words);
  }

  Command command(const std::string& words, int threads = 1) const {
    Command all = po::split_unix(fmt::format("run {} --no-verify --json -j {}", words, threads));
    all.insert(all.begin(), tiksim_);
    return all;
  }

  /// The first run of a probe also compiles it, which is why there are at least two tries.
  Run best_of(const Command& one) const {
    Run best;
    for (int i = 0; i < tries_; ++i) best.add(run_process(one));
    return best;
  }

  /// The two take turns, so that a slow minute of the machine falls on both.
  std::pair<Run, Run> in_turn(const Command& one, const Command& other) const {
    std::pair<Run, Run> best;
    for (int i = 0; i < tries_; ++i) {
      best.first.add(run_process(one));
      best.second.add(run_process(other));
    }
    return best;
  }

  Run against_sgemm(std::string_view name, const std::string& words, double most) {
    Run best;
    double rate = 0;
    for (int i = 0; i < tries_; ++i) {
      const SgemmRate sgemm = measure_sgemm(self_, sgemm_kernel_, 4096);
      rate = std::max(rate, sgemm.macs_per_second);
      if (rate > fastest_sgemm_.macs_per_second) fastest_sgemm_ = sgemm;
      best.add(run_process(command(words)));
    }
    table_.ratio_at_most(name, best.cpu_seconds, best.report().at("macs").get<double>() / rate,
                         most);
    return best;
  }

  Run against_release(const std::string& name, const std::string& words,
                      const std::string& release_words, double least) {
    const std::string row = name + ": speed-up";
    if (!fs::exists(release_)) {
      table_.row(row, "no release", "", fmt::format(">= {} x", least), false);
      return best_of(command(words));
    }
    Command released = command(release_words);
    released.front() = release_;
    const auto [now, before] = in_turn(command(words), released);
    table_.speedup_at_least(row, before.cpu_seconds, now.cpu_seconds, least);
    return now;
  }

  void two_threads(const std::string& words) {
    const auto [one, two] = in_turn(command(words, 1), command(words, 2));
    table_.speedup_at_least("the same with -j 2: speed-up in wall time", one.wall_seconds,
                            two.wall_seconds, 1.5);

    // Only hashes are kept, since a child's peak memory starts from this process's.
    const fs::path out = fs::temp_directory_path() / fmt::format("tiksim-benchmark-{}", getpid());
    const auto outcome = [&](int threads) {
      Command saving = command(words, threads);
      saving.insert(saving.end(), {"--out", out});
      const nlohmann::json cycles = nlohmann::json::parse(run_process(saving).output).at("cycles");
      const std::string digest = run_process({"sha256sum", out / "c.npy"}).output;
      fs::remove_all(out);
      return cycles.dump() + digest;
    };
    const bool same = outcome(1) == outcome(2);
    table_.row("the same with -j 2: bits and cycles", "", same ? "identical" : "different",
               "identical", same);
  }

  /// `words` ends with a parameter to which the work is proportional.
  std::pair<Run, Run> once_and_tenfold(const std::string& words, long size,
                                       std::string_view options = "") const {
    return in_turn(command(fmt::format("{}{} {}", words, size, options)),
                   command(fmt::format("{}{} {}", words, 10 * size, options)));
  }

  void time_growth(std::string_view name, const std::string& words, long size) {
    const auto [small, large] = once_and_tenfold(words, size);
    table_.ratio_at_most(name, large.cpu_seconds, small.cpu_seconds, 12);
  }

  void growth_of(std::string_view name, const std::string& words, long size, long timing_size) {
    time_growth(fmt::format("{}, ten times the work: time", name), words, size);
    const auto [few, many] = once_and_tenfold(words, timing_size, "--timing-only");
    const double each =
        (many.peak_bytes - few.peak_bytes) / (many.instructions() - few.instructions());
    table_.row("the same, timing only: memory for each further instruction",
               fmt::format("{:.0f} to {:.0f} MiB", few.peak_bytes / kMiB, many.peak_bytes / kMiB),
               fmt::format("{:.0f} B", each), "<= 64 B", each <= 64);
  }

  const fs::path self_ = fs::read_symlink("/proc/self/exe");
  const fs::path tiksim_ = self_.parent_path() / "tiksim";
  int tries_;
  fs::path release_;
  std::string sgemm_kernel_;
  SgemmRate fastest_sgemm_;
  Table table_;
};

int main_with(int argc, char** argv) {
  int tries = 0;
  int size = 0;
  std::string release;
  po::options_description options(
      "Times tiksim against OpenBLAS sgemm and its first release. Exits 1 if a target is missed");
  auto add = options.add_options();
  add("help,h", "print this");
  add("tries", po::value(&tries)->default_value(3), "runs of each case, of which the best counts");
  add("release", po::value(&release)->default_value("build-release/bin/tiksim"),
      "the first release's command, which tools/build-release makes");
  add("large", "add the runs at production sizes, which take minutes each");
  add("sgemm", po::value(&size), "only print OpenBLAS's kernel, and its MAC/s at this size");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(options).positional({}).run(), given);
  po::notify(given);

  if (given.contains("help")) {
    std::cout << options;
  } else if (given.contains("sgemm")) {
    if (size < 64 || size > 16384) throw std::invalid_argument("--sgemm takes 64 to 16384");
    print_sgemm_rate(size);
  } else {
    if (tries < 2) throw std::invalid_argument("--tries takes 2 or more");
    if (!fs::exists(release))
      std::cerr << "There is no " << release << " to compare with. Run tools/build-release.\n";
    return Benchmark(tries, release).print_table(given.contains("large")) ? 0 : 1;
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
