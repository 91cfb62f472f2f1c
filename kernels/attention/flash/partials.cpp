#include "attention/flash/partials.hpp"

#include <map>
#include <set>

namespace tiksim::flash {

/// With w = exp(a part's maximum - the largest of them all): y = sum(w total) / sum(w sum).
void Partials::merge(Core& core, const Merge& cut) const {
  const Index parts = std::ssize(cut.partials);
  const Index strip = cut.rows.begin / 16;
  const Index width = RowValues::space(16, true);
  const auto totals = core.ring<Buffer::UB, float>("part_total", {16 * tiles_.dim}, 4);
  const auto maxima = core.ub<float>("part_max", {parts, width});
  const auto sums = core.ub<float>("part_sum", {parts, width});
  const auto space = core.ub<float>("total", {16 * tiles_.dim + 2 * width});
  TileWriter writer(core, tiles_.dtype, 16, tiles_.dim);

  const Tile total(core, tiled(space, tiles_.dim, cut.rows.size).t());
  const RowValues largest(space[16 * tiles_.dim], total);
  const RowValues sum(space[16 * tiles_.dim + width], total);
  for (Index i = 0; i < parts; ++i) {
    copy_flat(core, maxima(i), maxima_(cut.partials[i], strip), width);
    copy_flat(core, sums(i), sums_(cut.partials[i], strip), width);
  }
  copy(largest, {maxima, total});
  for (Index i = 1; i < parts; ++i) max(largest, {maxima(i), total});
  combine_with_row(core, &Core::vsub, row_major(maxima), largest.ub());
  lanewise(core, &Core::vexp, maxima, maxima, parts * width);
  lanewise(core, &Core::vmul, sums, sums, maxima, parts * width);

  fill(total, 0);
  fill(sum, 0);
  for (Index i = 0; i < parts; ++i) {
    const Tile part = total.like(totals[i]);
    copy_flat(core, totals[i], totals_(cut.partials[i], strip), 16 * tiles_.dim);
    mul_rows(part, {maxima(i), total});
    add(sum, {sums(i), total});
    add(total, part);
  }
  div_rows(total, sum);
  cut.job.store(writer, cut.rows, total);
}

Partials::Partials(Tik& tik, const Tiles& tiles, const Schedule& schedule) : tiles_(tiles) {
  std::map<Index, std::vector<Index>> by_job;
  for (Index block = 0; block < schedule.blocks(); ++block) {
    for (const Index i : std::set<Index>{0, schedule.parts_of(block) - 1}) {
      if (const Part part = schedule.part(block, i); part.partial)
        by_job[part.job].push_back(*part.partial);
    }
  }
  for (const auto& [job, partials] : by_job) {
    const Job whole = schedule.jobs().at(job);
    for (Index i = 0; i < ceil_div(whole.y.rows(), 16); ++i)
      merges_.push_back({whole, piece_of(whole.y.rows(), i, 16), partials});
  }
  if (merges_.empty()) return;
  const auto workspace = [&](std::string_view name, Index elements) {
    return tik.workspace<float>(name, {2 * schedule.blocks(), tiles.queries / 16, elements});
  };
  totals_ = workspace("part_totals", 16 * tiles.dim);
  maxima_ = workspace("part_maxima", RowValues::space(16, true));
  sums_ = workspace("part_sums", RowValues::space(16, true));
}

void Partials::store(Index partial, Extent rows, const Tile& total, const RowValues& max,
                     const RowValues& sum, Source at) const {
  Core& core = total.core();
  const Scope frame = core.frame(at);
  const Index strip = rows.begin / 16;
  copy_flat(core, totals_(partial, strip), total.matrix().start,
            round_up(rows.size, 16) * tiles_.dim);
  copy_flat(core, maxima_(partial, strip), max.ub(), max.elements());
  copy_flat(core, sums_(partial, strip), sum.ub(), sum.elements());
}

void Partials::launch_merge(Tik& tik, Source at) const {
  if (merges_.empty()) return;
  const auto block = [&](Core& core) {
    const Extent own = block_share(core, std::ssize(merges_));
    core.for_range(own.begin, own.end(), [&](Index i) { merge(core, merges_[i]); });
  };
  tik.launch(Unit::vector, std::min(std::ssize(merges_), tik.chip().vector_cores), block, at);
}

}  // namespace tiksim::flash
