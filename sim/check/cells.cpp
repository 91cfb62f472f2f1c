#include "check/cells.hpp"

namespace tiksim::check {

void Touches::look_up(const isa::Footprint& footprint, Cells& cells) {
  if (epoch_ != cells.epoch()) {
    list_.clear();
    const auto add = [&](bool reads) {
      for (const isa::Access& access : footprint.accesses) {
        if (has_cells(access) && (access.use == isa::Use::read) == reads)
          list_.push_back({&access, &cells.region(access.operand.buffer(), access.span)});
      }
    };
    add(true);
    reads_ = list_.size();
    add(false);
    for (Touch& read : std::span(list_).first(reads_))
      read.rewritten = std::ranges::count(writes(), read.region, &Touch::region) > 0;
    are_all_ = list_.size() == footprint.accesses.size();
    epoch_ = cells.epoch();
  }
  clutter_ = 0;
  for (Touch& touch : list_) {
    touch.parts = cells.parts_of(*touch.region);
    clutter_ += Cells::clutter_of(touch.parts);
  }
  version_ = cells.version();
}

}  // namespace tiksim::check
