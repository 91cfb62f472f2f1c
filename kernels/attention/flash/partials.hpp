// Results for a part of a job's keys, and the launch that merges them.
#pragma once

#include "attention/flash/schedule.hpp"
#include "tiksim/tiles/math.hpp"

namespace tiksim::flash {

class Partials {
 public:
  Partials(Tik& tik, const Tiles& tiles, const Schedule& schedule);

  /// For some `rows` of a job: their weighted sums, not yet divided, with their statistics.
  void store(Index partial, Extent rows, const Tile& total, const RowValues& max,
             const RowValues& sum, Source at = Source::current()) const;

  /// Does nothing where no job was cut.
  void launch_merge(Tik& tik, Source at) const;

 private:
  /// Sixteen queries of a job that was cut.
  struct Merge {
    Job job;
    Extent rows;
    std::vector<Index> partials;
  };

  void merge(Core& core, const Merge& cut) const;

  Tiles tiles_;
  std::vector<Merge> merges_;
  Gm<float> totals_;
  Gm<float> maxima_;
  Gm<float> sums_;
};

}  // namespace tiksim::flash
