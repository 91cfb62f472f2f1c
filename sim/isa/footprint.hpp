#pragma once

#include <optional>
#include <vector>

#include "tiksim/isa/op.hpp"
#include "tiksim/isa/operand.hpp"
#include "tiksim/isa/units.hpp"
#include "tiksim/memory/span.hpp"

namespace tiksim::isa {

enum class Use : std::uint8_t {
  read,
  write,
  clobber,  ///< A write that leaves the bytes undefined, such as the rest of a ragged tile.
  add,      ///< An atomic add.
};

struct Access {
  Operand operand;
  Use use;
  /// Addresses in the operand's buffer. For GM the runs are the transfer's bursts, as issued; on
  /// chip they are coalesced.
  Span span;
  std::string_view role = {};  ///< The name of its argument.
};

/// What an instruction touches. Bounds, hazards, automatic synchronisation, definedness, byte
/// counts and L2 traffic all derive from it.
struct Footprint {
  Op op = Op::data_move;
  Pipe pipe = Pipe::S;
  std::vector<Access> accesses;  ///< Empty for a no-op, and for synchronisation.
  std::optional<Path> path;
  Index moved_bytes = 0;  ///< As they land in the destination.
  Index macs = 0;
  std::uint64_t places = 0;  ///< A hash of where the accesses start.
  bool reaches_gm = false;
  bool clobbers = false;
  bool computes = false;   ///< Arithmetic, as opposed to a plain copy.
  bool unknown = false;    ///< It takes a scalar that --timing-only did not compute.
  bool chained = false;    ///< The cube orders the next mmad into the same accumulator by itself.
  bool spills = false;     ///< It writes outside a raw tensor.
  bool unit_flag = false;  ///< It hands L0C over tile by tile.
};

}  // namespace tiksim::isa
