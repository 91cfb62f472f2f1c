#include "progress_line.hpp"
#include "scenario_options.hpp"
#include "tiksim/report_format.hpp"
#include "trace_options.hpp"

namespace tiksim::cli {
namespace {

Exit run_target(const Arguments& arguments) {
  if (arguments.has("in-process") && arguments.has("timeout")) {
    throw RequestError("--timeout needs a child process to stop; leave out --in-process");
  }
  ProgressLine line;
  RunSettings settings{
      .threads = static_cast<int>(arguments.integer("jobs", 1, kMaxJobs).value_or(1)),
      .explain = arguments.text("explain").value_or(""),
      .out = arguments.text("out").value_or(""),
      .in_process = arguments.has("in-process"),
      .on_progress = [&](const Progress& progress) {
        line.show(progress.blocks_done, progress.blocks, "block",
                  counted(progress.instructions, "instruction"));
      }};
  add_recorders(arguments, settings);
  const Report report = run_scenario(scenario_of(arguments), settings);
  line.clear();
  print(arguments.has("json") ? to_json(report) : to_text(report, Palette::of(stdout)));
  return report.passed() ? Exit::ok : Exit::kernel_wrong;
}

}  // namespace

Command run_command() {
  return {"run", "TARGET [SOURCE]...",
          "Run a library kernel, a .cpp, .asc or .py source, or a scenario's .toml file",
          scenario_options({
              {"out", "DIR", "save the report, the resolved scenario and the outputs"},
              {"trace", "", "also save every instruction, for inspect, diff and export"},
              {"trace-cores", "CORES", "trace only these: 0-3, vector or cube0,vector0-1"},
              {"trace-window", "FROM:TO", "trace only this time: 4000:9000 or 2us:5us"},
              {"dump", "TENSOR@LINE", "also save an on-chip tensor, as it is after that line"},
              {"json", "", "print the report as JSON"},
              {"explain", "ELEMENT", "show what wrote an element, such as 'y[57,3]'"},
              {"jobs,j", "N", "host threads (default 1)"},
              {"in-process", "", "use no child process, for a debugger"},
          }),
          run_target};
}

}  // namespace tiksim::cli
