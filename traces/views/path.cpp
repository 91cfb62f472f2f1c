// The critical path.
#include <fmt/format.h>

#include "views/call.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

/// All the steps, or else the longest, in the order of time.
void show_steps(const Trace& trace, std::vector<PathStep> path, Printer& printer) {
  const Index left_out = std::max<Index>(0, std::ssize(path) - printer.limit());
  if (left_out > 0) {
    std::ranges::stable_sort(path, std::greater{}, &PathStep::cycles);
    path.resize(printer.limit());
    std::ranges::sort(path, {}, &PathStep::begin);
  }
  using enum Column::Style;
  const std::vector<Column> columns{{"begin", "from"},
                                    {"cycles", "cycles"},
                                    {"cause", "cause", words},
                                    {"id", ""},
                                    {"core", "core", words},
                                    {"pipe", ""},
                                    {"", "pipe", words},
                                    {"file", ""},
                                    {"line", ""},
                                    {"", "line", words},
                                    {"op", "instruction", words},
                                    {"", "operands", words}};
  printer.begin_table("steps", left_out > 0 ? "Its longest steps" : "Its steps", columns);
  for (const PathStep& step : path) {
    std::vector<Cell> cells{step.begin, step.cycles(), cell(path_name_of(step.cause))};
    if (step.form != nullptr) {
      const SourceLine line = line_of(*step.form);
      cells.insert(cells.end(),
                   {step.instruction, to_string(step.block->core), cell(key_of(step.pipe)),
                    cell(name_of(step.pipe)), line.file, Index{line.line}, short_place(line),
                    cell(step.form->name()), trace.find(step.instruction)->operands_text()});
    }
    cells.resize(columns.size());  // A launch has no instruction.
    printer.row(cells);
  }
  printer.leave_out(left_out);
  printer.end_table();
}

}  // namespace

void show_path_sums(const Trace& trace, const std::vector<PathStep>& path, Printer& printer) {
  std::map<const Form*, Index> forms;
  std::map<std::optional<Pipe>, Index> pipes;
  std::map<Cause, Index> causes;
  for (const PathStep& step : path) {
    const bool launching = step.form == nullptr;
    forms[step.form] += step.cycles();
    pipes[launching ? std::nullopt : std::optional(step.pipe)] += step.cycles();
    causes[step.cause] += step.cycles();
  }
  std::map<std::optional<SourceLine>, Index> lines;
  std::map<Call, Index> calls;
  bool through_helpers = false;
  for (const auto& [form, cycles] : forms) {
    lines[form == nullptr ? std::nullopt : std::optional(line_of(*form))] += cycles;
    if (form == nullptr) continue;
    calls[Call(*form)] += cycles;
    through_helpers = through_helpers || !form->location->calls.empty();
  }

  using enum Column::Style;
  const Column cycles_column{"cycles", "cycles"};
  const Column share_column{"share", "share", share};
  const auto part = [&](Index cycles) { return fraction(cycles, trace.cycles()); };
  printer.begin_table("lines", "By line",
                      {{"file", ""},
                       {"line", ""},
                       {"", "line", words},
                       cycles_column,
                       share_column,
                       {"source", ""},
                       {"", "source", words}});
  for (const auto& [line, cycles] : largest_first(lines, std::identity{})) {
    if (line) {
      printer.row({line->file, Index{line->line}, short_place(*line), cycles, part(cycles),
                   trace.source(*line), excerpt(trace.source(*line))});
    } else {
      printer.row({{}, {}, "(launch)", cycles, part(cycles), {}, {}});
    }
  }
  printer.end_table();

  if (through_helpers || printer.is_json()) {
    printer.begin_table("calls", "By call path",
                        {{"op", "instruction", words},
                         cycles_column,
                         share_column,
                         {"frames", ""},
                         {"", "call path", words}});
    for (const auto& [call, cycles] : largest_first(calls, std::identity{})) {
      printer.row({cell(call.name), cycles, part(cycles), call.frames_json(), call.frames_text()});
    }
    printer.end_table();
  }

  printer.begin_table("pipes", "By pipe",
                      {{"pipe", ""}, {"", "pipe", words}, cycles_column, share_column});
  for (const auto& [pipe, cycles] : largest_first(pipes, std::identity{})) {
    printer.row({pipe ? cell(key_of(*pipe)) : Cell(), cell(pipe ? name_of(*pipe) : "(launch)"),
                 cycles, part(cycles)});
  }
  printer.end_table();

  printer.begin_table(
      "causes", "By what made the next step wait",
      {{"cause", "cause", words}, cycles_column, share_column, {"meaning", "meaning", words}});
  for (const auto& [cause, cycles] : largest_first(causes, std::identity{})) {
    printer.row({cell(path_name_of(cause)), cycles, part(cycles), cell(meaning_of(cause))});
  }
  printer.end_table();
}

void show_critical_path(const Trace& trace, Printer& printer) {
  std::vector<PathStep> path = critical_path(trace);
  Index cycles = 0;
  for (const PathStep& step : path) cycles += step.cycles();
  printer.fact("cycles", cycles);
  printer.fact("time_us", trace.microseconds(cycles));
  printer.say(fmt::format(
      "The critical path of {} takes {} ({} cycles) in {}.\n", trace.report().kernel.name,
      printer.palette().strong(fmt::format("{:.2f} us", trace.microseconds(cycles))),
      with_commas(cycles), counted(std::ssize(path), "step")));
  show_path_sums(trace, path, printer);
  show_steps(trace, std::move(path), printer);
}

}  // namespace tiksim::trace
