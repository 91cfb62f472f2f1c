// The trace.json files that MindStudio Insight reads, and each core's two tables.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "export/event_list.hpp"
#include "export/exporters.hpp"
#include "export/msprof_wording.hpp"
#include "store/sources.hpp"
#include "support/csv.hpp"
#include "tiksim/files.hpp"
#include "views/json_string.hpp"
#include "views/printer.hpp"

namespace tiksim::trace {
namespace fs = std::filesystem;
namespace {

/// One core's events, for the file of all cores or for its own.
class CoreEvents {
 public:
  CoreEvents(const Trace& trace, CoreId core, EventList& events, bool alone)
      : trace_(trace), core_(core), name_(vendor_name(core)), events_(events), alone_(alone) {}

  void add(const Instruction& instruction, const Wording& wording) {
    const auto& [row, form, block] = instruction;
    if (wording.flag) return add_flag(instruction, wording);
    add_automatic_flag(instruction, wording);
    const Index begin = form->op == Op::pipe_barrier ? row.end - 1 : instruction.busy_from();
    events_.add(
        R"("ph":"X","name":"{}","cname":"{}",{},"ts":{},"dur":{},"args":{{{},"detail":{}{}}})",
        wording.name, kVendorLanes[form->pipe].colour, lane(form->pipe), trace_.microseconds(begin),
        trace_.microseconds(row.end - begin), wording.place_json, json_string(wording.detail),
        form->path ? fmt::format(R"(,"process_bytes":"{}")", form->bytes) : "");
  }

  void add_names() {
    if (!alone_) {
      const bool vector = core_.kind == CoreKind::vector;
      events_.add(
          R"("ph":"M","name":"process_sort_index","pid":"{}","tid":"NA","args":{{"sort_index":{}}})",
          name_, vector ? core_.index / 2 * 3 + 2 + core_.index % 2 : core_.index * 3 + 1);
    }
    for (const Pipe pipe : pipes_) {
      const VendorLane& vendor = kVendorLanes[pipe];
      events_.add(R"("ph":"M","name":"thread_sort_index",{},"args":{{"sort_index":{}}})",
                  lane(pipe), vendor.order);
      if (!alone_) continue;
      events_.add(R"("ph":"M","name":"process_name",{},"args":{{"name":"{}"}})", lane(pipe),
                  vendor.name);
      events_.add(R"("ph":"M","name":"thread_name",{},"args":{{"name":"{}_1"}})", lane(pipe),
                  vendor.name);
    }
  }

 private:
  /// A set and its wait.
  struct Pair {
    Index id;
    Index first_end;
  };

  std::string lane(Pipe pipe) {
    pipes_.insert(pipe);
    return alone_ ? fmt::format(R"("pid":{},"tid":1)", kVendorLanes[pipe].process)
                  : fmt::format(R"("pid":"{}","tid":"{}")", name_, kVendorLanes[pipe].name);
  }

  void add_half(const VendorFlag& flag, bool sets, Index id, const StepRow& row, Index end,
                const Wording& wording) {
    const Index begin = end - (sets ? 1 : std::max<Index>(1, row.stall));
    for (const auto& [phase, cycle] : {std::pair{'B', begin}, {'E', end}}) {
      events_.add(
          R"("ph":"{}","name":"{}","cname":"{}","id":"{}_{}",{},"ts":{},"args":{{{},"detail":{}}})",
          phase, sets ? "SET_FLAG" : "WAIT_FLAG", sets ? "black" : "yellow", name_, id,
          lane(sets ? flag.from : flag.to), trace_.microseconds(cycle), wording.place_json,
          json_string(flag.detail()));
    }
  }

  void add_arrow(const VendorFlag& flag, Index id, Index set_end, Index wait_end) {
    for (const bool sets : {true, false}) {
      events_.add(R"("ph":"{}","name":"flow","cat":"{}To{}","id":"{}_{}",{},"ts":{})",
                  sets ? 's' : 't', kVendorLanes[flag.from].name, kVendorLanes[flag.to].name, name_,
                  id, lane(sets ? flag.from : flag.to),
                  trace_.microseconds(sets ? set_end : wait_end));
    }
  }

  /// The n-th set of a flag belongs to its n-th wait, and either may come first in the program.
  void add_flag(const Instruction& instruction, const Wording& wording) {
    const bool sets = instruction.form->op == Op::set_flag;
    const Index end = instruction.row.end;
    const Index turn = seen_[{wording.detail, sets}]++;
    const auto [pair, is_first] = open_.try_emplace({wording.detail, turn}, Pair{pairs_, end});
    const auto [id, other_end] = pair->second;
    add_half(*wording.flag, sets, id, instruction.row, end, wording);
    if (is_first) {
      ++pairs_;
      return;
    }
    add_arrow(*wording.flag, id, sets ? end : other_end, sets ? other_end : end);
    open_.erase(pair);
  }

  /// Where automatic synchronisation stalled a pipe, the flag that a compiler would put there.
  void add_automatic_flag(const Instruction& waiter, const Wording& wording) {
    const Link link = waiter.link(Moment::start);
    if (link.cause != Cause::wait || waiter.row.stall == 0) return;
    const std::optional<Instruction> setter = trace_.find(link.instruction);
    if (!setter || setter->form->pipe == waiter.form->pipe) return;
    const VendorFlag flag{setter->form->pipe, waiter.form->pipe, "NA"};
    add_half(flag, true, pairs_, setter->row, setter->row.end, wording);
    add_half(flag, false, pairs_, waiter.row, waiter.row.start, wording);
    add_arrow(flag, pairs_++, setter->row.end, waiter.row.start);
  }

  const Trace& trace_;
  CoreId core_;
  std::string name_;
  EventList& events_;
  bool alone_;
  std::set<Pipe> pipes_;
  Index pairs_ = 0;
  std::map<std::pair<std::string, bool>, Index> seen_;
  std::map<std::pair<std::string, Index>, Pair> open_;
};

/// The executions of one row of a table.
struct Executions {
  std::vector<std::string> leading;
  std::vector<std::string> trailing;
  Index cycles = 0;
  std::vector<std::pair<Index, Index>> spans = {};

  void add(const StepRow& row) {
    cycles += row.end - row.start;
    spans.emplace_back(row.start, row.end);
  }

  /// With overlapping executions counted once.
  Index running_cycles() {
    std::ranges::sort(spans);
    Index sum = 0;
    for (Index covered = 0; const auto& [start, end] : spans) {
      sum += std::max<Index>(0, end - std::max(start, covered));
      covered = std::max(covered, end);
    }
    return sum;
  }
};

template <class Key>
void write_executions(const Trace& trace, const fs::path& file, std::string text,
                      const std::map<Key, Executions>& rows) {
  for (auto& [key, row] : largest_first(rows, &Executions::cycles)) {
    std::vector<std::string> cells = row.leading;
    cells.insert(cells.end(),
                 {std::to_string(row.spans.size()), std::to_string(row.cycles),
                  fmt::format("{:.2f}0000", trace.microseconds(row.running_cycles()))});
    cells.insert(cells.end(), row.trailing.begin(), row.trailing.end());
    text += csv_line(cells);
  }
  write_file(file, {text});
}

std::string vendor_header(int version) {
  return fmt::format(R"("profilingType":"op","displayTimeUnit":"ns","schemaVersion":{})", version);
}

std::array<fs::path, 3> files_in(const fs::path& core_folder) {
  const std::string name = core_folder.filename();
  return {core_folder / "trace.json", core_folder / (name + "_instr_exe.csv"),
          core_folder / (name + "_code_exe.csv")};
}

void write_core(const Trace& trace, Filter filter, CoreId core, const fs::path& folder,
                Wordings& wordings, EventList& all_cores) {
  const auto [own_trace, by_instruction, by_line] = files_in(folder / vendor_name(core));
  filter.cores = CoreSet::parse(to_string(core));
  std::map<Index, Executions> instructions;
  std::map<SourceLine, Executions> lines;
  stream_file(own_trace, [&](std::ostream& out) {
    EventList own(out, vendor_header(1));
    std::array lists{CoreEvents(trace, core, all_cores, false), CoreEvents(trace, core, own, true)};
    trace.for_each(filter, [&](const Instruction& instruction) {
      const Form& form = *instruction.form;
      const Wording& wording = wordings.of(form);
      for (CoreEvents& list : lists) list.add(instruction, wording);
      Executions& row = instructions[wording.address];
      if (row.spans.empty()) {
        row = {{wording.name, std::to_string(wording.address),
                std::string(kVendorLanes[form.pipe].name)},
               {wording.detail}};
      }
      row.add(instruction.row);
      for (const SourceLine& frame : frames_of(*form.location)) lines[frame].add(instruction.row);
    });
    for (CoreEvents& list : lists) list.add_names();
    own.close();
  });
  for (auto& [frame, row] : lines) row.leading = {fmt::format("{}:{}", frame.file, frame.line)};
  write_executions(trace, by_instruction,
                   "instr,addr,pipe,call_count,cycles,running_time(us),detail\n", instructions);
  write_executions(trace, by_line, "code,call_count,cycles,running_time(us)\n", lines);
}

}  // namespace

void write_msprof_simulator(const Trace& trace, const Filter& filter, const fs::path& folder) {
  std::set<fs::path> written;
  stream_file(folder / "trace.json", [&](std::ostream& out) {
    EventList all_cores(out, vendor_header(2));
    Wordings wordings;
    for (const CoreId core : trace.cores()) {
      if (!filter.cores.contains(core)) continue;
      write_core(trace, filter, core, folder, wordings, all_cores);
      written.insert(vendor_name(core));
    }
    all_cores.close();
  });

  // The cores of an earlier export would be taken for this one's.
  for (const fs::path& other : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    const auto files = files_in(other);
    if (written.contains(other.filename()) || !fs::exists(files[1])) continue;
    for (const fs::path& file : files) fs::remove(file);
    if (fs::is_empty(other)) fs::remove(other);
  }
}

}  // namespace tiksim::trace
