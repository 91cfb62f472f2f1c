#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "trace_options.hpp"

namespace tiksim::cli {
namespace {

constexpr Index kMaxTimelineWidth = 10'000;

/// A view, the option that asks for it, and the options that it heeds.
struct ViewOption {
  trace::View view;
  std::string option;
  std::vector<std::string> heeds;
};

trace::View view_of(const Arguments& arguments) {
  using enum trace::View;
  const std::vector<std::string> filters{"core", "window", "pipe", "line", "tensor"};
  std::vector<std::string> all = filters;
  all.emplace_back("width");
  const std::vector<ViewOption> views{{critical_path, "critical-path", {}},
                                      {totals, "by", filters},
                                      {buffers, "buffers", {"core", "tensor"}},
                                      {timeline, "timeline", all},
                                      {instructions, "instructions", filters}};
  const auto given = [&](const std::string& option) { return arguments.has(option); };
  const auto asked = std::ranges::find_if(views, given, &ViewOption::option);
  if (asked == views.end()) {
    if (given("width")) throw RequestError("--width goes with --timeline");
    return std::ranges::any_of(filters, given) ? instructions : summary;
  }

  for (const ViewOption& other : views) all.push_back(other.option);
  for (const std::string& option : all) {
    if (given(option) && option != asked->option && std::ranges::count(asked->heeds, option) == 0) {
      throw RequestError(fmt::format("--{} does not go with --{}", option, asked->option));
    }
  }
  return asked->view;
}

Exit inspect_run(const Arguments& arguments) {
  trace::Question question{view_of(arguments), filter_of(arguments)};
  if (const auto by = arguments.text("by")) question.by = trace::parse_grouping(*by);
  if (const auto at = arguments.text("buffers")) question.at = trace::Time::parse(*at);
  question.width = arguments.integer("width", 1, kMaxTimelineWidth).value_or(question.width);
  trace::inspect(arguments.operands[0], question, presentation_of(arguments), std::cout);
  finish_output();
  return Exit::ok;
}

Exit diff_runs(const Arguments& arguments) {
  trace::diff(arguments.operands[0], arguments.operands[1], presentation_of(arguments), std::cout);
  finish_output();
  return Exit::ok;
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "DIR",
          "Question a run that was saved with --trace",
          {{"critical-path", "", "the chain that sets the time, by line, pipe and cause"},
           {"by", "WHAT", "totals by line, call, instruction, tensor, path, pipe or core"},
           {"timeline", "", "draw when each pipe is busy"},
           {"buffers", "TIME", "the on-chip tensors at a cycle, or at a time such as 3us"},
           {"instructions", "", "list instructions; a filter alone does so too"},
           core_option(),
           window_option(),
           {"pipe", "PIPE,...", "only these pipes"},
           {"line", "LINE", "only this line: 17, or copy.cpp:40 inside a helper"},
           {"tensor", "NAME", "only what touches this tensor"},
           {"width", "N", "columns of the timeline (default 80)"},
           limit_option(),
           {"json", "", "print the view as JSON"}},
          inspect_run};
}

Command diff_command() {
  return {"diff",
          "DIR DIR",
          "Show what changed between two saved runs",
          {limit_option(), {"json", "", "print the changes as JSON"}},
          diff_runs};
}

}  // namespace tiksim::cli
