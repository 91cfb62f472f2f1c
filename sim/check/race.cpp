#include "check/race.hpp"

#include <fmt/core.h>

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

/// Between the cores of one block.
std::string flag_fix(const Race::Side& before, const Race::Side& after) {
  const bool scalar = before.where.pipe == Pipe::S;
  return fmt::format(
      "cross_core_set(CrossCore::{}, {}, id) after the {}{} and cross_core_wait(id) before the {}",
      before.where.core.kind == after.where.core.kind ? "vector_pair" : "cube_vector",
      name_of(scalar ? Pipe::MTE3 : before.where.pipe), noun(before.use),
      scalar && before.use != isa::Use::read ? ", behind a flag from S to MTE3," : "",
      noun(after.use));
}

void report(const Race& race, std::string message, FindingLog& log) {
  const auto mention = [&](const Race::Side& side) {
    return Mention{side.where, fmt::format("{} {} it", name_of(side.where.op), verb(side.use))};
  };
  log.add(Kind::race, std::move(message), {mention(race.first), mention(race.second)});
}

}  // namespace

void report_race_in_core(const Race& race, Circumstances circumstances, FindingLog& log) {
  const std::string_view from = name_of(race.first.where.pipe);
  const std::string_view to = name_of(race.second.where.pipe);
  std::string message = headline(race);
  if (from == to) {
    message += fmt::format(
        ": both are on pipe {0}, whose instructions can overlap. Put pipe_barrier({0}) between "
        "them",
        from);
    if (race.first.where.op == Op::mmad) {
      message += ". The cube orders two mmads by itself only if each has (m / 16) * (n / 16) >= 10";
    }
  } else {
    message += fmt::format(": nothing orders {} after {}. ", to, from);
    if (circumstances.fenced)
      message += fmt::format("pipe_barrier({}) orders only its own pipe. ", from);
    message += fmt::format(
        "Add set_flag({0}, {1}, id) after the {2} and wait_flag({0}, {1}, id) before the {3}", from,
        to, noun(race.first.use), noun(race.second.use));
    if (circumstances.half_flagged) message += ", or pass unit_flag to both";
  }
  if (circumstances.redeclared) {
    message += fmt::format(". The {} was of an earlier tensor, whose bytes {} has taken over",
                           noun(race.first.use), race.tensor.name);
  }
  report(race, std::move(message), log);
}

void report_race_between_cores(const Race& race, FindingLog& log) {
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
                           flag_fix(write, read), flag_fix(read, write));
  } else if (first.block == second.block) {
    const bool twins = first.core.kind == second.core.kind;
    message += twins ? "Both vector cores run this body: give each its own bytes by "
                       "sub_block_idx(), or add "
                     : "Add ";
    message += flag_fix(race.first, race.second);
  } else if (reads || adds) {
    message += "Put a block_barrier between them, or use two launches";
  } else {
    message +=
        "Give each block its own bytes (data_move stores whole 32 B blocks), add atomically in "
        "both, or put a block_barrier between them";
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

}  // namespace tiksim::check
