// The search for a kernel's fastest parameters: `tiksim tune`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/sweep.hpp"

namespace tiksim {

struct TuneSettings {
  int workers = 1;
  Index budget = 90;  ///< The most runs that the search may time.
  std::function<void(Index evaluated, double best_us)> on_progress = {};
};

/// A point that was timed.
struct Contender {
  std::vector<std::string> values;  ///< One for each of `Tuning::names`.
  Index cycles = 0;
  double time_us = 0;
  std::string reason;  ///< Why it loses to the winner.
};

struct Tuning {
  std::vector<std::string> names;  ///< The parameters that were tuned.
  /// The winner's run with values. It has failed only if no point was found that passes.
  Report best;
  Scenario scenario;                ///< Runs the winner.
  std::vector<Contender> ranking;   ///< The winner first.
  std::vector<std::string> faulty;  ///< For each point that proved wrong, how, and its command.
  std::optional<double> default_us;

  Index space = 0;      ///< Combinations of the candidates.
  Index unfit = 0;      ///< Those found to be refused, or to overflow a buffer.
  Index evaluated = 0;  ///< Runs made, the verification included.
};

/// Tunes the parameters that the kernel declares tunable, but for those that the scenario sets. An
/// axis with several values replaces the candidates, and one with a single value fixes it. The
/// result does not depend on the number of workers. Throws RequestError.
Tuning tune(const Sweep& sweep, const TuneSettings& settings = {});

std::string to_text(const Tuning& tuning, std::size_t top, Palette palette = {});
std::string to_json(const Tuning& tuning, std::size_t top);

}  // namespace tiksim
