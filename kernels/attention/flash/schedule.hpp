// Which block takes which jobs, and how it cuts them into steps.
#pragma once

#include "attention/flash/flash.hpp"

namespace tiksim::flash {

/// All of a job, or those of its keys that fall to one block.
struct Part {
  Index job = 0;
  Extent keys;
  std::optional<Index> partial = {};  ///< Where its result goes, if other blocks have keys too.
};

/// The jobs stand in one line, which is cut into stretches of equal work. A cut may fall inside a
/// job's keys. That is how a single query, as in decoding, keeps all cores busy.
class Schedule {
 public:
  /// Declares split_keys.
  Schedule(Tik& tik, const Tiles& tiles, const Jobs& jobs);

  const Jobs& jobs() const { return jobs_; }
  Index step_keys() const { return step_keys_; }
  Index blocks() const { return std::ssize(cuts_) - 1; }
  Index parts_of(Index block) const;
  Part part(Index block, Index i) const;
  std::vector<Job> jobs_without_keys(Index block) const;

 private:
  /// A place in the line.
  struct Cut {
    Index position = 0;
    Index key = 0;
    Index work_before = 0;

    bool operator==(const Cut&) const = default;
  };

  Index job_at(Index position) const;
  Index keys_at(Index position) const { return jobs_.at(job_at(position)).keys; }
  std::vector<Cut> cut_evenly(Index blocks, Index total, bool inside_jobs) const;

  const Jobs& jobs_;
  Index step_keys_;
  Index stride_ = 1;
  std::vector<Cut> cuts_;
};

/// A matrix in pieces, one below another.
using Stacked = std::vector<Matrix>;

/// A job's queries, and as many of its keys as fit on chip.
struct Step {
  Index index = 0;  ///< Among those of its block.
  Index job_index = 0;
  Job job;
  Extent keys;
  bool first = false;  ///< Of its part.
  bool last = false;
  std::optional<Index> partial;

  // What the cube core has loaded so far
  std::vector<KeyRun> runs = {};
  Matrix q = {};
  Stacked k = {};

  Index queries() const { return job.q.rows(); }
  Index dim() const { return job.key_heads * job.q.cols(); }
};

/// The steps of one block. Its cube core and its vector cores each go through them alike.
class Steps {
 public:
  Steps(Core& core, const Schedule& schedule) : core_(core), schedule_(schedule) {}

  std::optional<Step> next();
  /// Where the step's keys lie, but for the common ones.
  std::vector<KeyRun> find_keys(const Step& step) const;

 private:
  Core& core_;
  const Schedule& schedule_;
  Index steps_taken_ = 0;
  Index parts_taken_ = 0;
  Part part_;
  Index next_key_ = 0;
};

}  // namespace tiksim::flash
