#include "check/ordering.hpp"

namespace tiksim::check {

void merge(Knowledge& into, const Knowledge& from) {
  if (into.size() < from.size()) into.resize(from.size());
  for (std::size_t member = 0; member < from.size(); ++member) into[member].merge(from[member]);
}

Step Ordering::issue(const Where& where, const isa::Footprint& footprint, Sync sync) {
  Record& record = records_.emplace_back();
  record.where = where;
  record.sync = sync;
  record.chained = footprint.chained;
  record.unit_flag = footprint.unit_flag;
  return issued() - 1;
}

void Ordering::start(Step step) {
  current_ = step;
  pipe_ = records_[step].where.pipe;
  pipes_[pipe_].merge(pipes_[Pipe::S]);
  pipes_[pipe_].below[Clock::kIssue] = pipes_[Pipe::S].below[Clock::kIssue] = issued();
}

Clock Ordering::finished() const {
  Clock finished = clock();
  finished.below[records_[current_].slot()] = current_ + 1;
  return finished;
}

void Ordering::finish() {
  Record& record = records_[current_];
  record.finished = clock();
  record.finished.below[record.slot()] = current_ + 1;
  last_finished_[pipe_] = current_;
}

bool Ordering::fenced(Step earlier) const {
  const Record& record = records_[earlier];
  return pipes_[record.where.pipe].covers(record.slot(), earlier);
}

void Ordering::take_over_from(Step earlier) {
  Clock finished = records_[earlier].finished;
  finished.below[static_cast<std::size_t>(Pipe::FIX)] = 0;
  pipes_[pipe_].merge(finished);
}

void Ordering::barrier(Pipe pipe) {
  if (pipe == Pipe::ALL) {
    pipes_[Pipe::S].below.fill(current_ + 1);
    last_drain_ = current_;
  } else if (pipe != Pipe::S) {
    pipes_[pipe] = finished();
  }
}

Knowledge Ordering::publish() const {
  Knowledge knowledge = others_;
  if (knowledge.size() <= member_) knowledge.resize(member_ + 1);
  knowledge[member_].merge(finished());
  return knowledge;
}

void Ordering::learn(const Knowledge& knowledge) {
  merge(others_, knowledge);
  if (member_ < others_.size()) pipes_[Pipe::S].merge(others_[member_]);
}

}  // namespace tiksim::check
