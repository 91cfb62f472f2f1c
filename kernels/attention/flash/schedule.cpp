#include "attention/flash/schedule.hpp"

#include <algorithm>

namespace tiksim::flash {
namespace {

// Work is counted in keys. These weights were chosen from simulated times on the 910B.
constexpr Index kWorkOfJob = 128;    // Loading its queries, and storing its result.
constexpr Index kWorkOfMerge = 640;  // The launch that merges parts.
constexpr Index kLeastWork = 256;    // For a block of its own.
constexpr Index kCutUnit = 64;

}  // namespace

Schedule::Schedule(Tik& tik, const Tiles& tiles, const Jobs& jobs)
    : jobs_(jobs), step_keys_(tiles.keys) {
  const Index cores = tik.chip().cube_cores;
  if (cores * jobs.shared_bytes > tik.chip().l2_bytes * 3 / 5) stride_ = cores;

  constexpr std::string_view kFix = "Use fewer heads or shorter sequences";
  require_steps(tik, {jobs.count}, kFix);
  Index total = 0;
  Index steps = 0;
  for (Index job = 0; job < jobs.count; ++job) {
    const Index keys = jobs.at(job).keys;
    total += kWorkOfJob + keys;
    steps += ceil_div(keys, step_keys_);
  }
  require_steps(tik, {steps}, kFix);

  const auto longest = [](const std::vector<Cut>& cuts) {
    Index most = 0;
    for (std::size_t i = 1; i < cuts.size(); ++i)
      most = std::max(most, cuts[i].work_before - cuts[i - 1].work_before);
    return most;
  };
  const std::vector<Cut> whole = cut_evenly(std::min(cores, jobs.count), total, false);
  const std::vector<Cut> split =
      cut_evenly(std::clamp<Index>(total / kLeastWork, 1, cores), total, true);
  const bool splits = tik.param(
      "split_keys", longest(split) + kWorkOfMerge < longest(whole),
      "cores may share the keys of one tile of queries; by default, where that is faster");
  tik.tunable("split_keys", {false, true});
  cuts_ = splits ? split : whole;
}

/// As a rule the jobs stand in order, so each core has keys of its own. Where L2 cannot hold all of
/// those, the line has jobs 0, n, 2n and so on, then 1, n + 1 and so on, for n cores. At any time
/// the cores then work on neighbouring jobs, which have the same keys.
Index Schedule::job_at(Index position) const {
  const Index shorter = jobs_.count / stride_;
  const Index longer_runs = jobs_.count % stride_;
  const Index in_shorter = position - longer_runs * (shorter + 1);
  if (in_shorter < 0) return position % (shorter + 1) * stride_ + position / (shorter + 1);
  return in_shorter % shorter * stride_ + longer_runs + in_shorter / shorter;
}

std::vector<Schedule::Cut> Schedule::cut_evenly(Index blocks, Index total, bool inside_jobs) const {
  std::vector<Cut> cuts{{}};
  Cut start;  // Of the job in which the next cut falls.
  for (Index block = 1; block <= blocks; ++block) {
    const Index goal = total * block / blocks;
    Index keys = keys_at(start.position);
    while (start.work_before + kWorkOfJob + keys < goal) {
      start = {start.position + 1, 0, start.work_before + kWorkOfJob + keys};
      keys = keys_at(start.position);
    }
    const Cut end{start.position + 1, 0, start.work_before + kWorkOfJob + keys};
    const Index key = round_down(
        std::max<Index>(0, goal - start.work_before - kWorkOfJob + kCutUnit / 2), kCutUnit);
    Cut cut = goal - start.work_before < end.work_before - goal ? start : end;
    if (inside_jobs && key > 0 && key + kCutUnit / 2 < keys)
      cut = {start.position, key, start.work_before + kWorkOfJob + key};
    if (cut.work_before > cuts.back().work_before) cuts.push_back(cut);
  }
  return cuts;
}

Index Schedule::parts_of(Index block) const {
  const Cut& to = cuts_[block + 1];
  return to.position - cuts_[block].position + (to.key > 0 ? 1 : 0);
}

Part Schedule::part(Index block, Index i) const {
  const Cut& from = cuts_[block];
  const Cut& to = cuts_[block + 1];
  const Index position = from.position + i;
  const Index keys = keys_at(position);
  const Index begin = i == 0 ? from.key : 0;
  const Index end = position == to.position ? to.key : keys;
  Part part{job_at(position), {begin, end - begin}};
  // Only a block's first and last part can be partial.
  if (part.keys.size < keys) part.partial = 2 * block + (i == 0 ? 0 : 1);
  return part;
}

std::vector<Job> Schedule::jobs_without_keys(Index block) const {
  std::vector<Job> found;
  for (Index i = 0; i < parts_of(block); ++i) {
    if (const Part each = part(block, i); each.keys.size == 0) found.push_back(jobs_.at(each.job));
  }
  return found;
}

std::vector<KeyRun> Steps::find_keys(const Step& step) const {
  const Index first = std::max(step.keys.begin, step.job.common_keys);
  if (first >= step.keys.end()) return {};
  return schedule_.jobs().find_keys(core_, step.job_index, {first, step.keys.end() - first});
}

std::optional<Step> Steps::next() {
  while (next_key_ == part_.keys.end()) {
    if (parts_taken_ == schedule_.parts_of(core_.block_idx())) return std::nullopt;
    part_ = schedule_.part(core_.block_idx(), parts_taken_++);
    next_key_ = part_.keys.begin;
  }
  const Extent keys{next_key_, std::min(schedule_.step_keys(), part_.keys.end() - next_key_)};
  next_key_ = keys.end();
  return Step{.index = steps_taken_++,
              .job_index = part_.job,
              .job = schedule_.jobs().at(part_.job),
              .keys = keys,
              .first = keys.begin == part_.keys.begin,
              .last = keys.end() == part_.keys.end(),
              .partial = part_.partial};
}

}  // namespace tiksim::flash
