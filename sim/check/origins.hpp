// The story behind each tag of undefined bytes.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "check/finding_log.hpp"
#include "tiksim/memory/definedness.hpp"

namespace tiksim::check {

struct Origin {
  enum class Cause : std::uint8_t {
    never_written,
    padding,    ///< Of a GM allocation.
    clobbered,  ///< An instruction left the bytes undefined.
  };

  Cause cause;
  const TensorInfo* tensor;
  Where born;
  std::optional<Where> computed = {};  ///< Where the bytes first entered a computation.
  std::optional<Where> stored = {};    ///< Where they were last stored to GM.

  /// Still lying where they were declared, as far as the device goes.
  bool untouched() const { return tensor->buffer == Buffer::GM && !computed && !stored; }
};

/// Safe to use from several threads. Executions of one line on one core share a tag.
class Origins {
 public:
  Tag begin(Origin::Cause cause, const TensorInfo& tensor, const Where& where);
  /// The tag of results that the instruction at `where` makes from bytes tagged `tag`.
  Tag pass(Tag tag, const Where& where, bool computes, bool stores);
  Origin operator[](Tag tag) const;

  /// `arrival` says what the bytes reached, such as "y[0..15] is undefined".
  void report(Tag tag, const std::string& arrival, const Mention& at, FindingLog& log,
              Severity at_most = Severity::error) const;

 private:
  using Key = std::tuple<Tag, const TensorInfo*, SiteId, CoreId, KindSet, int>;

  Tag intern(const Key& key, const Origin& origin);

  mutable std::mutex mutex_;
  std::deque<Origin> origins_;
  std::map<Key, Tag> tags_;
};

}  // namespace tiksim::check
