#include "exec/group.hpp"

#include <fmt/format.h>
#include <utility>

#include "exec/core_run.hpp"
#include "exec/fiber.hpp"
#include "exec/kernel_exception.hpp"
#include "tiksim/dsl/scope.hpp"
#include "tiksim/text.hpp"

namespace tiksim::exec {
namespace {

constexpr Index kCheckEvery = 16384;
constexpr std::size_t kMaxStuckLines = 6;
/// A loop that only looks like polling ends by itself. It gets this share of the run's limit, in
/// turns.
constexpr Index kInstructionsPerIdleTurn = 500;

/// A block that loops for ever should be stopped well before it has used the whole run's budget.
Index limit_per_block(Index run_limit) {
  return std::clamp(run_limit / 5, std::min<Index>(run_limit, 20'000'000), check::kMostSteps);
}

}  // namespace

/// The first member runs on the caller's stack, where a debugger sees all of it, and schedules the
/// others.
struct Group::Member {
  Member(Machine& machine, Group& group, const CorePlacement& placement)
      : core(machine, group, placement) {}

  CoreRun core;
  std::optional<Index> awaited;
  std::optional<Index> polls_since;  ///< The group's stores when it last read its marks.
  Index stores_seen = -1;
  bool done = false;
  std::optional<Fiber> fiber;  // Last, so that its stack unwinds while the core is still there.
};

Group::Group(Machine& machine, const LaunchPlan& plan, Index block, LaunchScheduler& scheduler)
    : machine_(machine),
      plan_(plan),
      first_block_(block),
      scheduler_(scheduler),
      tally_(machine.sites),
      flags_(static_cast<std::uint64_t>(block) << 32U) {
  add_block(block);
}

Group::~Group() = default;

void Group::add_block(Index block) {
  const Chip& chip = machine_.chip;
  const auto add = [&](CoreKind kind, Index index, Index sub_block) {
    const CorePlacement placement{
        block, plan_.blocks, sub_block, {kind, static_cast<int>(index)}, members_.size()};
    members_.push_back(std::make_unique<Member>(machine_, *this, placement));
    gm_hazards_.enrol(members_.back()->core.ordering());
    caches_.enrol(members_.back()->core.ordering(), kind);
  };
  const Index index = block % chip.cores(plan_.unit);
  if (!chip.split) return add(CoreKind::unified, index, 0);
  add(plan_.unit == Unit::vector ? CoreKind::vector : CoreKind::cube, index, 0);
  if (plan_.unit != Unit::mixed) return;
  for (Index sub_block = 0; sub_block < plan_.vectors_per_cube; ++sub_block) {
    add(CoreKind::vector, 2 * index + sub_block, sub_block);
  }
}

GroupResult Group::run() {
  GroupResult result(machine_.sites);
  try {
    run_body(members_[0]->core);
    members_[0]->done = true;
    while (!std::ranges::all_of(members_, [](const auto& member) { return member->done; })) {
      if (!let_others_run()) break_standstill();
    }
    // Only now, since nothing orders the end of one block before the others' reads.
    for (const auto& member : members_) clean_cache(member->core, {});
    marks_.report_races(tally_.log);
    flags_.report_misuse(tally_.log);
    result.gm = gm_hazards_.footprint();
    for (const auto& member : members_) {
      result.programs.push_back(member->core.take_program());
      result.states.push_back(member->core.state());
    }
  } catch (...) {
    result.failure = std::current_exception();
  }
  result.blocks = std::ssize(members_) / cores_per_block();
  result.unreported = tally_.issued - reported_;
  members_.clear();
  result.tally = std::move(tally_);
  return result;
}

void Group::run_body(CoreRun& core) {
  try {
    plan_.body(core);
  } catch (...) {
    const std::string what = describe_kernel_exception();
    const CorePlacement& placement = core.placement();
    tally_.log.stop(
        Kind::crash,
        fmt::format("block {} ({}) threw {}", placement.block, to_string(placement.core), what),
        {{core.last_call(), "its last call"}, {plan_.where, "launches it"}});
  }
  core.finish();
}

bool Group::can_go_on(std::size_t index) {
  const Member& member = *members_[index];
  return !member.done && member.polls_since != stores_ &&
         (!member.awaited || flags_.is_set(index, *member.awaited));
}

bool Group::let_others_run() {
  bool moved = false;
  for (std::size_t index = 1; index < members_.size(); ++index) {
    Member& member = *members_[index];
    if (!can_go_on(index)) continue;
    if (!member.fiber) {
      member.fiber.emplace([this, &member] {
        run_body(member.core);
        member.done = true;
      });
    }
    member.fiber->resume();
    moved = true;
  }
  return moved;
}

void Group::break_standstill() {
  const Index polling = std::ranges::count_if(
      members_, [](const auto& member) { return member->polls_since.has_value(); });
  idle_turns_ += polling;
  if (polling == 0 || idle_turns_ > machine_.max_instructions / kInstructionsPerIdleTurn)
    report_deadlock();
  for (const auto& member : members_) member->polls_since.reset();
}

void Group::pause(Member& member) {
  const Scope come_back(member.core.on_resume);
  if (member.fiber) return member.fiber->yield();
  for (bool moved = let_others_run(); !can_go_on(0); moved = let_others_run()) {
    if (!moved) break_standstill();
  }
}

void Group::precede_mark(CoreRun& core) {
  take_in_first_wave();
  if (members_.size() > 1) pause(*members_[core.placement().member]);
}

void Group::poll(CoreRun& core, const std::set<const TensorInfo*>& tensors) {
  take_in_first_wave();
  take_turn();
  marks_.note_polled(tensors);
  Member& member = *members_[core.placement().member];
  if (std::exchange(member.stores_seen, stores_) != stores_) return;  // This turn may see news.
  member.polls_since = stores_;
  pause(member);
  member.polls_since.reset();
  member.stores_seen = stores_;
}

void Group::pass_marks(const isa::Footprint& footprint, CoreRun& core) {
  if (members_.size() == 1) return;
  if (std::ranges::any_of(footprint.accesses, check::may_be_mark)) marks_.store(core.ordering());
  if (footprint.op != Op::scalar_read) return;
  for (const auto& [member, step, knowledge] : marks_.take_fetched(core.placement().member)) {
    core.ordering().learn(knowledge);
    const auto [signal, is_new] = mark_signals_.try_emplace({member, step});
    if (is_new) {
      signal->second = flags_.new_signal();
      members_[member]->core.program().add_signal(step, signal->second);
    }
    core.program().add_await(core.ordering().current(), signal->second);
  }
}

timing::SignalId Group::await(CoreRun& core, Index id) {
  const std::size_t index = core.placement().member;
  Member& member = *members_[index];
  member.awaited = id;
  if (!flags_.is_set(index, id)) pause(member);
  member.awaited.reset();
  return flags_.take(id, core.ordering());
}

void Group::report_deadlock() {
  std::string message = "cores wait for each other, and none can go on";
  std::vector<check::Mention> mentions;
  std::size_t stuck = 0;
  std::size_t ended = 0;
  for (const auto& member : members_) {
    const CorePlacement& placement = member->core.placement();
    if (member->done ? ++ended > kMaxStuckLines : ++stuck > kMaxStuckLines) continue;
    const std::string who =
        fmt::format("block {} ({})", placement.block, to_string(placement.core));
    if (member->done) {
      message += fmt::format("\n  {} has ended", who);
      continue;
    }
    message += fmt::format(
        "\n  {} {}", who,
        member->awaited
            ? flags_.describe_stuck(placement.member, *member->awaited, machine_.sites.words())
            : "polls GM for a mark that no running core will store. If the loop does end by "
              "itself, raise --max-instructions");
    const check::Where& wait = member->core.last_call();
    const auto same_line = [&](const check::Mention& other) {
      return other.where.site == wait.site;
    };
    if (std::ranges::none_of(mentions, same_line)) mentions.push_back({wait, "waits here"});
    member->core.describe_held(message, mentions);
  }
  if (const Index others = plan_.blocks - first_block_ - std::ssize(members_) / cores_per_block();
      others > 0 && idle_turns_ > 0) {
    message += fmt::format(
        "\n  {} not started yet. Blocks meet by polling only if all fit on the chip, and the first "
        "takes part",
        counted(others, "block"));
  }
  if (std::max(stuck, ended) > kMaxStuckLines) {
    message += fmt::format("\n  in all, {} cores wait and {} have ended", stuck, ended);
  }
  tally_.log.stop(Kind::deadlock, std::move(message), std::move(mentions));
}

std::string_view Group::why_not(const isa::Instruction& instruction, CoreKind kind) const {
  if (std::holds_alternative<isa::BlockBarrier>(instruction) && kind == CoreKind::unified &&
      plan_.blocks < 2) {
    return "it needs a launch of at least 2 blocks. For one core, use pipe_barrier(Pipe::ALL)";
  }
  const auto* set = std::get_if<isa::CrossCoreSet>(&instruction);
  if (set != nullptr && set->mode != CrossCore::all && plan_.unit != Unit::mixed) {
    return machine_.sites.words()("this mode joins the cores of one block, and needs launch_mixed");
  }
  if (set != nullptr && set->mode == CrossCore::vector_pair && kind == CoreKind::cube) {
    return machine_.sites.words()(
        "vector_pair is for the two vector cores. A cube core uses cube_vector");
  }
  return {};
}

void Group::take_in_all_blocks(const CoreRun& asking) {
  const Index cores = machine_.chip.cores(plan_.unit);
  if (plan_.blocks > cores) {
    tally_.log.stop(Kind::deadlock,
                    fmt::format("all {} blocks must meet here, but {} runs only {} at a time, and "
                                "the rest start when those end. Launch at most {} blocks",
                                plan_.blocks, machine_.chip.name, cores, cores),
                    {{asking.last_call(), "meets every block"}, {plan_.where, "launches them"}});
  }
  // If another block asks, the first has ended without asking, and the meeting cannot complete.
  take_in_first_wave();
}

void Group::take_in_first_wave() {
  if (first_block_ != 0) return;
  const Index wave = std::min(plan_.blocks, machine_.chip.cores(plan_.unit));
  for (Index block = std::ssize(members_) / cores_per_block(); block < wave; ++block)
    add_block(block);
}

timing::SignalId Group::arrive_at_barrier(CoreRun& core) {
  take_in_all_blocks(core);
  flags_.check_ids({.mode = CrossCore::all, .pipe = Pipe::S, .id = 0, .is_barrier = true},
                   core.ordering(), tally_.log);
  check::CrossFlags::Meeting meeting{
      check::CrossFlags::kBarrier, plan_.blocks * cores_per_block(), {}};
  for (const auto& member : members_) meeting.receivers.push_back(member->core.placement().member);
  return flags_.set(meeting, core.ordering());
}

timing::SignalId Group::signal(CoreRun& core, const isa::CrossCoreSet& set) {
  const CoreKind kind = core.placement().core.kind;
  const std::size_t cube = round_down(core.placement().member, cores_per_block());
  if (set.receiver)
    return flags_.set({set.id, 1, {cube + *set.receiver}, core.placement().member},
                      core.ordering());
  flags_.check_ids(set, core.ordering(), tally_.log);
  check::CrossFlags::Meeting meeting{set.id, plan_.vectors_per_cube, {cube + 1, cube + 2}};
  meeting.receivers.resize(plan_.vectors_per_cube);
  if (set.mode == CrossCore::all) {
    take_in_all_blocks(core);
    meeting.setters =
        plan_.blocks *
        (plan_.unit == Unit::mixed && kind == CoreKind::vector ? plan_.vectors_per_cube : 1);
    meeting.receivers.clear();
    for (const auto& member : members_) {
      const CorePlacement& placement = member->core.placement();
      if (placement.core.kind == kind) meeting.receivers.push_back(placement.member);
    }
  } else if (kind == CoreKind::cube) {
    meeting.setters = 1;
  } else if (set.mode == CrossCore::cube_vector) {
    meeting.receivers = {cube};
  }
  return flags_.set(meeting, core.ordering());
}

void Group::touch_gm(const isa::Footprint& footprint, bool cached, check::Ordering& ordering,
                     check::Hazards& hazards) {
  gm_hazards_.touch(footprint, cached, ordering, hazards, marks_, tally_.log);
  if (machine_.chip.split) caches_.touch(footprint, cached, ordering, tally_.log);
  for (const isa::Access& access : footprint.accesses) {
    if (access.operand.buffer() != Buffer::GM || access.operand.tensor->read_only) continue;
    ordering.pin_current();  // Any later access to these bytes may race with it.
    if (access.use == isa::Use::read) continue;
    ++stores_;
    idle_turns_ = 0;
    if (access.use == isa::Use::add) take_turn();
  }
}

void Group::take_turn() {
  if (!std::exchange(has_turn_, true)) scheduler_.wait_for_turn(first_block_);
}

void Group::clean_cache(const CoreRun& core, const Operand& element) {
  caches_.clean(core.placement().member, element, tally_.log);
}

void Group::check_progress(const check::Where& where) {
  const Index blocks = std::ssize(members_) / cores_per_block();
  const Index run_limit = machine_.max_instructions;
  const Index limit = std::min(run_limit / blocks, limit_per_block(run_limit)) * blocks;
  const auto is_full = [](const auto& member) {
    return member->core.ordering().issued() > check::kMostSteps;
  };
  if (tally_.issued > limit || std::ranges::any_of(members_, is_full)) {
    tally_.log.stop(Kind::timeout,
                    fmt::format("block {} is still running after {} instructions, and may loop for "
                                "ever. If it does end, raise --max-instructions",
                                where.block, with_commas(limit)),
                    {{where, "had got to here"}});
  }
  if (next_check_ > 0)
    scheduler_.report_progress(tally_.issued - std::exchange(reported_, tally_.issued));
  next_check_ = std::min(tally_.issued + kCheckEvery, limit + 1);
}

}  // namespace tiksim::exec
