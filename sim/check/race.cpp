#include "check/race.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa/cores.hpp"
#include "isa/describe.hpp"

namespace tiksim::check {
namespace {

std::string_view noun(isa::Use use) {
  if (use == isa::Use::read) return "read";
  return use == isa::Use::add ? "atomic add" : "write";
}

std::string_view verb(isa::Use use) {
  if (use == isa::Use::read) return "reads";
  return use == isa::Use::add ? "adds to" : "writes";
}

std::string bytes_text(const Race& race) {
  return fmt::format("{} (its bytes {} to {}, in {})",
                     isa::element_text(race.tensor, race.base, race.bytes),
                     with_commas(race.bytes.begin - race.base),
                     with_commas(race.bytes.end - race.base), name_of(race.tensor.buffer));
}

std::string headline(const Race& race) {
  return fmt::format("{} after {} on {}", noun(race.second.use), noun(race.first.use),
                     bytes_text(race));
}

std::string core_text(const Where& where) {
  return fmt::format("block {} ({})", where.block, to_string(where.core));
}

/// Between two pipes of one core. Each of these works when it is followed to the letter.
std::string flag_fix(const Race& race, const Flags::Pending& pending,
                     const isa::Vocabulary& words) {
  const Where& first = race.first.where;
  const Where& second = race.second.where;
  const std::string_view before = noun(race.first.use);
  const std::string_view after = noun(race.second.use);
  if (!isa::has_flag(first.core.kind, first.pipe, second.pipe)) {
    return fmt::format("No flag joins these two, so put {} before the {}",
                       words.format("pipe_barrier({})", "ALL"), after);
  }
  const auto call = [&](std::string_view form, std::optional<Index> id = {}) {
    std::string text = words.format(form, name_of(first.pipe), name_of(second.pipe));
    return id ? text.replace(text.rfind("id"), 2, std::to_string(*id)) : text;
  };
  const std::string set = call("set_flag({}, {}, id)");
  const std::string wait = call("wait_flag({}, {}, id)");
  if (pending.covering) {
    return fmt::format(
        "The flag is already set after the {}, but nothing has waited for it yet. Move its {} "
        "before the {}",
        before, call("wait_flag({}, {}, id)", pending.covering), after);
  }
  // A wait in the first turn of a loop would hang, if only a later part of the turn sets its flag.
  std::string fix =
      first.execution == second.execution
          ? fmt::format("Add {} after the {} and {} before the {}", set, before, wait, after)
          : fmt::format("Add {} and then {}, both just before the {}", set, wait, after);
  if (!pending.ids.empty())
    fix += fmt::format(", with another id than {}", fmt::join(pending.ids, " and "));
  return fix;
}

/// A queue sets and waits for the flags itself, so there the fix is the order of its calls.
std::string queue_hint(const Race& race) {
  if (!race.tensor.queued) return {};
  if (race.first.use == isa::Use::read) {
    return ". With a queue, call FreeTensor only after the last read, and AllocTensor before the "
           "next write";
  }
  return ". With a queue, call EnQue after the last write, and DeQue before the next use";
}

/// Between the cores of one block.
std::string cross_flag_fix(const Race::Side& before, const Race::Side& after,
                           const isa::Vocabulary& words) {
  const bool scalar = before.where.pipe == Pipe::S;
  const std::string set = words.format(before.where.core.kind == after.where.core.kind
                                           ? "cross_core_set(CrossCore::vector_pair, {}, id)"
                                           : "cross_core_set(CrossCore::cube_vector, {}, id)",
                                       name_of(scalar ? Pipe::MTE3 : before.where.pipe));
  const bool cached = scalar && before.use != isa::Use::read;
  return fmt::format("{} after the {}{} and {}(id) before the {}", set, noun(before.use),
                     cached ? fmt::format(", behind {},", words("data_cache_clean")) : "",
                     words("cross_core_wait"), noun(after.use));
}

void report(const Race& race, std::string message, FindingLog& log,
            Severity severity = Severity::error) {
  const auto mention = [&](const Race::Side& side) {
    return Mention{side.where, fmt::format("{} {} it", log.call_of(side.where), verb(side.use))};
  };
  log.add(Kind::race, std::move(message), {mention(race.first), mention(race.second)}, severity);
}

}  // namespace

void report_race_in_core(const Race& race, const Circumstances& circumstances, FindingLog& log) {
  const std::string_view from = name_of(race.first.where.pipe);
  const std::string_view to = name_of(race.second.where.pipe);
  const std::string barrier = log.words().format("pipe_barrier({})", from);
  std::string message = headline(race);
  if (from == to) {
    message +=
        fmt::format(": both are on pipe {}, whose instructions can overlap. Put {} between them",
                    from, barrier);
    if (race.first.where.op == Op::mmad) {
      message += ". The cube orders two mmads by itself only if each has (m / 16) * (n / 16) >= 10";
    }
  } else {
    message += fmt::format(": nothing orders {} after {}. ", to, from);
    if (circumstances.fenced) message += fmt::format("{} orders only its own pipe. ", barrier);
    message += flag_fix(race, circumstances.pending, log.words());
    if (circumstances.half_flagged)
      message += fmt::format(", or pass {} to both", log.words()("unit_flag"));
    message += queue_hint(race);
  }
  if (circumstances.redeclared) {
    message += fmt::format(". The {} was of an earlier tensor, whose bytes {} has taken over",
                           noun(race.first.use), race.tensor.name);
  }
  report(race, std::move(message), log);
}

void report_doubtful_order(const Race& race, FindingLog& log) {
  report(race,
         fmt::format("{}: the vendor's manual does not settle whether its compiler orders a scalar "
                     "store to GM. {}",
                     headline(race), flag_fix(race, {}, log.words())),
         log, Severity::warning);
}

void report_race_between_cores(const Race& race, FindingLog& log) {
  const isa::Vocabulary& words = log.words();
  const Where& first = race.first.where;
  const Where& second = race.second.where;
  std::string message =
      fmt::format("{}: {} {} it and {} {} it, and nothing orders them. ", headline(race),
                  core_text(first), verb(race.first.use), core_text(second), verb(race.second.use));
  const bool reads = race.first.use == isa::Use::read || race.second.use == isa::Use::read;
  const bool adds = race.first.use == isa::Use::add || race.second.use == isa::Use::add;
  if (first.block == second.block && reads) {
    // The cores run in turns here, so their order says nothing of which was meant to come first.
    const bool read_first = race.first.use == isa::Use::read;
    const Race::Side& read = read_first ? race.first : race.second;
    const Race::Side& write = read_first ? race.second : race.first;
    message += fmt::format("If the read needs these data, add {}; if it needs the earlier ones, {}",
                           cross_flag_fix(write, read, words), cross_flag_fix(read, write, words));
  } else if (first.block == second.block) {
    const bool twins = first.core.kind == second.core.kind;
    message +=
        twins ? fmt::format(
                    "Both vector cores run this body: give each its own bytes by {}(), or add ",
                    words("sub_block_idx"))
              : "Add ";
    message += cross_flag_fix(race.first, race.second, words);
  } else if (reads || adds) {
    message += fmt::format("Put a {} between them, or use two launches", words("block_barrier"));
  } else {
    message += fmt::format(
        "Give each block its own bytes ({} stores whole 32 B blocks), add atomically in both, or "
        "put a {} between them",
        words("data_move"), words("block_barrier"));
  }
  report(race, std::move(message), log);
}

void report_shared_line(const Race& race, FindingLog& log) {
  report(race,
         fmt::format("{} and {} make scalar stores to the same 64 B line, {}. Each core's cache "
                     "writes the whole line back, so an update can be lost although no bytes "
                     "overlap. Give each core its own line, or store from UB with a copy",
                     core_text(race.first.where), core_text(race.second.where), bytes_text(race)),
         log);
}

void report_copy_in_line(const Race& race, FindingLog& log) {
  report(race,
         fmt::format("{} makes a scalar store to the 64 B line {}, of which {} copies to a part. "
                     "The first core's cache "
                     "writes the whole line back, so the copy can be lost. Give each core its own "
                     "line, or store from UB with a copy",
                     core_text(race.first.where), bytes_text(race), core_text(race.second.where)),
         log, Severity::warning);
}

}  // namespace tiksim::check
