// Many kernels copy a little past the end of a GM tensor, and still give right values on a board.
// That is an error here too, but the values should be the board's.
#include <cstring>

#include "exec/core_run.hpp"

namespace tiksim::exec {

void CoreRun::copy_what_fits(const isa::DataMove& move) {
  const auto& [dst, src, args, atomic] = move;
  const auto is_sound = [&](const Operand& side) {
    if (!side || side.bad_index || side.offset < 0 || !reaches(side)) return false;
    // A program's memory may have been freed.
    return side.buffer() == Buffer::GM ? !machine_.gm_tensor(side).is_mapped()
                                       : side.buffer() == Buffer::UB || side.buffer() == Buffer::L1;
  };
  if (!machine_.computes_values || !is_sound(dst) || !is_sound(src) || dst.tensor->read_only ||
      atomic.type != Atomic::off || (dst.buffer() == Buffer::GM) == (src.buffer() == Buffer::GM)) {
    return;
  }
  for (Index burst = 0; burst < args.nburst; ++burst) {
    const Index to = burst * (args.burst + args.dst_stride) * kBlockBytes;
    const Index from = burst * (args.burst + args.src_stride) * kBlockBytes;
    const Index bytes = std::min({args.burst * kBlockBytes, dst.tensor->bytes - dst.offset - to,
                                  src.tensor->bytes - src.offset - from});
    if (bytes > 0) std::memcpy(memory_.data(dst) + to, memory_.data(src) + from, bytes);
  }
}

}  // namespace tiksim::exec
