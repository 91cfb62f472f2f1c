// The cross product of lists of values, run point by point: `tiksim sweep`.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/scenario.hpp"
#include "tiksim/text.hpp"

namespace tiksim {

inline constexpr Index kMaxSweepPoints = 100'000;

/// "a,b,c". An item may be a range: "1..4", "64..256:64" or "16..256:x2". Commas inside [ ] stay.
/// Throws RequestError.
std::vector<std::string> parse_values(std::string_view list);

struct Axis {
  enum class Of : std::uint8_t { parameter, chip, figure, tensor };

  Of of = Of::parameter;
  std::string name;
  std::vector<std::string> values;

  void apply(const std::string& value, Scenario& scenario) const;
};

struct Sweep {
  Scenario base;
  std::vector<Axis> axes = {};

  /// Adds the axis, in place of an earlier one of the same name.
  void vary(Axis axis);
};

/// Every `count`th point. An index of 0 means the same as one of `count`, so that job numbers may
/// start from either 0 or 1.
struct Shard {
  Index index = 1;
  Index count = 1;
};

/// "2/8". Throws RequestError.
Shard parse_shard(std::string_view text);

struct SweepRow {
  /// `unverified`: it ran with no finding, but there was nothing to compare its values with.
  /// `no_fit`: a buffer overflowed. These and `refused` are no failures. `fault` is tiksim's own.
  enum class Status : std::uint8_t {
    ok,
    unverified,
    refused,
    no_fit,
    wrong,
    crash,
    timeout,
    fault
  };

  Index point = 0;                  ///< From 0, with the last axis changing fastest.
  std::vector<std::string> values;  ///< One for each axis.
  Status status = Status::ok;
  std::optional<bool> verified = {};
  Index cycles = 0;
  double time_us = 0;
  std::string limiting_pipe = {};
  Index gm_bytes = 0;  ///< Read from GM and written to it.
  Index elements = 0;  ///< In all inputs and outputs: the size of the problem.
  std::string reason = {};
  std::string command = {};
  std::vector<std::pair<std::string, std::string>> figures = {};  ///< The kernel's own, by name.

  /// Empty if this point has no such figure.
  std::string figure(std::string_view name) const;
  bool ran_well() const { return status <= Status::unverified; }
  bool failed() const { return status >= Status::wrong; }
  bool operator==(const SweepRow&) const = default;
};

std::string_view name_of(SweepRow::Status status);

struct SweepTable {
  std::string id;  ///< The same for all shards of one sweep.
  std::string kernel;
  Index points = 0;  ///< In the whole sweep.
  std::vector<std::string> axes;
  std::vector<SweepRow> rows;  ///< Fastest first, then those that did not run well.

  /// Puts the rows in order.
  void sort();
  /// The axes whose values differ between rows.
  std::vector<std::size_t> varied_axes() const;
  /// Of the kernel's own figures, in the order in which rows first have them.
  std::vector<std::string> figure_names() const;
  /// The failed row with the fewest elements, if any.
  const SweepRow* smallest_failure() const;

  bool operator==(const SweepTable&) const = default;
};

struct SweepSettings {
  int workers = 1;
  Shard shard = {};
  /// Called once with the rows kept from an interrupted run, if any, before the others start.
  std::function<void(Index kept)> on_resume = {};
  std::function<void(Index done, Index total)> on_progress = {};
  /// Saves the result. The rows are kept for resuming until this has returned.
  std::function<void(const SweepTable&)> on_finish = {};
};

/// Rows are kept in the cache folder as they come, so the same sweep resumes after an interruption.
/// Throws RequestError.
SweepTable run_sweep(const Sweep& sweep, const SweepSettings& settings = {});

/// Joins the CSV files of all shards of one sweep. Throws RequestError.
SweepTable merge_sweep(const std::vector<std::filesystem::path>& files);

/// At most `max_rows` good rows, and as many of the others.
std::string to_text(const SweepTable& table, std::size_t max_rows, Palette palette = {});
std::string to_csv(const SweepTable& table);
std::string to_json(const SweepTable& table);
/// One file that needs nothing else: a plot for each axis, and the table.
std::string to_html(const SweepTable& table);

/// "40 points: 36 ok, 4 refused"
std::string summary_of(const SweepTable& table);

}  // namespace tiksim
