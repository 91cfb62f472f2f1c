// What one run is asked, and what it gives, whichever language the kernel is written in.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <variant>

#include "tiksim/chips.hpp"
#include "tiksim/memory/array.hpp"
#include "tiksim/report.hpp"

namespace tiksim {

using TensorSource = std::variant<std::filesystem::path, Array>;

struct Progress {
  Index launch = 0;
  Index blocks_done = 0;
  Index blocks = 0;
  Index instructions = 0;
};

/// Follows one run and saves something of it. <tiksim/trace/record.hpp> makes them.
class Recorder;

/// The parameter that holds the blocks of a launch of one Ascend C entry.
inline constexpr std::string_view kBlocksParameter = "launch.blocks";

inline constexpr Index kUsualMaxInstructions = 100'000'000;

struct RunOptions {
  Chip chip = load_chip();
  std::map<std::string, ParamValue> params = {};
  std::map<std::string, TensorSource> inputs = {};  ///< The rest are generated from `seed`.
  std::map<std::string, TensorSource> expect = {};
  std::uint64_t seed = 0;
  bool timing_only = false;
  bool verify = true;  ///< Compare with the kernel's host reference.
  L2Start l2 = L2Start::cold;
  int threads = 1;
  std::set<Kind> suppress = {};
  std::string explain = {};  ///< An element of a GM tensor, such as "y[57,3]".
  /// Past this the run stops with a `timeout` finding. While it has its usual value, a kernel that
  /// knows its own length may raise it.
  Index max_instructions = kUsualMaxInstructions;
  /// Called after each block and now and then inside one, by one thread at a time.
  std::function<void(const Progress&)> on_progress = {};
  std::vector<std::shared_ptr<Recorder>> recorders = {};  ///< With any, the run uses one thread.
  /// Whether the vendor's compiler synchronises. By default it does for Ascend C and under
  /// `compiler_sync`, and does not under `manual_sync`.
  std::optional<bool> auto_sync = {};
  std::optional<double> rtol = {};  ///< As for numpy's allclose.
  std::optional<double> atol = {};
  std::map<std::string, Closeness> compare = {};  ///< By output; it goes before `rtol` and `atol`.
  bool fixes_max_instructions = false;  ///< No kernel may raise it, even from its usual value.
};

struct Result {
  Report report;
  std::map<std::string, Array> outputs;  ///< Empty under `timing_only`.
};

}  // namespace tiksim
