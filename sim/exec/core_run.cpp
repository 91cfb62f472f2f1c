#include "exec/core_run.hpp"

#include <fmt/format.h>

#include "chip/figures.hpp"
#include "exec/group.hpp"
#include "isa/cores.hpp"

namespace tiksim::exec {
namespace {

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
      calls_(machine.sites),
      allocations_(machine, placement.core.kind, 3 * placement.block + placement.member % 3,
                   tally_.log),
      memory_(machine),
      raw_tensors_(machine, memory_,
                   (group.launch_index() << 20U) + 3 * placement.block + placement.member % 3),
      datapath_(machine, memory_, tally_.log),
      ordering_(placement.member),
      hazards_(ordering_, flags_),
      program_(machine.chip) {}

/// Field by field, since a copy of what was just written stalls the host.
const check::Where& CoreRun::here(Place at) {
  last_call_.site = calls_.site_of(at);
  last_call_.execution = calls_.count(last_call_.site);
  last_call_.core = placement_.core;
  last_call_.block = static_cast<std::uint16_t>(placement_.block);
  last_call_.muted = modes_.muted;
  last_call_.op = Op::data_move;
  last_call_.pipe = Pipe::ALL;
  return last_call_;
}

bool CoreRun::issue(const isa::Instruction& instruction, Place at) {
  const check::Where& where = here(at);
  group_.count_instruction(where);
  try {
    isa::describe(instruction, chip(), footprint_, machine_.sites.words());
    require_runnable(instruction);
  } catch (const isa::Illegal& illegal) {
    last_call_.op = footprint_.op;
    last_call_.pipe = footprint_.pipe;
    tally_.log.add(illegal.kind, tally_.log.call_of(where) + ": " + illegal.message, {{where}});
    mark_valid(isa::destination_of(instruction));
    if (const auto* move = std::get_if<isa::DataMove>(&instruction);
        move != nullptr && illegal.kind == Kind::out_of_bounds) {
      copy_what_fits(*move);
    }
    if (!still_orders(instruction, illegal.kind)) return false;
  }
  last_call_.op = footprint_.op;
  last_call_.pipe = footprint_.pipe;
  if (footprint_.spills) warn_of_spill(where);
  give_way(where);
  tally_.count(footprint_);
  program_.append(instruction, footprint_, where.site);
  const check::Step step = ordering_.issue(where, footprint_, sync_of(footprint_));

  if (const auto* set = std::get_if<isa::SetFlag>(&instruction)) {
    flags_.issue_set(set->flag, where, tally_.log);
  } else if (const auto* wait = std::get_if<isa::WaitFlag>(&instruction)) {
    flags_.issue_wait(wait->flag);
  } else if (drains_the_core(instruction)) {
    require_nothing_held("the barrier can never drain the core");
  }

  if (held_[where.pipe].empty() && !is_blocked(instruction)) [[likely]] {
    perform(instruction, footprint_, step);
    if (held_count_ > 0) release_held();
    return true;
  }
  hold(instruction, step);
  return true;
}

void CoreRun::give_way(const check::Where& where) {
  if (const Index turns = polls_.see(footprint_, where.site);
      turns >= check::PollDetector::kTurns) {
    return group_.poll(*this, polls_.polled());
  }
  if (footprint_.accesses.empty()) return;
  const auto mark = std::ranges::find_if(footprint_.accesses, check::may_be_mark);
  // Nobody can be polling bytes that were never written, and most outputs are such bytes.
  if (mark != footprint_.accesses.end() &&
      !is_undefined(memory_.worst(mark->operand, mark->span))) {
    group_.precede_mark(*this);
  }
}

void CoreRun::hold(const isa::Instruction& instruction, check::Step step) {
  const check::Where& where = last_call_;
  std::deque<Held>& queue = held_[where.pipe];
  queue.push_back({instruction, footprint_, step});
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

void CoreRun::require_runnable(const isa::Instruction& instruction) const {
  const auto reject = [](Kind kind, std::string_view why) {
    throw isa::Illegal{kind, std::string(why)};
  };
  const auto require_pipe = [&](Pipe pipe) {
    if (isa::core_has(placement_.core.kind, pipe)) return;
    reject(Kind::unsupported, fmt::format("a {} core of {} has no pipe {}",
                                          chip().split ? name_of(placement_.core.kind) : "unified",
                                          chip().name, name_of(pipe)));
  };
  require_pipe(footprint_.pipe);
  for (const isa::Access& access : footprint_.accesses) {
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
void CoreRun::warn_of_spill(const check::Where& where) {
  const isa::Access* furthest = nullptr;
  Index beyond = 0;
  for (const isa::Access& access : footprint_.accesses) {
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

void CoreRun::perform(const isa::Instruction& instruction, const isa::Footprint& footprint,
                      check::Step step) {
  ordering_.start(step);
  const check::Where& where = ordering_[step].where;
  const Execution execution{instruction, footprint, where, group_.launch_index(), step, memory_};
  for (Observer* observer : machine_.observers) observer->executing(execution);

  if (!footprint.accesses.empty()) {
    work(instruction, footprint, where);
  } else if (const auto* set = std::get_if<isa::SetFlag>(&instruction)) {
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
  ordering_.finish();
  for (Observer* observer : machine_.observers) observer->executed(execution);
}

void CoreRun::work(const isa::Instruction& instruction, const isa::Footprint& footprint,
                   const check::Where& where) {
  const check::Step step = ordering_.current();
  if (footprint.unit_flag) unit_flags_.see(instruction, footprint, where, tally_.log);
  hazards_.touch(footprint);
  const bool cached = goes_through_cache(instruction);
  group_.touch_gm(footprint, cached, ordering_, hazards_);
  if (!state_.sets_atomic_mode && !state_.store_in_inherited_mode && footprint.path &&
      footprint.path->to == Buffer::GM) {
    state_.store_in_inherited_mode = where;
  }
  for (const auto [awaited, how, reused] : hazards_.settle(tally_.log)) {
    using How = check::AutoWait::How;
    // clang-format off
    switch (how) {
      case How::edge:    program_.add_wait(step, awaited); break;
      case How::by_tile: program_.add_handover(step, awaited); break;
      case How::barrier: program_.insert_barrier(step); break;
      case How::flag:    program_.insert_flag(step, awaited); break;
    }
    // clang-format on
    if (const check::Where& reader = ordering_[awaited].where;
        reused != nullptr && reader.pipe != where.pipe) {
      tally_.clues.reuses.try_emplace({where.site, reader.site}, reused);
    }
  }
  group_.pass_marks(footprint, *this);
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
  if (program_.records()[step].bank_conflicts() > 0)
    tally_.clues.note_bank_conflict(where.site, instruction);
  pitches_.see(instruction, where, tally_.log);
  datapath_.run(instruction, footprint, where);
}

void CoreRun::release_held() {
  for (bool moved = true; moved;) {
    moved = false;
    for (std::deque<Held>& queue : held_.slots) {
      while (!queue.empty() && !is_blocked(queue.front().instruction)) {
        perform(queue.front().instruction, queue.front().footprint, queue.front().step);
        queue.pop_front();
        --held_count_;
        moved = true;
      }
    }
  }
}

void CoreRun::describe_held(std::string& message, std::vector<check::Mention>& mentions) {
  std::vector<const Held*> stuck;
  for (const std::deque<Held>& queue : held_.slots) {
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

void CoreRun::mark_valid(const Operand& tensor) {
  if (!tensor || !reaches(tensor)) return;
  if (tensor.buffer() == Buffer::GM) return machine_.gm_tensor(tensor).mark_valid(machine_.clean());
  memory_.assign(tensor, {tensor.base, tensor.tensor->bytes}, machine_.clean());
}

Operand CoreRun::allocate(const TensorRequest& request, Place at) {
  const check::Where where = here(at);
  const Operand tensor = allocations_.allocate(request, where);
  Index& peak = tally_.peak_bytes[request.buffer];
  peak = std::max(peak, allocations_.peak(request.buffer));
  check_reserve(request.buffer, request.name, tensor.base + tensor.tensor->bytes, where);
  memory_.cover(tensor);
  if (modes_.sync != check::Sync::automatic) hazards_.declare(tensor);
  for (Observer* observer : machine_.observers) observer->allocated(scope_of(tensor));

  // A held instruction may still have to read what these bytes held before.
  const Span bytes{tensor.base, tensor.tensor->bytes};
  const auto uses_them = [&](const Held& held) {
    return std::ranges::any_of(held.footprint.accesses, [&](const isa::Access& access) {
      return access.operand.buffer() == request.buffer && first_overlap(access.span, bytes);
    });
  };
  const auto holds_them = [&](const auto& queue) { return std::ranges::any_of(queue, uses_them); };
  if (held_count_ == 0 || std::ranges::none_of(held_.slots, holds_them)) {
    memory_.assign(
        tensor, bytes,
        machine_.origins.begin(check::Origin::Cause::never_written, *tensor.tensor, where));
  }
  return tensor;
}

/// Measured kernels fill these bytes and are right, so that alone is only a note.
void CoreRun::check_reserve(Buffer buffer, std::string_view what, Index end,
                            const check::Where& where) {
  const Index usable = chip().usable(buffer);
  if (end <= usable || end > chip().limit(buffer)) return;
  tally_.notes.try_emplace(
      where.site,
      fmt::format("{} lies in the last {} B of {}, which the vendor's library reserves by default",
                  what, with_commas(chip().reserved[buffer]), name_of(buffer)));
  if (buffer == Buffer::UB && end > round_up(usable, 1024) && !in_scratch_)
    in_scratch_ = {where, fmt::format("declares {}", what)};
}

Operand CoreRun::name(const RawRequest& request, Place at) {
  const auto [tensor, is_new] = raw_tensors_.name(request, here(at));
  if (!is_new || request.buffer == Buffer::CMP) return tensor;
  Index& peak = tally_.peak_bytes[request.buffer];
  if (!request.borrowed) peak = std::max(peak, tensor.base + tensor.tensor->bytes);
  for (Observer* observer : machine_.observers) observer->allocated(scope_of(tensor));
  return tensor;
}

void CoreRun::release(const Operand& tensor) noexcept {
  if (!allocations_.is_live(tensor)) return;
  for (Observer* observer : machine_.observers) observer->released(scope_of(tensor));
  allocations_.release(tensor);
}

TensorScope CoreRun::scope_of(const Operand& tensor) const {
  return {tensor, group_.launch_index(), placement_.block, placement_.core, ordering_.issued()};
}

Operand CoreRun::compare_mask(Place at) {
  if (!compare_mask_) {
    compare_mask_ = allocate({Buffer::CMP, DType::u8, "the compare mask", {16}, 0}, at);
  }
  return compare_mask_;
}

Operand CoreRun::result_register(VectorResult which, DType dtype, Place at) {
  const Index address = (1 + static_cast<Index>(which)) * kBlockBytes;  // After the compare mask.
  return name({Buffer::CMP, address, kBlockBytes, dtype, "the result register", false, true}, at);
}

const std::byte* CoreRun::bytes_ahead(const Operand& from, Index bytes) {
  if (!from || from.buffer() != Buffer::UB || !reaches(from) || !held_[Pipe::V].empty())
    return nullptr;
  const Index end = from.tensor->raw ? chip().capacity[Buffer::UB] : from.base + from.tensor->bytes;
  if (bytes <= 0 || from.address() < 0 || bytes > end - from.address() ||
      memory_.any_skipped(from, {from.address(), bytes}))
    return nullptr;
  return memory_.data(from);
}

void CoreRun::finish() {
  require_nothing_held("the block ends");
  flags_.report_leaks(tally_.log);
  unit_flags_.describe(state_);
  for (const auto& [later, earlier] : hazards_.across_barriers()) {
    program_.note_wait_across_barrier(later, earlier);
    tally_.clues.across_barriers.emplace(ordering_[earlier].where.pipe,
                                         ordering_[later].where.pipe);
  }
  program_.close();
}

}  // namespace tiksim::exec
