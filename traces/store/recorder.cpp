// A launch executes every instruction before it times any, and does both in the order of each pipe
// of each core. So the two halves of an instruction wait in queues on disk, and meet at the end.
#include "device/recorder.hpp"

#include <fmt/format.h>

#include <bit>

#include "chip/figures.hpp"
#include "store/block_writer.hpp"
#include "store/spill.hpp"
#include "tiksim/files.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/saved_run.hpp"
#include "tiksim/trace/record.hpp"
#include "tiksim/version.hpp"

namespace tiksim::trace {
namespace {

constexpr std::pair<std::string_view, std::string_view> kSchema[] = {
#include "trace_schema.inc"
};

constexpr Index kStepsBetweenReports = 1 << 16;

/// A tensor enters or leaves its scope, before a step.
struct ScopeEvent {
  Index launch, block, step;
  Index placement, enters;
};

/// An instruction's timing. The cycles are small, as each counts from the one before.
struct TimedRecord {
  Index issue, until_start, until_end;
  Index issue_link, start_link, end_link;
  Index issuing, busy, stall, bank_conflicts, contended;
  MemoryTraffic memory;
};

template <class Record>
class RecordQueue {
 public:
  void push(SpillFile& file, const Record& record) {
    queue_.push(file, std::bit_cast<std::array<Index, kFields>>(record));
  }
  Record pop(SpillFile& file) { return std::bit_cast<Record>(queue_.pop<kFields>(file)); }
  bool empty() const { return queue_.empty(); }

 private:
  static constexpr std::size_t kFields = sizeof(Record) / sizeof(Index);

  SpillQueue queue_;
};

struct CoreQueues {
  PerPipe<RecordQueue<Executed>> executed;
  PerPipe<RecordQueue<TimedRecord>> timed;
  RecordQueue<ScopeEvent> scopes;
  std::optional<ScopeEvent> next_scope_event;
};

class TraceRecorder final : public Recorder {
 public:
  TraceRecorder(const std::filesystem::path& folder, Limits limits)
      : folder_(folder),
        limits_(std::move(limits)),
        scratch_(folder),
        spill_(scratch_.path()),
        database_(scratch_.path() / kTraceFile, Database::Mode::create, "cannot write the trace") {
    // No journal is needed, since the file gets its name only when it is whole.
    database_.execute(
        fmt::format("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                    "PRAGMA application_id = {}; PRAGMA user_version = {}; BEGIN; {}",
                    kApplicationId, kTraceVersion, kSchema[0].second));
  }

  void begin(const exec::Machine& machine, const RunOptions& options) override {
    if (catalogue_) throw RequestError("a trace recorder serves one run; make another");
    options_ = &options;
    window_ = limits_.window.cycles(machine.chip.clock_mhz);
    catalogue_.emplace(database_, machine);
  }

  void executed(const exec::Execution& execution) override {
    if (CoreQueues* core = queues_of(execution.where.core)) {
      core->executed[execution.footprint.pipe].push(spill_, catalogue_->describe(execution));
    }
  }

  void allocated(const exec::TensorScope& scope) override { note_scope(scope, true); }

  void released(const exec::TensorScope& scope) noexcept override {
    try {
      note_scope(scope, false);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void begin_timing(const timing::Launch& launch) override {
    launches_.push_back(&launch);
    for (const timing::BlockProgram& block : launch.programs) {
      first_ids_.push_back(instructions_);
      instructions_ += block.program.size();
      cores_.push_back(block.core);
    }
  }

  void timed(const timing::StepTiming& step) override {
    const Index id = first_ids_[step.program] + step.step;
    last_ = std::max(last_, {step.end.cycle, id});
    keep_alive();
    CoreQueues* core = queues_of(step.core);
    if (core == nullptr) return;
    const auto link = [&](const timing::Timed& moment) {
      const timing::Link& after = moment.after;
      return Link{first_ids_[after.program] + after.step, after.moment, after.cause}.packed(id);
    };
    core->timed[step.pipe].push(
        spill_,
        {step.issue.cycle, step.start.cycle - step.issue.cycle, step.end.cycle - step.start.cycle,
         link(step.issue), link(step.start), link(step.end), step.issuing, step.busy, step.stall,
         step.bank_conflicts, step.contended, step.memory});
  }

  void finish(Report& report) override {
    if (failure_) std::rethrow_exception(failure_);
    if (report.timing) {
      limits_.cores.require_any(cores_);
      save_blocks();
    } else {  // The launches before the one that was stopped are left out too.
      instructions_ = 0;
      last_ = {-1, -1};
    }
    catalogue_->finish(report);
    save_run(report);
    database_.execute("COMMIT");
    std::filesystem::rename(scratch_.path() / kTraceFile, folder_ / kTraceFile);
  }

 private:
  /// Null for a core that is left out.
  CoreQueues* queues_of(CoreId core) {
    auto& of_kind = queues_[core.kind];
    for (int index = static_cast<int>(of_kind.size()); index <= core.index; ++index) {
      const bool wanted = limits_.cores.contains({core.kind, index});
      of_kind.push_back(wanted ? std::make_unique<CoreQueues>() : nullptr);
    }
    return of_kind[core.index].get();
  }

  void note_scope(const exec::TensorScope& scope, bool enters) {
    CoreQueues* core = queues_of(scope.core);
    if (core == nullptr) return;
    core->scopes.push(spill_, {scope.launch, scope.block, scope.next_step,
                               catalogue_->placement_of(*scope.tensor.tensor, scope.tensor.base),
                               enters ? 1 : 0});
  }

  /// Writing a long trace must not look like a kernel that hangs.
  void keep_alive() {
    if (++steps_handled_ % kStepsBetweenReports != 0 || !options_->on_progress) return;
    const Index blocks = launches_.back()->programs.back().block + 1;
    options_->on_progress({std::ssize(launches_) - 1, blocks, blocks, instructions_});
  }

  void save_blocks() {
    Statement add_block = Statement::inserting(database_, "blocks", 6);
    BlockWriter writer(database_, catalogue_->placements(), window_);
    Index id = -1;
    for (Index launch = 0; launch < std::ssize(launches_); ++launch) {
      for (const timing::BlockProgram& block : launches_[launch]->programs) {
        ++id;
        if (queues_of(block.core) == nullptr) continue;
        const bool paired =
            launches_[launch]->unit == Unit::mixed && block.core.kind == CoreKind::vector;
        add_block
            .bind({id, launch, block.block, Index{paired ? block.core.index % 2 : 0},
                   name_of(block.core.kind), Index{block.core.index}})
            .next();
        save_block(id, launch, block, writer);
      }
    }
    writer.flush();
  }

  void save_block(Index id, Index launch, const timing::BlockProgram& block, BlockWriter& writer) {
    CoreQueues& core = *queues_of(block.core);
    const auto follow_scopes_to = [&](Index step) {
      for (auto& next = core.next_scope_event; next || !core.scopes.empty(); next.reset()) {
        if (!next) next = core.scopes.pop(spill_);
        if (next->launch != launch || next->block != block.block || next->step > step) return;
        next->enters != 0 ? writer.allocate(next->placement) : writer.release(next->placement);
      }
    };

    writer.begin_block(id);
    Index step = 0;
    while (step < block.program.size()) {
      const timing::Record& record = block.program.record(step);
      follow_scopes_to(step);
      const Executed what = core.executed[record.pipe].pop(spill_);
      const TimedRecord when = core.timed[record.pipe].pop(spill_);
      const Index start = when.issue + when.until_start;
      writer.add(
          {first_ids_[id] + step++, id, what.form, what.offsets, when.issue, start,
           start + when.until_end, when.issue_link, when.start_link, when.end_link, when.issuing,
           when.busy, when.stall, when.bank_conflicts, when.contended, when.memory},
          what.placements);
      keep_alive();
    }
    follow_scopes_to(step);
    writer.end_block();
  }

  void save_run(const Report& report) {
    const Chip& chip = options_->chip;
    Statement add_path = Statement::inserting(database_, "paths", 3);
    for (const Path path : kPaths) {
      const std::optional<Pipe> pipe = chip.pipes[path.from][path.to];
      if (!pipe) continue;
      add_path.bind({key_of(path), key_of(*pipe), chip.figures->paths[path.from][path.to].rate})
          .next();
    }
    Statement add_cause = Statement::inserting(database_, "causes", 2);
    for (Index id = 0; id < std::ssize(kCauseNames); ++id) {
      add_cause.bind({id, kCauseNames[id]}).next();
    }
    const Index cycles = report.timing ? report.timing->cycles : 0;
    if (report.timing && window_.first > cycles) {
      throw RequestError(
          fmt::format("the trace's window begins at cycle {}, but the run ends at {}",
                      with_commas(window_.first), with_commas(cycles)));
    }
    Statement::inserting(database_, "run", 13)
        .bind({to_json(report), version(), chip.clock_mhz, cycles, instructions_, last_.second,
               window_.first, std::min(window_.last, cycles), Index{chip.split}, chip.cube_cores,
               chip.vector_cores, chip.figures->shared.l2_rate, chip.figures->shared.hbm_read_rate})
        .next();
  }

  std::filesystem::path folder_;
  Limits limits_;
  ScratchFolder scratch_;
  SpillFile spill_;
  Database database_;
  std::optional<Catalogue> catalogue_;

  const RunOptions* options_ = nullptr;
  std::vector<const timing::Launch*> launches_;
  std::vector<CoreId> cores_;
  CycleRange window_;
  EnumArray<CoreKind, std::vector<std::unique_ptr<CoreQueues>>, 3> queues_;
  std::vector<Index> first_ids_;  // Of each program's instructions.
  Index instructions_ = 0;
  Index steps_handled_ = 0;
  std::pair<Index, Index> last_{-1, -1};  // The latest end, and whose it is.
  std::exception_ptr failure_;
};

}  // namespace

std::shared_ptr<Recorder> trace_recorder(const std::filesystem::path& folder,
                                         const Limits& limits) {
  return std::make_shared<TraceRecorder>(folder, limits);
}

}  // namespace tiksim::trace
