#include "isa/describer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tiksim/memory/hash_index.hpp"

namespace tiksim::isa {
namespace {

std::string path_text(Path path) {
  return fmt::format("{} to {}", name_of(path.from), name_of(path.to));
}

std::string signature_text(const Chip::Signature& types) {
  if (types.src0 != types.src1) {
    return fmt::format("{} x {} to {}", name_of(types.src0), name_of(types.src1),
                       name_of(types.dst));
  }
  if (types.src0 == types.dst) return std::string(name_of(types.dst));
  return fmt::format("{} to {}", name_of(types.src0), name_of(types.dst));
}

bool clearly_distinct(const Span& span) {
  return span.coalesced().total_bytes() == span.total_bytes() &&
         (span.count == 1 || span.outer_count == 1 ||
          span.outer_stride >= (span.count - 1) * span.stride + span.bytes ||
          span.stride >= (span.outer_count - 1) * span.outer_stride + span.bytes);
}

}  // namespace

void Describer::begin(Op op, Pipe pipe) {
  if (in_tail_) return;
  std::vector<Access> accesses = std::move(footprint_.accesses);  // Keeps its capacity.
  accesses.clear();
  footprint_ = {.op = op, .pipe = pipe, .accesses = std::move(accesses), .path = {}};
  if (!chip_.has(op))
    reject(Kind::unsupported, fmt::format("{} lacks this instruction", chip_.name));
}

void Describer::reject(Kind kind, const std::string& message) const {
  throw Illegal{kind, message};
}

void Describer::reject_field(std::string_view name, Index value, Index min, Index max) const {
  std::string message = fmt::format("{} is {}, but the field holds {} to {}", words_(name),
                                    with_commas(value), with_commas(min), with_commas(max));
  if (value > max && name == "repeat" && max == kMax8) {
    message +=
        fmt::format("; it would be encoded as {}. Split the call into pieces of at most {} repeats",
                    value & kMax8, kMax8);
  } else if (value > max && name == "mask") {
    message += ". A mask counts the lanes of one repeat, 256 B of the widest operand";
  } else if (value > max &&
             (name.ends_with("stride") || name.ends_with("gap") || name.ends_with("rep"))) {
    message += ". Check its unit, or issue one call for each step";
  }
  reject(Kind::field_range, message);
}

void Describer::multiple(std::string_view name, Index value, Index unit,
                         std::string_view why) const {
  if (value % unit == 0) return;
  reject(Kind::field_range,
         fmt::format("{} is {}, but must be a multiple of {} {}", words_(name), value, unit, why));
}

void Describer::needs(bool chip_has_it, std::string_view what) const {
  if (!chip_has_it) reject(Kind::unsupported, fmt::format("{} has no {}", chip_.name, what));
}

void Describer::operand(Named named, Index alignment) const {
  const Operand& operand = named.operand;
  if (!operand)
    reject(Kind::out_of_bounds, fmt::format("{} is an empty view, with no tensor", named.role));
  const TensorInfo& tensor = *operand.tensor;
  if (operand.bad_index) {
    reject(Kind::out_of_bounds, fmt::format("{} is indexed outside {}, whose shape is {}",
                                            named.role, tensor.name, to_string(tensor.shape)));
  }
  if (alignment == 0) alignment = alignment_of(tensor.buffer, operand.dtype);
  if ((operand.address() & (alignment - 1)) != 0) {
    reject(Kind::misaligned,
           fmt::format("{} starts at byte {} of {}, but must be aligned to {} B in {}. Start at a "
                       "multiple of {} elements",
                       named.role, with_commas(operand.offset), tensor.name, alignment,
                       name_of(tensor.buffer), ceil_div(alignment, operand.element_bytes())));
  }
}

void Describer::types(DType dst, DType src0, DType src1) const {
  if (chip_.has(footprint_.op, dst, src0, src1)) return;
  std::vector<std::string> known;
  for (const auto& signature : chip_.signatures[footprint_.op])
    known.push_back(signature_text(signature));
  reject(Kind::unsupported, fmt::format("{} does not take {}; it takes {}", chip_.name,
                                        signature_text({dst, src0, src1}), fmt::join(known, ", ")));
}

void Describer::route(const Operand& dst, const Operand& src, std::initializer_list<Path> allowed) {
  if (!dst) operand({"dst", dst});
  if (!src) operand({"src", src});
  const Path path{src.buffer(), dst.buffer()};
  const std::optional<Pipe> pipe = chip_.pipes[path.from][path.to];
  if (!pipe || std::ranges::find(allowed, path) == allowed.end()) {
    std::vector<std::string> known;
    for (const Path other : allowed) {
      if (chip_.has_path(other.from, other.to)) known.push_back(path_text(other));
    }
    reject(Kind::unsupported,
           fmt::format("cannot go from {} ({} to {}) on {}; it can go from {}", path_text(path),
                       src.tensor->name, dst.tensor->name, chip_.name, fmt::join(known, ", ")));
  }
  footprint_.pipe = *pipe;
  footprint_.path = path;
}

Use Describer::store_use(const Operand& dst, Atomic atomic) {
  if (atomic == Atomic::off || dst.buffer() != Buffer::GM) return Use::write;
  const DType type = atomic_dtype(atomic);
  if (type != dst.dtype) {
    reject(Kind::unsupported,
           fmt::format("atomic mode is set to {}, but {} holds {}. Set it to match, or to off",
                       name_of(type), dst.tensor->name, name_of(dst.dtype)));
  }
  footprint_.computes = true;
  return Use::add;
}

void Describer::access(Named named, Use use, Span span) {
  if (span.empty()) return;
  if (span.stride < 0) {
    span.start += (span.count - 1) * span.stride;
    span.stride = -span.stride;
  }
  const Operand& operand = named.operand;
  const TensorInfo& tensor = *operand.tensor;
  if (span.start < operand.base || span.end() > operand.base + tensor.bytes) {
    const Index end = std::max(chip_.capacity[tensor.buffer], operand.base + tensor.bytes);
    if (!tensor.raw || span.start < 0 || span.end() > end) reject_bounds(named, use, span);
    footprint_.spills = footprint_.spills || use == Use::write;
  }
  if (use != Use::read && tensor.read_only) {
    reject(Kind::unsupported,
           fmt::format("{} is an input, which is read-only. Declare it with inout", tensor.name));
  }
  footprint_.places = hash_with(footprint_.places, span.start);
  footprint_.reaches_gm = footprint_.reaches_gm || tensor.buffer == Buffer::GM;
  footprint_.clobbers = footprint_.clobbers || use == Use::clobber;
  footprint_.accesses.push_back(
      {operand, use, tensor.buffer == Buffer::GM ? span : span.coalesced(), named.role});
}

void Describer::reject_bounds(Named named, Use use, const Span& span) const {
  const TensorInfo& tensor = *named.operand.tensor;
  const Index base = named.operand.base;
  std::string message =
      fmt::format("{} {} bytes {} to {} of {}, which has {} B ({} {} in {})", named.role,
                  use == Use::read ? "reads" : "writes", with_commas(span.start - base),
                  with_commas(span.end() - base), tensor.name, with_commas(tensor.bytes),
                  to_string(tensor.shape), name_of(tensor.dtype), name_of(tensor.buffer));

  if (tensor.raw) {
    message += fmt::format(". That is outside {}, which has {} B; {} starts at its byte {}",
                           name_of(tensor.buffer), with_commas(chip_.capacity[tensor.buffer]),
                           tensor.name, with_commas(base));
    reject(Kind::out_of_bounds, message);
  }

  const Index room = base + tensor.bytes - span.start - span.bytes;
  if (span.count > 1 && span.outer_count == 1 && span.start >= base && room >= 0) {
    const Index first_outside = room / span.stride + 1;
    message +=
        fmt::format(". Its {} runs of {} B start {} B apart, so run {} starts at byte {}",
                    span.count, with_commas(span.bytes), with_commas(span.stride), first_outside,
                    with_commas(span.start - base + first_outside * span.stride));
  }
  const bool ragged_tail = footprint_.op == Op::data_move && tensor.buffer == Buffer::GM &&
                           span.start >= base && span.end() - base - tensor.bytes < kBlockBytes;
  if (ragged_tail) {
    message += fmt::format(
        ". {} copies whole 32 B blocks: {}start the last one early, to end with the tensor",
        words_("data_move"),
        chip_.has(Op::data_move_pad) ? fmt::format("use {}, or ", words_("data_move_pad")) : "");
  } else if (!hint_.empty()) {
    message += fmt::format(". {}", words_(hint_));
  }
  reject(Kind::out_of_bounds, message);
}

void Describer::copies(const Operand& dst, const Span& to, const Operand& src, const Span& from,
                       Use use) {
  reads({"src", src}, from);
  access({"dst", dst}, use, to);
  footprint_.moved_bytes += to.total_bytes();
  flow({Flow::Form::each, dst, to, src, from});
}

void Describer::require_distinct_writes() const {
  // Coalescing hides runs that cover each other, but they still count among the moved bytes.
  Index written = 0;
  Index reached = 0;
  bool simple = true;
  const Access* last = nullptr;
  for (const Access& access : footprint_.accesses) {
    if (access.use == Use::read) continue;
    simple = simple && access.span.start >= reached && clearly_distinct(access.span);
    reached = access.span.end();
    written += access.span.total_bytes();
    last = &access;
  }
  if (!simple) {
    std::vector<ByteRange> runs;
    for (const Access& access : footprint_.accesses) {
      if (access.use != Use::read)
        access.span.for_each_run([&](ByteRange run) { runs.push_back(run); });
    }
    std::ranges::sort(runs, {}, &ByteRange::begin);
    written = reached = 0;
    for (const ByteRange run : runs) {
      written += std::max(run.end, reached) - std::max(run.begin, reached);
      reached = std::max(reached, run.end);
    }
  }
  if (last == nullptr || written >= footprint_.moved_bytes) return;
  reject(Kind::overlap,
         fmt::format("its {} B land on only {} B of {}, in no defined order. Widen the "
                     "destination's strides",
                     with_commas(footprint_.moved_bytes), with_commas(written),
                     last->operand.tensor->name));
}

void Describer::require_apart() const {
  for (const Access& write : footprint_.accesses) {
    for (const Access& read : footprint_.accesses) {
      if (write.use == Use::read || read.use != Use::read ||
          write.operand.buffer() != read.operand.buffer())
        continue;
      if (const auto shared = first_overlap(write.span, read.span)) {
        reject(Kind::overlap,
               fmt::format("{} is both read and written. Use a separate destination",
                           element_text(*write.operand.tensor, write.operand.base, *shared)));
      }
    }
  }
}

void Describer::flow_transposed(const Operand& dst, Index to, const Operand& src, Index from,
                                Index rows, Index cols) const {
  const Index size = dst.element_bytes();
  flow({Flow::Form::each,
        dst,
        {to, size, cols, size, rows, kBlockBytes},
        src,
        {from, size, cols, kBlockBytes, rows, size}});
}

}  // namespace tiksim::isa
