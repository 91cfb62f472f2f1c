// Chrome's trace JSON: a process for each core, and a thread for each pipe. Slices of one thread
// must not overlap, so each shows the cycles that its instruction adds to the pipe's busy time.
#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/critical_path.hpp"
#include "analysis/series.hpp"
#include "export/event_list.hpp"
#include "export/exporters.hpp"
#include "views/json_string.hpp"

namespace tiksim::trace {
namespace {

constexpr Index kBandwidthSamples = 400;
constexpr int kChipProcess = 1;

class PerfettoWriter {
 public:
  PerfettoWriter(const Trace& trace, const Filter& filter, std::ostream& out)
      : trace_(trace),
        filter_(filter),
        window_(filter.window.cycles(trace.chip().clock_mhz)),
        events_(out, fmt::format(R"("displayTimeUnit":"ns","otherData":{{"kernel":{},"chip":{},)"
                                 R"("clock_mhz":{}}})",
                                 json_string(trace.report().kernel.name),
                                 json_string(trace.report().chip), trace.chip().clock_mhz)) {
    for (const char* name : {"GM read", "GM write", "HBM read", "HBM write"}) {
      bandwidths_.emplace_back(name, Series(trace, filter.window, kBandwidthSamples));
    }
  }

  void write() {
    trace_.for_each(filter_, [&](const Instruction& instruction) {
      add_issue(instruction);
      add_slice(instruction);
      add_arrow(instruction);
      add_traffic(instruction);
    });
    end_issue();
    add_counters();
    add_names();
    events_.close();
  }

 private:
  struct Issuing {
    CoreId core;
    Index begin = 0;
    Index end = 0;
  };

  /// Perfetto keeps whole nanoseconds. Rounding both edges keeps neighbours apart.
  Index nanoseconds(Index cycle) const { return std::llround(1e3 * trace_.microseconds(cycle)); }
  static std::string us(Index ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

  int process_of(CoreId core) const {
    const auto& cores = trace_.cores();
    return kChipProcess + 1 +
           static_cast<int>(std::ranges::lower_bound(cores, core) - cores.begin());
  }
  /// Threads are numbered apart from processes, and from each other's.
  int thread_of(CoreId core, Pipe pipe) const {
    return 100'000 + 10 * process_of(core) + static_cast<int>(pipe);
  }
  std::string lane(CoreId core, Pipe pipe) {
    lanes_.insert({core, pipe});
    return fmt::format(R"("pid":{},"tid":{})", process_of(core), thread_of(core, pipe));
  }
  std::string lane(const Instruction& each) { return lane(each.block->core, each.form->pipe); }

  /// An instruction that does no work, such as wait_flag, shows how long it waited for another.
  std::pair<Index, Index> slice_of(const Instruction& instruction) const {
    const StepRow& row = instruction.row;
    const bool only_waits = row.busy == 0 && instruction.link(Moment::start).is_dependence();
    return {nanoseconds(only_waits ? row.end - row.stall : instruction.busy_from()),
            nanoseconds(row.end)};
  }

  /// Instructions that are issued back to back share one slice.
  void add_issue(const Instruction& instruction) {
    const Index begin = instruction.row.issue - instruction.row.issuing;
    if (issuing_.core != instruction.block->core || issuing_.end != begin) {
      end_issue();
      issuing_ = {instruction.block->core, begin};
    }
    issuing_.end = instruction.row.issue;
    if (instruction.form->pipe == Pipe::S) end_issue();
  }

  void end_issue() {
    const Index begin = nanoseconds(std::exchange(issuing_.begin, issuing_.end));
    const Index end = nanoseconds(issuing_.end);
    if (end == begin) return;
    events_.add(R"("ph":"X","cat":"issue","name":"issue",{},"ts":{},"dur":{})",
                lane(issuing_.core, Pipe::S), us(begin), us(end - begin));
  }

  void add_slice(const Instruction& instruction) {
    const auto& [row, form, block] = instruction;
    const auto [fixed, is_new] = fixed_arguments_.try_emplace(form);
    if (is_new) {
      fixed->second =
          fmt::format(R"("line":{},"arguments":{},"bytes":{})",
                      json_string(fmt::format("{}:{}", form->location->file, form->location->line)),
                      json_string(form->arguments), form->bytes);
    }
    const auto [begin, end] = slice_of(instruction);
    events_.add(R"("ph":"X","cat":"instruction","name":"{}",{},"ts":{},"dur":{},"args":{{"id":{},)"
                R"("block":{},"operands":{},{},"start_cycle":{},"end_cycle":{},"stall":{},)"
                R"("cause":"{}"}})",
                form->name(), lane(instruction), us(begin), us(end - begin), row.id, block->block,
                json_string(instruction.operands_text()), fixed->second, row.start, row.end,
                row.stall, name_of(instruction.link(Moment::start).cause));
  }

  /// Each end lies in the middle of a slice, which is how Perfetto finds the slice.
  void add_arrow(const Instruction& waiter) {
    if (waiter.row.stall == 0) return;
    const std::optional<Instruction> producer = producer_for(trace_, waiter);
    if (!producer || !filter_.cores.contains(producer->block->core) ||
        !window_.meets(producer->row.start, producer->row.end)) {
      return;
    }
    const auto [from_begin, from_end] = slice_of(*producer);
    const auto [to_begin, to_end] = slice_of(waiter);
    const Index to = std::max((to_begin + to_end) / 2, std::min(from_end, to_end - 1));
    const Index from = std::min((from_begin + from_end) / 2, to - 1);
    if (from < from_begin || from_begin == from_end || to_begin == to_end) return;
    events_.add(R"("ph":"s","cat":"wait","name":"wait","id":{},{},"ts":{})", waiter.row.id,
                lane(*producer), us(from));
    events_.add(R"("ph":"f","bp":"e","cat":"wait","name":"wait","id":{},{},"ts":{})", waiter.row.id,
                lane(waiter), us(to));
  }

  void add_traffic(const Instruction& instruction) {
    const auto& [row, form, block] = instruction;
    if (!form->path || row.end == row.start) return;
    const std::array bytes{row.memory.read_bytes, form->path->to == Buffer::GM ? form->bytes : 0,
                           row.memory.hbm_read_bytes, row.memory.hbm_write_bytes};
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      if (bytes[i] == 0) continue;
      bandwidths_[i].second.add(
          row.start, row.end,
          1e-3 * static_cast<double>(bytes[i]) / trace_.microseconds(row.end - row.start));
    }
  }

  void add_counters() {
    for (const auto& [name, series] : bandwidths_) {
      const Index samples = std::ssize(series.means());
      for (Index i = 0; i <= samples; ++i) {
        const Index cycle = series.begin() + (series.end() - series.begin()) * i / samples;
        events_.add(R"("ph":"C","name":"{}","pid":{},"ts":{},"args":{{"GB/s":{:.1f}}})", name,
                    kChipProcess, us(nanoseconds(cycle)), i < samples ? series.means()[i] : 0);
      }
    }
    for (const auto& [where, levels] : occupancy(trace_, filter_)) {
      for (const auto& [cycle, bytes] : levels) {
        events_.add(R"("ph":"C","name":"{}","pid":{},"ts":{},"args":{{"bytes":{}}})",
                    name_of(where.second), process_of(where.first), us(nanoseconds(cycle)), bytes);
      }
    }
  }

  void add_names() {
    const auto name = [&](std::string_view what, const std::string& owner, std::string_view text,
                          int order) {
      events_.add(R"("ph":"M","name":"{}_name",{},"args":{{"name":"{}"}})", what, owner, text);
      events_.add(R"("ph":"M","name":"{}_sort_index",{},"args":{{"sort_index":{}}})", what, owner,
                  order);
    };
    name("process", fmt::format(R"("pid":{})", kChipProcess), "shared memory", 0);
    for (const CoreId core : trace_.cores()) {
      if (!filter_.cores.contains(core)) continue;
      const int process = process_of(core);
      name("process", fmt::format(R"("pid":{})", process), to_string(core), process);
    }
    for (const auto& [core, pipe] : lanes_) {
      name("thread", lane(core, pipe), name_of(pipe), static_cast<int>(pipe));
    }
  }

  const Trace& trace_;
  const Filter& filter_;
  CycleRange window_;
  EventList events_;
  Issuing issuing_;
  std::set<std::pair<CoreId, Pipe>> lanes_;
  std::unordered_map<const Form*, std::string> fixed_arguments_;
  std::vector<std::pair<std::string_view, Series>> bandwidths_;
};

}  // namespace

void write_perfetto(const Trace& trace, const Filter& filter, std::ostream& out) {
  PerfettoWriter(trace, filter, out).write();
}

}  // namespace tiksim::trace
