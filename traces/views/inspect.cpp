#include <fmt/format.h>

#include "tiksim/report_format.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

constexpr Index kLinesInSummary = 8;

void show_summary(const Trace& trace, const std::filesystem::path& run, Printer& printer) {
  std::string report = to_json(trace.report());
  report.pop_back();
  printer.fact("report", RawJson{report});
  printer.fact("clock_mhz", trace.chip().clock_mhz);
  printer.say(to_text(trace.report(), printer.palette()));
  if (!trace.report().timing) return;
  show_lines_and_calls(trace, printer);
  printer.say(
      fmt::format("\n'tiksim inspect {} --critical-path' shows which lines set the time; --help "
                  "has the rest.\n",
                  shell_word(run.string())));
}

}  // namespace

void inspect(const std::filesystem::path& run, const Question& question,
             const Presentation& presentation, std::ostream& out) {
  const Trace trace(run);
  Presentation fitted = presentation;
  if (question.view != View::summary) {
    trace.require_timing();
  } else if (!fitted.json) {
    fitted.limit = fitted.limit.value_or(kLinesInSummary);
  }

  Printer printer(fitted, out);
  switch (question.view) {
    case View::summary:
      show_summary(trace, run, printer);
      break;
    case View::instructions:
      show_instructions(trace, question.filter, printer);
      break;
    case View::totals:
      show_totals(trace, question.filter, question.by, printer);
      break;
    case View::buffers:
      show_buffers(trace, question.filter, question.at, printer);
      break;
    case View::timeline:
      show_timeline(trace, question.filter, question.width, printer);
      break;
    case View::critical_path:
      show_critical_path(trace, printer);
      break;
  }
  if (printer.is_blank()) printer.say("Nothing in the trace meets these conditions.\n");
  if (const std::string limits = trace.limits(); !limits.empty()) {
    printer.fact("limited_to", limits);
    printer.say(fmt::format("\nThe trace holds only {}.\n", limits));
  }
  printer.finish();
}

}  // namespace tiksim::trace
