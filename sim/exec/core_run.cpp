#include "exec/core_run.hpp"

#include <fmt/format.h>

#include "chip/figures.hpp"
#include "exec/group.hpp"
#include "isa/cores.hpp"

namespace tiksim::exec {
namespace {

constexpr std::size_t kStepsToCompact = 4096;

bool drains_the_core(const isa::Instruction& instruction) {
  const auto* barrier = std::get_if<isa::PipeBarrier>(&instruction);
  return (barrier != nullptr && barrier->pipe == Pipe::ALL) ||
         std::holds_alternative<isa::BlockBarrier>(instruction);
}

const isa::Flag* flag_of(const isa::Instruction& instruction) {
  if (const auto* set = std::get_if<isa::SetFlag>(&instruction)) return &set->flag;
  const auto* wait = std::get_if<isa::WaitFlag>(&instruction);
  return wait != nullptr ? &wait->flag : nullptr;
}

bool goes_through_cache(const isa::Instruction& instruction) {
  if (const auto* read = std::get_if<isa::ScalarRead>(&instruction)) return !read->uncached;
  const auto* write = std::get_if<isa::ScalarWrite>(&instruction);
  return write != nullptr && !write->uncached;
}

}  // namespace

CoreRun::CoreRun(Machine& machine, Group& group, const CorePlacement& placement)
    : machine_(machine),
      group_(group),
      tally_(group.tally()),
      placement_(placement),
      modes_{.muted = machine.muted},
      state_{placement.core},
      cache_(machine.core_caches.borrow(placement.core.kind)),
      allocations_(machine, placement.core.kind, 3 * placement.block + placement.member % 3,
                   tally_.log),
      memory_(machine, cache_->cells),
      raw_tensors_(machine, memory_,
                   (group.launch_index() << 20U) + 3 * placement.block + placement.member % 3),
      datapath_(machine, memory_, tally_.log),
      ordering_(placement.member),
      hazards_(ordering_, flags_, cache_->cells),
      program_(machine.chip) {}

/// Field by field, since a copy of what was just written stalls the host.
const check::Where& CoreRun::here(const Place& at) {
  last_call_.site = calls().site_of(at);
  last_call_.execution = calls().count(last_call_.site);
  last_call_.core = placement_.core;
  last_call_.block = static_cast<std::uint16_t>(placement_.block);
  last_call_.muted = modes_.muted;
  last_call_.op = Op::data_move;
  last_call_.pipe = Pipe::ALL;
  return last_call_;
}

bool CoreRun::issue(const isa::Instruction& instruction, const Place& at) {
  const check::Where& where = here(at);
  group_.count_instruction(where);
  if (ordering_.recent_steps() >= kStepsToCompact) [[unlikely]]
    compact();
  // Observers tell a tensor from an earlier one at its address, which a known form cannot.
  Form& form =
      machine_.observers.empty() ? cache_->forms.of(instruction, *this) : cache_->forms.blank();
  const bool was_known = form.is_known;
  if (!was_known && !describe(instruction, form)) return false;

  const isa::Footprint& footprint = form.footprint;
  last_call_.op = footprint.op;
  last_call_.pipe = footprint.pipe;
  if (footprint.spills) warn_of_spill(footprint, where);
  give_way(footprint);
  tally_.count(footprint);
  if (was_known) {
    program_.append(form.record, where.site);
  } else {
    form.record = program_.open_record(program_.append(instruction, footprint, where.site));
  }
  const check::Step step = ordering_.issue(where, footprint, sync_of(footprint));

  if (const auto* set = std::get_if<isa::SetFlag>(&instruction)) {
    flags_.issue_set(set->flag, where, tally_.log);
  } else if (const auto* wait = std::get_if<isa::WaitFlag>(&instruction)) {
    flags_.issue_wait(wait->flag);
  } else if (drains_the_core(instruction)) {
    require_nothing_held("the barrier can never drain the core");
  }

  if (held_[where.pipe].empty() && !is_blocked(instruction)) [[likely]] {
    perform(instruction, form, step);
    if (held_count_ > 0) release_held();
    return true;
  }
  hold(instruction, footprint, step);
  return true;
}

bool CoreRun::describe(const isa::Instruction& instruction, Form& form) {
  form.touches.forget();
  try {
    isa::describe(instruction, chip(), form.footprint, machine_.sites.words());
    require_runnable(instruction, form.footprint);
    form.is_known = form.is_kept;
    return true;
  } catch (const isa::Illegal& illegal) {
    last_call_.op = form.footprint.op;
    last_call_.pipe = form.footprint.pipe;
    tally_.log.add(illegal.kind, tally_.log.call_of(last_call_) + ": " + illegal.message,
                   {{last_call_}});
    mark_valid(isa::destination_of(instruction));
    if (const auto* move = std::get_if<isa::DataMove>(&instruction);
        move != nullptr && illegal.kind == Kind::out_of_bounds) {
      copy_what_fits(*move);
    }
    return still_orders(instruction, illegal.kind);
  }
}

void CoreRun::compact() {
  // Looking through many cells must not cost more than the steps between two looks.
  if (held_count_ > 0 || ordering_.recent_steps() < 8 * cache_->cells.cells().size()) return;
  std::vector<check::Step> wanted;
  hazards_.list_marked(wanted);
  flags_.list_setters(wanted);
  ordering_.forget_all_but(std::move(wanted));
  program_.pack();
}

inline void CoreRun::give_way(const isa::Footprint& footprint) {
  if (polls_.see(footprint, last_call_.site) >= check::PollDetector::kTurns)
    return group_.poll(*this, polls_.polled());
  if (!footprint.reaches_gm) return;
  const auto mark = std::ranges::find_if(footprint.accesses, check::may_be_mark);
  // Nobody can be polling bytes that were never written, and most outputs are such bytes.
  if (mark != footprint.accesses.end() && !is_undefined(memory_.worst(mark->operand, mark->span))) {
    group_.precede_mark(*this);
  }
}

void CoreRun::hold(const isa::Instruction& instruction, const isa::Footprint& footprint,
                   check::Step step) {
  const check::Where& where = last_call_;
  std::list<Held>& queue = held_[where.pipe];
  queue.push_back(Held{instruction, {.footprint = footprint}, step});
  ++held_count_;
  if (where.pipe == Pipe::S) require_nothing_held("the scalar unit stops, so nothing more issues");

  // The wait itself has left the queue. The depth is documented for MTE1 only.
  const Index depth = chip().figures->control.queue_depth;
  if (std::ssize(queue) != depth + 2) return;
  const bool documented = where.pipe == Pipe::MTE1;
  tally_.log.add(
      Kind::deadlock,
      fmt::format("{} waits for a flag whose set comes later, and its queue of {} instructions{} "
                  "is now full. The scalar "
                  "unit stops here, so the set never issues. Move the set before the wait",
                  name_of(where.pipe), depth, documented ? "" : " (assumed, as for MTE1)"),
      {{ordering_[queue.front().step].where, "waits here"}, {where, "finds the queue full"}},
      documented ? Severity::error : Severity::warning);
}

void CoreRun::set_atomic_mode(isa::AtomicMode mode, Place at) {
  atomic_ = mode;
  state_.sets_atomic_mode = true;
  state_.atomic_left_on_by = mode == Atomic::off ? std::nullopt : std::optional(here(at));
}

void CoreRun::require_runnable(const isa::Instruction& instruction,
                               const isa::Footprint& footprint) const {
  const auto reject = [](Kind kind, std::string_view why) {
    throw isa::Illegal{kind, std::string(why)};
  };
  const auto require_pipe = [&](Pipe pipe) {
    if (isa::core_has(placement_.core.kind, pipe)) return;
    reject(Kind::unsupported, fmt::format("a {} core of {} has no pipe {}",
                                          chip().split ? name_of(placement_.core.kind) : "unified",
                                          chip().name, name_of(pipe)));
  };
  require_pipe(footprint.pipe);
  for (const isa::Access& access : footprint.accesses) {
    if (reaches(access.operand)) continue;
    reject(Kind::out_of_bounds,
           fmt::format("{} has left its scope, or belongs to another core. Declare it where it "
                       "outlives this call",
                       access.operand.tensor->name));
  }
  if (const isa::Flag* flag = flag_of(instruction)) {
    require_pipe(flag->from);
    require_pipe(flag->to);
    if (!isa::has_flag(placement_.core.kind, flag->from, flag->to)) {
      reject(
          Kind::unsupported,
          fmt::format("{} has no flag from {} to {}. Use {}", chip().name, name_of(flag->from),
                      name_of(flag->to), machine_.sites.words().format("pipe_barrier({})", "ALL")));
    }
  }
  const std::string_view problem = group_.why_not(instruction, placement_.core.kind);
  if (!problem.empty()) reject(Kind::unsupported, problem);
}

bool CoreRun::still_orders(const isa::Instruction& instruction, Kind fault) const {
  const isa::Flag* flag = flag_of(instruction);
  if (flag == nullptr) return false;
  const CoreKind kind = placement_.core.kind;
  return (fault == Kind::field_range || (flag->from != flag->to && flag->to != Pipe::ALL &&
                                         !isa::has_flag(kind, flag->from, flag->to))) &&
         isa::core_has(kind, flag->from) && isa::core_has(kind, flag->to);
}

check::Sync CoreRun::sync_of(const isa::Footprint& footprint) const {
  using enum check::Sync;
  if (modes_.sync != compiler) return modes_.sync;
  if (placement_.core.kind == CoreKind::cube) return manual;
  const bool stores_to_gm = footprint.op == Op::scalar_write && !footprint.accesses.empty() &&
                            footprint.accesses[0].operand.buffer() == Buffer::GM;
  return stores_to_gm ? doubtful : compiler;
}

/// The chip does not mind, and the bytes beyond may be unused, so this is no error.
void CoreRun::warn_of_spill(const isa::Footprint& footprint, const check::Where& where) {
  const isa::Access* furthest = nullptr;
  Index beyond = 0;
  for (const isa::Access& access : footprint.accesses) {
    const Operand& operand = access.operand;
    const Index past = std::max(access.span.end() - operand.base - operand.tensor->bytes,
                                operand.base - access.span.start);
    if (access.use != isa::Use::write || past <= beyond) continue;
    beyond = past;
    furthest = &access;
  }
  const TensorInfo& tensor = *furthest->operand.tensor;
  tally_.log.warn(Kind::out_of_bounds,
                  fmt::format("{} writes {} B outside {}, which has {} B in {}, and so over "
                              "whatever lies next to it. Make it larger, or write less",
                              tally_.log.call_of(where), with_commas(beyond), tensor.name,
                              with_commas(tensor.bytes), name_of(tensor.buffer)),
                  {{where, "writes it"}, {{.site = tensor.site}, "declares " + tensor.name}});
}

bool CoreRun::is_blocked(const isa::Instruction& instruction) {
  const auto* wait = std::get_if<isa::WaitFlag>(&instruction);
  return wait != nullptr && !flags_.is_set(wait->flag);
}

void CoreRun::perform(const isa::Instruction& instruction, Form& form, check::Step step) {
  ordering_.start(step);
  const check::Where& where = ordering_.current_record().where;
  const auto execution = [&] {
    return Execution{instruction, form.footprint, where, group_.launch_index(), step, memory_};
  };
  for (Observer* observer : machine_.observers) observer->executing(execution());
  if (form.footprint.accesses.empty()) {
    synchronise(instruction, step);
  } else {
    work(instruction, form, where);
  }
  ordering_.finish();
  for (Observer* observer : machine_.observers) observer->executed(execution());
}

void CoreRun::synchronise(const isa::Instruction& instruction, check::Step step) {
  if (const auto* set = std::get_if<isa::SetFlag>(&instruction)) {
    flags_.set(set->flag, step);
  } else if (const auto* wait = std::get_if<isa::WaitFlag>(&instruction)) {
    const check::Step setter = flags_.take(wait->flag);
    ordering_.wait_for(setter);
    program_.add_wait(step, setter);
  } else if (const auto* barrier = std::get_if<isa::PipeBarrier>(&instruction)) {
    ordering_.barrier(barrier->pipe);
  } else if (const auto* clean = std::get_if<isa::CacheClean>(&instruction)) {
    ordering_.complete_scalar_stores();
    group_.clean_cache(*this, clean->element);
  } else if (std::holds_alternative<isa::DataBarrier>(instruction)) {
    ordering_.complete_scalar_stores();
  } else if (const auto* signal = std::get_if<isa::CrossCoreSet>(&instruction)) {
    program_.add_signal(step, group_.signal(*this, *signal));
  } else if (const auto* await = std::get_if<isa::CrossCoreWait>(&instruction)) {
    program_.add_await(step, group_.await(*this, await->id));
  } else if (std::holds_alternative<isa::BlockBarrier>(instruction)) {
    ordering_.barrier(Pipe::ALL);
    program_.add_signal(step, group_.arrive_at_barrier(*this));
    program_.add_await(step, group_.await(*this, check::CrossFlags::kBarrier));
  }
}

void CoreRun::touch_gm(const isa::Instruction& instruction, const isa::Footprint& footprint,
                       const check::Where& where) {
  group_.touch_gm(footprint, goes_through_cache(instruction), ordering_, hazards_);
  if (!state_.sets_atomic_mode && !state_.store_in_inherited_mode && footprint.path &&
      footprint.path->to == Buffer::GM) {
    state_.store_in_inherited_mode = where;
  }
}

void CoreRun::work(const isa::Instruction& instruction, Form& form, const check::Where& where) {
  const isa::Footprint& footprint = form.footprint;
  const check::Step step = ordering_.current();
  if (footprint.unit_flag) unit_flags_.see(instruction, footprint, where, tally_.log);
  form.touches.locate(footprint, cache_->cells);
  hazards_.touch(form.touches);
  if (footprint.reaches_gm) touch_gm(instruction, footprint, where);
  for (const auto [awaited, how, reused] : hazards_.settle(form.touches, tally_.log)) {
    using How = check::AutoWait::How;
    // clang-format off
    switch (how) {
      case How::edge:    program_.add_wait(step, awaited); break;
      case How::by_tile: program_.add_handover(step, awaited); break;
      case How::barrier: program_.insert_barrier(step); break;
      case How::flag:    program_.insert_flag(step, awaited); break;
    }
    // clang-format on
    if (reused != nullptr)
      tally_.clues.reuses.try_emplace({where.site, ordering_[awaited].where.site}, reused);
  }
  if (footprint.reaches_gm || footprint.op == Op::scalar_read) group_.pass_marks(footprint, *this);
  if (const auto* mmad = std::get_if<isa::Mmad>(&instruction))
    tally_.clues.note_product(where.site, *mmad);
  if (const auto* select = std::get_if<isa::Select>(&instruction);
      select != nullptr && in_scratch_ && select->sel.buffer() == Buffer::UB) {
    tally_.log.warn(Kind::capacity,
                    fmt::format("on a board, {} with its bits in UB writes to the library's "
                                "scratch space, where a tensor lies. Keep "
                                "the tensors within the {} B that a kernel has by default",
                                tally_.log.call_of(where), with_commas(chip().usable(Buffer::UB))),
                    {*in_scratch_, {where, "uses the scratch space"}});
  }
  if (program_.open_record(step).bank_conflicts() > 0)
    tally_.clues.note_bank_conflict(where.site, instruction);
  if (footprint.pipe == Pipe::M || (footprint.path && footprint.path->from == Buffer::L0C))
    pitches_.see(instruction, where, tally_.log);
  datapath_.run(instruction, form, where);
}

void CoreRun::release_held() {
  for (bool moved = true; moved;) {
    moved = false;
    for (std::list<Held>& queue : held_.slots) {
      while (!queue.empty() && !is_blocked(queue.front().instruction)) {
        perform(queue.front().instruction, queue.front().form, queue.front().step);
        queue.pop_front();
        --held_count_;
        moved = true;
      }
    }
  }
}

void CoreRun::describe_held(std::string& message, std::vector<check::Mention>& mentions) {
  std::vector<const Held*> stuck;
  for (const std::list<Held>& queue : held_.slots) {
    if (!queue.empty()) stuck.push_back(&queue.front());
  }
  std::ranges::sort(stuck, {}, &Held::step);
  for (const Held* wait : stuck) {
    const check::Where& where = ordering_[wait->step].where;
    mentions.push_back({where, fmt::format("{} waits here", name_of(where.pipe))});
    message +=
        "\n  " + flags_.describe_stuck(std::get<isa::WaitFlag>(wait->instruction).flag, mentions);
  }
}

void CoreRun::require_nothing_held(std::string_view occasion) {
  if (held_count_ == 0) return;
  std::string message = fmt::format(
      "block {} ({}) waits for a flag that is never set: {}. Every wait needs a set, on every "
      "branch",
      placement_.block, to_string(placement_.core), occasion);
  std::vector<check::Mention> mentions;
  describe_held(message, mentions);
  tally_.log.stop(Kind::deadlock, std::move(message), std::move(mentions));
}

void CoreRun::reject(Kind kind, std::string message, Place at) {
  tally_.log.add(kind, std::move(message), {{here(at)}});
}

void CoreRun::finish() {
  require_nothing_held("the block ends");
  flags_.report_leaks(tally_.log);
  unit_flags_.describe(state_);
  program_.close();
  for (const auto& [later, earlier] : hazards_.across_barriers()) {
    program_.note_wait_across_barrier(later, earlier);
    tally_.clues.across_barriers.emplace(program_.pipe_of(earlier), program_.pipe_of(later));
  }
}

}  // namespace tiksim::exec
