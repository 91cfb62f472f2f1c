#include "trace_options.hpp"

#include <iostream>

#include "tiksim/saved_run.hpp"
#include "tiksim/trace/record.hpp"

namespace tiksim::cli {
namespace {

trace::CoreSet cores_of(const Arguments& arguments, const std::string& option) {
  std::string list;
  for (const std::string& more : arguments.all(option)) list += ',' + more;
  return list.empty() ? trace::CoreSet() : trace::CoreSet::parse(list.substr(1));
}

trace::Window window_of(const Arguments& arguments, const std::string& option) {
  return trace::Window::parse(arguments.text(option).value_or(":"));
}

}  // namespace

void add_recorders(const Arguments& arguments, RunSettings& settings) {
  std::vector<RecorderFactory>& recorders = settings.recorders;
  for (const std::string& text : arguments.all("dump")) {
    const trace::Dump dump = trace::Dump::parse(text);
    settings.recorded.push_back(dump.file_name());
    recorders.emplace_back(
        [dump](const std::filesystem::path& folder) { return trace::dump_recorder(folder, dump); });
  }
  if (arguments.has("trace") || arguments.has("trace-cores") || arguments.has("trace-window")) {
    const trace::Limits limits{cores_of(arguments, "trace-cores"),
                               window_of(arguments, "trace-window")};
    settings.recorded.emplace_back(kTraceFile);
    recorders.emplace_back([limits](const std::filesystem::path& folder) {
      return trace::trace_recorder(folder, limits);
    });
  }
}

Option core_option() {
  return {"core", "CORES", "only these cores: 0-3, vector or cube0,vector0-1"};
}

Option window_option() { return {"window", "FROM:TO", "only this time: 4000:9000 or 2us:5us"}; }

trace::Filter filter_of(const Arguments& arguments) {
  trace::Filter filter{.cores = cores_of(arguments, "core"),
                       .window = window_of(arguments, "window"),
                       .tensor = arguments.text("tensor").value_or("")};
  for (const std::string& list : arguments.all("pipe")) {
    for (const std::string& pipe : split(list, ','))
      filter.pipes.push_back(trace::parse_pipe(pipe));
  }
  if (const auto line = arguments.text("line")) filter.line = trace::LinePattern::parse(*line);
  return filter;
}

Option limit_option() {
  return {"limit", "N", "the most rows in a table; 0 for all (default 20, and all in JSON)"};
}

trace::Presentation presentation_of(const Arguments& arguments) {
  return {arguments.has("json"), arguments.integer("limit", 0), Palette::of(stdout)};
}

void finish_output() {
  if (!std::cout.flush()) throw RequestError("cannot write to standard output");
}

}  // namespace tiksim::cli
