// FlashAttention. A tile of queries goes through its keys a step at a time, and keeps three things
// for each query: its largest score so far, the sum of its weights, and its weighted sum of values.
#include "attention/flash/flash.hpp"

#include "attention/flash/buffers.hpp"
#include "attention/flash/partials.hpp"
#include "tiksim/tiles/pipeline.hpp"

namespace tiksim::flash {
namespace {

/// The cube leaves its results with a column for each query, so every tile here is a transpose.
void attend(Core& core, Buffers& on_chip, Steps steps, const Partials& partials, double factor) {
  auto& [scores, weights, outputs, cube, vector] = on_chip;

  const auto load_qk = [&](Step& step) { cube->load_qk(step, steps.find_keys(step)); };

  const auto multiply_qk = [&](Step& step) {  // s = q x kT
    scores.send(step.keys.size, step.queries(),
                [&](const Matrix& s) { cube->multiply(s, step.k, step.q.t()); });
  };

  const auto softmax = [&](Step& step) {  // p = exp(factor s - max)
    weights.send(step.keys.size, step.queries(), [&](const Matrix& p) {
      vector->for_each_strip(
          scores, step.keys.size, step, [&](const Tile& s, const StripState& strip) {
            scale(s, factor);
            vector->mask.hide_later_keys(s, step, strip.rows);
            if (step.first) {
              row_max(strip.max, s);
            } else {
              row_max(strip.max, s, strip.old_max);
              sub(strip.decay, strip.old_max, strip.max);
              exp(strip.decay);  // A larger maximum shrinks all earlier weights by this much.
            }
            sub_rows(s, strip.max);
            exp(s);
            vector->store_weights(p.col_block(strip.rows.begin, strip.rows.size), s);
            row_sum(strip.step_sum, s);
          });
    });
  };

  const auto multiply_pv = [&](Step& step) {  // o = p x v
    const Stacked v = cube->load_v(step);
    const Matrix p = weights.receive(step.keys.size, step.queries());
    outputs.send(step.dim(), step.queries(),
                 [&](const Matrix& o) { cube->multiply_transposed(o, v, p); });
  };

  const auto accumulate = [&](Step& step) {  // total = decay total + o; at the end, y = total / sum
    vector->for_each_strip(outputs, step.dim(), step, [&](const Tile& o, const StripState& strip) {
      const Tile total = step.first && step.last ? o : o.like(strip.total);
      if (step.first) {
        if (!step.last) copy(total, o);
        copy(strip.sum, strip.step_sum);
      } else {
        mul_rows(total, strip.decay);
        add(total, o);
        mul(strip.sum, strip.decay);
        add(strip.sum, strip.step_sum);
      }
      if (!step.last) return;
      if (step.partial)
        return partials.store(*step.partial, strip.rows, total, strip.max, strip.sum);
      div_rows(total, strip.sum);
      step.job.store(vector->writer, strip.rows, total);
    });
  };

  // Each stage is a turn behind the one that feeds it, so none waits. Within a turn, a unified core
  // must use the cube's last results before it gets the next, so the vector stages go first.
  run_pipeline<Step>(core, [&] { return steps.next(); },
                     {{Unit::vector, 2, softmax},
                      {Unit::vector, 2 + kSoftmaxLead, accumulate},
                      {Unit::cube, 1, multiply_qk},
                      {Unit::cube, 0, load_qk},
                      {Unit::cube, 3, multiply_pv}});
}

}  // namespace

void launch(Tik& tik, const Tiles& tiles, const Jobs& jobs, double scale, Source at) {
  const Schedule schedule(tik, tiles, jobs);
  Channels channels(tiles);
  channels.declare_workspaces(tik, schedule.blocks());
  const Partials partials(tik, tiles, schedule);

  const auto block = [&](Core& core) {
    Buffers on_chip(core, tiles, channels);
    if (core.has_vector() && core.sub_block_idx() == 0) {
      for (const Job& job : schedule.jobs_without_keys(core.block_idx()))
        on_chip.vector->writer.store_zeros(job.y);
    }
    attend(core, on_chip, Steps(core, schedule), partials, scale);
    on_chip.finish();
  };
  tik.launch(both_units(tik.chip()), schedule.blocks(), block, at);
  partials.launch_merge(tik, at);
}

}  // namespace tiksim::flash
