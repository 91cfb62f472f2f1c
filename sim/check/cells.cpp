#include "check/cells.hpp"

namespace tiksim::check {

void Touches::look_up(const isa::Footprint& footprint, Cells& cells) {
  list_.clear();
  for (const isa::Access& access : footprint.accesses) {
    // The compare mask is a register, which the vector unit keeps in order by itself.
    const Buffer buffer = access.operand.buffer();
    const bool has_cells = buffer != Buffer::GM && buffer != Buffer::CMP;
    list_.push_back(
        {&access, has_cells ? &cells.region(buffer, access.span) : nullptr, access.use, false});
  }
  for (Touch& touch : list_) {
    touch.rewritten = touch.use == isa::Use::read && std::ranges::any_of(list_, [&](Touch other) {
                        return other.use != isa::Use::read && other.region == touch.region;
                      });
  }
  epoch_ = cells.epoch();
}

}  // namespace tiksim::check
