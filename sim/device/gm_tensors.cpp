#include "device/gm_tensors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/describe.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/tensor_file.hpp"

namespace tiksim {
namespace {

constexpr Index kGiB = Index{1} << 30;
constexpr Index kMaxGmWithValues = 8 * kGiB;
constexpr Index kMaxGmForTiming = 16 * kGiB;
constexpr std::size_t kMaxRank = 16;
constexpr Index kGmAlignment = 512;
constexpr std::size_t kRangesShown = 6;

/// "y[96..99] (4 of its 100 elements)"
std::string ranges_text(const exec::GmTensor& tensor, const std::vector<ByteRange>& ranges) {
  const TensorInfo& info = tensor.info();
  std::vector<std::string> shown;
  Index bytes = 0;
  for (const ByteRange range : ranges) {
    bytes += range.size();
    if (shown.size() < kRangesShown) {
      shown.push_back(isa::element_text(info, tensor.elements().start, range));
    }
  }
  if (ranges.size() > shown.size()) {
    shown.push_back(
        fmt::format("and {} more ranges", with_commas(std::ssize(ranges) - std::ssize(shown))));
  }
  return fmt::format("{} ({} of its {} elements)", fmt::join(shown, ", "),
                     with_commas(ceil_div(bytes, size_of(info.dtype))),
                     with_commas(element_count(info.shape)));
}

}  // namespace

std::string_view name_of(TensorRole role) {
  constexpr EnumArray<TensorRole, std::string_view, 5> kNames{
      {"input", "optional_input", "output", "inout", "workspace"}};
  return kNames[role];
}

void GmTensors::require_room(const TensorDescription& tensor) const {
  const std::string text =
      fmt::format("tensor {} ({} {})", tensor.name, to_string(tensor.shape), name_of(tensor.dtype));
  if (tensor.shape.size() > kMaxRank ||
      std::ranges::any_of(tensor.shape, [](Index n) { return n < 0; })) {
    throw RequestError(
        fmt::format("{} must have at most {} extents, and none negative", text, kMaxRank));
  }
  const Index limit = machine_.computes_values ? kMaxGmWithValues : kMaxGmForTiming;
  if (element_count(tensor.shape) > (limit - next_address_) / size_of(tensor.dtype)) {
    throw RequestError(fmt::format(
        "{} takes the run's GM tensors past their limit: {} GiB with values, and {} GiB with "
        "--timing-only. Use a smaller shape",
        text, kMaxGmWithValues / kGiB, kMaxGmForTiming / kGiB));
  }
  if (tensor.role != TensorRole::workspace &&
      std::ranges::any_of(declared_, [&](const TensorDescription& other) {
        return other.name == tensor.name && other.role != TensorRole::workspace;
      })) {
    throw std::invalid_argument(fmt::format("two GM tensors are named '{}'", tensor.name));
  }
}

exec::GmTensor::Maker GmTensors::first_contents(const TensorDescription& tensor,
                                                const GmOptions& options) {
  if (const auto given = options_.inputs.find(tensor.name); given != options_.inputs.end()) {
    const WantedTensor wanted{tensor.name, tensor.dtype, tensor.shape};
    const auto* file = std::get_if<std::filesystem::path>(&given->second);
    auto array =
        std::make_shared<Array>(file != nullptr ? load_tensor(*file, wanted, notes_)
                                                : conform(std::get<Array>(given->second), wanted,
                                                          "the given array", notes_));
    return [array] { return std::move(*array); };
  }
  return [tensor, generate = options.generate,
          seed = stable_hash(tensor.name, Random(options_.seed).bits())] {
    Array array(tensor.dtype, tensor.shape);
    Random random(seed);
    generate ? generate(array, random) : random.fill(array);
    return array;
  };
}

Operand GmTensors::declare(const TensorDescription& tensor, const GmOptions& options,
                           const check::Where& where) {
  require_room(tensor);
  declared_.push_back(tensor);
  if (tensor.role == TensorRole::optional_input && !options_.inputs.contains(tensor.name))
    return {};

  const bool given = is_given(tensor.role);
  exec::GmTensor& made = machine_.gm.emplace_back(
      TensorInfo{
          .name = tensor.name,
          .dtype = tensor.dtype,
          .shape = tensor.shape,
          .bytes = round_up(element_count(tensor.shape) * size_of(tensor.dtype), kBlockBytes),
          .site = where.site,
          .gm_index = static_cast<int>(machine_.gm.size()),
          .read_only = given && !is_result(tensor.role),
          .l2_bypass = options.l2_bypass},
      next_address_);
  next_address_ += round_up(made.info().bytes, kGmAlignment);

  using Cause = check::Origin::Cause;
  const Tag unwritten = machine_.origins.begin(Cause::never_written, made.info(), where);
  made.initialise(
      given || options.zeroed ? kDefined : unwritten,
      options.zeroed ? kDefined : machine_.origins.begin(Cause::padding, made.info(), where),
      given ? first_contents(tensor, options) : exec::GmTensor::Maker{});
  if (is_result(tensor.role)) results_.push_back(&made);

  // A kernel's generator runs at once, unless --timing-only may never need its floats.
  if (options.generate && given && (machine_.computes_values || !is_float(tensor.dtype)))
    made.array();
  if (tensor.role == TensorRole::inout && machine_.computes_values) {
    initial_.emplace(&made.info(), made.array());
  }
  return made.operand();
}

const Array& GmTensors::initial_values(const Operand& tensor) {
  if (tensor.tensor->read_only) return machine_.gm_tensor(tensor).array();
  const auto kept = initial_.find(tensor.tensor);
  if (kept == initial_.end()) {
    throw std::invalid_argument(fmt::format(
        "initial_values: {} is no input, or its values are not computed", tensor.tensor->name));
  }
  return kept->second;
}

void GmTensors::check_results(check::FindingLog& log) const {
  for (const exec::GmTensor* tensor : results_) {
    std::vector<TaggedRange> found;
    tensor->find_undefined({tensor->elements().start, tensor->elements().end()}, found);

    // Cores that run the same lines share a finding.
    struct Story {
      Tag tag;
      std::vector<ByteRange> ranges;
    };
    std::vector<Story> stories;
    std::map<Tag, std::size_t> story_of_tag;
    std::map<std::array<SiteId, 3>, std::size_t> story_of_lines;
    for (const auto& [bytes, tag] : found) {
      if (!story_of_tag.contains(tag)) {
        const check::Origin origin = machine_.origins[tag];
        const std::array lines{origin.born.site, origin.computed.value_or(check::Where{}).site,
                               origin.stored.value_or(check::Where{}).site};
        const auto [story, is_new] = story_of_lines.try_emplace(lines, stories.size());
        if (is_new) stories.push_back({tag, {}});
        story_of_tag[tag] = story->second;
      }
      std::vector<ByteRange>& ranges = stories[story_of_tag[tag]].ranges;
      if (!ranges.empty() && ranges.back().end == bytes.begin) {
        ranges.back().end = bytes.end;
      } else {
        ranges.push_back(bytes);
      }
    }

    const TensorInfo& info = tensor->info();
    const check::Mention declared{{.site = info.site, .muted = machine_.muted},
                                  "declares " + info.name};
    for (const auto& [tag, ranges] : stories) {
      const std::string elements = ranges_text(*tensor, ranges);
      if (!machine_.origins[tag].untouched()) {
        machine_.origins.report(tag, elements + " is undefined", declared, log);
        continue;
      }
      log.add(Kind::unwritten_output,
              fmt::format("{} is never written. Check the loop bounds and the tail: data_move "
                          "copies whole 32 B blocks",
                          elements),
              {declared});
    }
  }
}

}  // namespace tiksim
