#include "exec/tally.hpp"

#include <algorithm>

namespace tiksim::exec {

void Tally::print(Print print) {
  if (prints.size() < kMaxPrints) {
    prints.push_back(std::move(print));
  } else {
    ++prints_left_out;
  }
}

void Tally::absorb(Tally&& later) {
  log.absorb(std::move(later.log));
  for (const Op op : kOps) instructions[op] += later.instructions[op];
  clues.absorb(std::move(later.clues));
  issued += later.issued;
  macs += later.macs;
  for (const Buffer buffer : kBuffers) {
    peak_bytes[buffer] = std::max(peak_bytes[buffer], later.peak_bytes[buffer]);
    for (const Buffer to : kBuffers) bytes[buffer][to] += later.bytes[buffer][to];
  }
  for (Print& text : later.prints) print(std::move(text));
  prints_left_out += later.prints_left_out;
  notes.merge(later.notes);
}

}  // namespace tiksim::exec
