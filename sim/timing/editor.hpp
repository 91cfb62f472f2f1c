// Changes to a closed program, with which advice asks the model what a fix would save. An edited
// program is only timed: it need not compute anything.
#pragma once

#include <functional>
#include <optional>

#include "timing/program.hpp"

namespace tiksim::timing {

class Editor {
 public:
  explicit Editor(Program& program) : program_(program) {}

  /// The steps before `head`, and those from `first` to before `last`. A wait for a step that is
  /// left out is dropped.
  static Program part_of(const Program& whole, Step head, Step first, Step last);

  /// Each instruction does only that part of its work, as with a smaller tile. `to` may pass 1.
  void resize(double from, double to);
  /// Keeps its signals apart from those of any program that gets another number.
  void renumber_signals(std::uint64_t number);

  /// Each barrier on all pipes gives way to the waits that the data across it need.
  void replace_barriers();
  /// Sorts a wait into a chain, by its two records, or leaves it alone.
  using Chain = std::function<std::optional<SiteId>(const Record& waiter, const Record& awaited)>;
  /// Each wait of a chain waits only for what the one before it did. That is what one more copy of
  /// a buffer does.
  void wait_a_turn_later(const Chain& chain_of);
  /// The same for the waits of each line for other cores. That is what one more stage of a
  /// software pipeline does. A line that waits only once has no other turn to overlap with.
  void await_a_turn_later();

  void change_records(const std::function<void(Record&)>& change);
  void change_transfers(const std::function<void(SiteId, Transfer&)>& change);
  void drop_delays();

 private:
  /// Unpacks the steps, lets `change` have them, and packs them again.
  void edit(const std::function<void(Listing&)>& change);

  Program& program_;
};

}  // namespace tiksim::timing
