#include "check/origins.hpp"

#include <fmt/format.h>

namespace tiksim::check {
namespace {

constexpr Tag kFirstTag = kSkipped + 1;

/// A tag stands for every block and execution of its line, so it names none of them.
Where any_execution(Where where) {
  where.execution = Where::kAnyExecution;
  return where;
}

std::string source_text(const Origin& origin, const FindingLog& log) {
  const std::string& name = origin.tensor->name;
  switch (origin.cause) {
    case Origin::Cause::never_written:
      return fmt::format("bytes of {} ({}) that nothing had written", name,
                         name_of(origin.tensor->buffer));
    case Origin::Cause::padding:
      return fmt::format("the padding past the end of {}", name);
    default:
      return fmt::format("the padding that {} leaves undefined in {}", log.call_of(origin.born),
                         name);
  }
}

std::string_view fix_text(const Origin& origin) {
  if (origin.cause != Origin::Cause::never_written) return "Mask the padding off, or overwrite it";
  if (origin.tensor->buffer == Buffer::CMP)
    return "Set it first, with vcmp or mov_tensor_to_cmpmask";
  if (origin.computed && origin.tensor->buffer == Buffer::L0C && origin.computed->op == Op::mmad) {
    return "The first mmad into an accumulator needs .accumulate = false";
  }
  if (origin.computed && origin.tensor->buffer == Buffer::GM && origin.computed->pipe != Pipe::V &&
      origin.computed->pipe != Pipe::M) {
    return "Before atomic adds, clear the tensor or declare it with .zeroed = true";
  }
  return "Write those bytes first, or keep them out with a mask or a shorter copy";
}

}  // namespace

Tag Origins::intern(const Key& key, const Origin& origin) {
  const auto [entry, is_new] =
      tags_.try_emplace(key, static_cast<Tag>(kFirstTag + origins_.size()));
  if (is_new) origins_.push_back(origin);
  return entry->second;
}

Tag Origins::begin(Origin::Cause cause, const TensorInfo& tensor, const Where& where) {
  const std::scoped_lock lock(mutex_);
  return intern({kDefined, &tensor, where.site, where.core, where.muted, static_cast<int>(cause)},
                {cause, &tensor, any_execution(where)});
}

Tag Origins::pass(Tag tag, const Where& where, bool computes, bool stores) {
  if (!computes && !stores) return tag;
  const std::scoped_lock lock(mutex_);
  Origin origin = origins_[tag - kFirstTag];
  computes = computes && !origin.computed;
  stores = stores && (!origin.stored || origin.stored->site != where.site);
  if (!computes && !stores) return tag;
  if (computes) origin.computed = any_execution(where);
  if (stores) origin.stored = any_execution(where);
  return intern(
      {tag, nullptr, where.site, where.core, where.muted, (computes ? 1 : 0) + (stores ? 2 : 0)},
      origin);
}

Origin Origins::operator[](Tag tag) const {
  const std::scoped_lock lock(mutex_);
  return origins_[tag - kFirstTag];
}

void Origins::report(Tag tag, const std::string& arrival, const Mention& at, FindingLog& log,
                     Severity at_most) const {
  const Origin origin = (*this)[tag];
  std::string message = fmt::format("{}: it comes from {}", arrival, source_text(origin, log));
  std::vector<Mention> mentions;
  if (origin.computed) {
    message += fmt::format(", which {} first computed with", log.call_of(*origin.computed));
    mentions.push_back({*origin.computed, "first computes with undefined bytes"});
  }
  if (origin.stored && (!origin.computed || origin.computed->site != origin.stored->site)) {
    mentions.push_back({*origin.stored, "stores undefined bytes"});
  }
  if (at.where.on_core()) mentions.push_back(at);
  const bool clobbered = origin.cause == Origin::Cause::clobbered;
  mentions.push_back(
      {origin.born, clobbered ? "leaves them undefined" : "declares " + origin.tensor->name});
  if (!at.where.on_core() && at.where.site != origin.born.site) mentions.push_back(at);
  log.add(Kind::uninitialized, fmt::format("{}. {}", message, log.words()(fix_text(origin))),
          std::move(mentions), at_most);
}

}  // namespace tiksim::check
