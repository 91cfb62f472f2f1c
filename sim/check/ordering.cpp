#include "check/ordering.hpp"

#include <span>

namespace tiksim::check {

void merge(Knowledge& into, const Knowledge& from) {
  if (into.size() < from.size()) into.resize(from.size());
  for (std::size_t member = 0; member < from.size(); ++member) into[member].merge(from[member]);
}

const Ordering::Record& Ordering::remembered(Step step) const {
  const auto found = std::ranges::lower_bound(wanted_, step, {}, &Record::step);
  if (found != wanted_.end() && found->step == step) return *found;
  return *std::ranges::lower_bound(pinned_, step, {}, &Record::step);
}

void Ordering::forget_all_but(std::vector<Step> wanted) {
  wanted.insert(wanted.end(), last_finished_.slots.begin(), last_finished_.slots.end());
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  std::vector<Record> kept;
  kept.reserve(wanted.size());
  for (const Step step : wanted) kept.push_back((*this)[step]);
  wanted_ = std::move(kept);
  for (const Record& record : std::span(recent_).first(recent_steps())) {
    if (record.is_pinned) pinned_.push_back(record);
  }
  first_recent_ = issued_;
}

Clock Ordering::finished() const {
  Clock finished = clock();
  finished.below[current_record().slot()] = current_ + 1;
  return finished;
}

bool Ordering::fenced(Step earlier) const {
  const Record& record = (*this)[earlier];
  return pipes_[record.where.pipe].covers(record.slot(), earlier);
}

void Ordering::take_over_from(Step earlier) {
  Clock finished = (*this)[earlier].finished;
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
