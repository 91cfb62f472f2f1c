// `sweep`, and `merge`, which finishes a sharded one.
#include "tiksim/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "progress_line.hpp"
#include "scenario_options.hpp"
#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"

namespace tiksim::cli {
namespace {

constexpr Index kDefaultRows = 20;

std::vector<Option> with_output_options(std::vector<Option> options) {
  options.insert(options.end(), {{"csv", "FILE", "save every row as CSV"},
                                 {"html", "FILE", "save a page of plots"},
                                 {"json", "", "print every row as JSON"},
                                 {"top", "N", "rows to print in the table (default 20)"}});
  return options;
}

std::function<void(const SweepTable&)> publisher(const Arguments& arguments) {
  const Index top = arguments.integer("top", 1).value_or(kDefaultRows);
  require_own_file(arguments.text("csv").value_or(""), "--csv", "status,verified,cycles,");
  require_own_file(arguments.text("html").value_or(""), "--html", "<title>Sweep of ");
  return [&arguments, top](const SweepTable& table) {
    if (const auto file = arguments.text("csv")) write_file(*file, {to_csv(table)});
    if (const auto file = arguments.text("html")) write_file(*file, {to_html(table)});
    print(arguments.has("json") ? to_json(table) : to_text(table, top, Palette::of(stdout)));
  };
}

Exit status_of(const SweepTable& table) {
  if (std::ranges::count(table.rows, SweepRow::Status::fault, &SweepRow::status) > 0)
    return Exit::own_fault;
  return table.smallest_failure() != nullptr ? Exit::kernel_wrong : Exit::ok;
}

Exit sweep(const Arguments& arguments) {
  ProgressLine line;
  const auto publish = publisher(arguments);
  const SweepSettings settings{
      .workers = worker_count(arguments),
      .shard = parse_shard(arguments.text("shard").value_or("1/1")),
      .on_resume =
          [](Index kept) { fmt::print(stderr, "Resuming after {}.\n", counted(kept, "point")); },
      .on_progress = [&](Index done, Index total) { line.show(done, total, "point"); },
      .on_finish =
          [&](const SweepTable& table) {
            line.clear();
            publish(table);
          }};
  const Sweep plan = sweep_of(arguments);
  const InterruptGuard guard;
  try {
    return status_of(run_sweep(plan, settings));
  } catch (const Interrupted&) {
    line.clear();
    fmt::print(stderr, "Interrupted. The same command resumes the sweep.\n");
    throw;
  }
}

Exit merge(const Arguments& arguments) {
  const auto publish = publisher(arguments);
  const SweepTable table = merge_sweep({arguments.operands.begin(), arguments.operands.end()});
  publish(table);
  return status_of(table);
}

}  // namespace

Command sweep_command() {
  return {"sweep", "TARGET [SOURCE]...",
          "Run every combination of lists, such as -p n=1,2,4 or -p n=64..256:64",
          scenario_options(with_output_options(
              {{"shard", "I/N", "run only the Ith of N parts"}, workers_option()})),
          sweep};
}

Command merge_command() {
  return {"merge", "CSV...", "Join the shards of a sweep", with_output_options({}), merge};
}

}  // namespace tiksim::cli
