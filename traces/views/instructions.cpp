#include <fmt/format.h>
#include <fmt/ranges.h>

#include "views/json_string.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

RawJson operands_json(const Instruction& instruction) {
  std::vector<std::string> items;
  for (std::size_t slot = 0; slot < kOperandSlots; ++slot) {
    const auto& [tensor, address, bytes, runs] = instruction.form->operands[slot];
    if (tensor == nullptr) continue;
    items.push_back(fmt::format(
        R"({{"use": "{}", "tensor": {}, "buffer": "{}", "address": {}, "byte_offset": {}, )"
        R"("bytes": {}, "runs": {}}})",
        slot == 0 ? "write" : "read", json_string(tensor->name), key_of(tensor->buffer), address,
        instruction.row.offsets[slot], bytes, runs));
  }
  return {fmt::format("[{}]", fmt::join(items, ", "))};
}

/// Empty where it began as soon as it was issued, or as soon as its pipe was free.
std::string wait_text(const Trace& trace, const Instruction& instruction) {
  const Link link = instruction.link(Moment::start);
  if (link.cause == Cause::drain) return "its pipe to drain";
  if (!link.is_dependence()) return {};
  const std::optional<Instruction> other = trace.find(link.instruction);
  if (!other) return fmt::format("#{}", link.instruction);
  return fmt::format("#{} {} on {}", link.instruction, other->form->name(),
                     link.cause == Cause::signal ? to_string(other->block->core)
                                                 : std::string(name_of(other->form->pipe)));
}

}  // namespace

void show_instructions(const Trace& trace, const Filter& filter, Printer& printer) {
  using enum Column::Style;
  printer.begin_table("instructions", "Instructions, in the order of their programs",
                      {{"id", ""},
                       {"", "#"},
                       {"launch", ""},
                       {"block", ""},
                       {"core", "core", words},
                       {"pipe", ""},
                       {"", "pipe", words},
                       {"issue", ""},
                       {"start", "start"},
                       {"end", "end"},
                       {"issuing", ""},
                       {"busy", ""},
                       {"stall", "stall", amount},
                       {"file", ""},
                       {"line", ""},
                       {"", "line", words},
                       {"op", "instruction", words},
                       {"arguments", ""},
                       {"operands", ""},
                       {"", "operands", words},
                       {"path", ""},
                       {"bytes", "bytes", amount},
                       {"macs", ""},
                       {"cause", ""},
                       {"waited_for", ""},
                       {"", "waited for", words}});
  trace.for_each(filter, [&](const Instruction& instruction) {
    if (printer.is_full()) return printer.leave_out(1);
    const auto& [row, form, block] = instruction;
    const Link link = instruction.link(Moment::start);
    const std::string operands = instruction.operands_text();
    printer.row({row.id,
                 std::to_string(row.id),
                 block->launch,
                 block->block,
                 to_string(block->core),
                 cell(key_of(form->pipe)),
                 cell(name_of(form->pipe)),
                 row.issue,
                 row.start,
                 row.end,
                 row.issuing,
                 row.busy,
                 row.stall,
                 form->location->file,
                 Index{form->location->line},
                 short_place(line_of(*form)),
                 cell(form->name()),
                 form->arguments,
                 operands_json(instruction),
                 operands.empty() ? form->arguments : operands,
                 form->path ? Cell(key_of(*form->path)) : Cell(),
                 form->bytes,
                 form->macs,
                 cell(name_of(link.cause)),
                 link.cause == Cause::task_start ? Cell() : Cell(link.instruction),
                 wait_text(trace, instruction)});
  });
  printer.end_table();
}

}  // namespace tiksim::trace
