#include "exec/forms.hpp"

#include <bit>

#include "exec/core_run.hpp"

namespace tiksim::exec {
namespace {

constexpr std::size_t kMostForms = 4096;

/// Gives `take` the fields of an instruction, word by word. Each struct is taken apart with a
/// structured binding, so a new field that is not listed here fails to build. With `kSkims` it
/// leaves out those that seldom tell two instructions apart.
template <bool kSkims, class Take, class SeeOperand>
class Speller {
 public:
  Speller(Take take, SeeOperand see) : take_(take), see_(see) {}

  void spell(const isa::Elementwise& vector) {
    const auto& [op, loop, dst, src0, src1, scalar, round_en] = vector;
    list(op, loop, dst, src0, src1, round_en);
    add_scalar(scalar, (src0 ? src0 : dst).at.dtype);
  }
  void spell(const isa::Convert& convert) {
    const auto& [loop, dst, src, round_mode, deqscale] = convert;
    list(loop, dst, src, round_mode, deqscale.has_value());
  }
  void spell(const isa::Reduce& reduce) {
    const auto& [op, loop, dst, dst_rep, src, order, across, extreme, first_repeat] = reduce;
    list(op, loop, dst, dst_rep, src, order, across, extreme, first_repeat);
  }
  void spell(const isa::Comparison& compare) {
    const auto& [op, how, loop, dst, src0, src1, scalar] = compare;
    list(op, how, loop, dst, src0, src1);
    add_scalar(scalar, src0.at.dtype);
  }
  void spell(const isa::Select& select) {
    const auto& [loop, dst, sel, src0, src1, scalar] = select;
    list(loop, dst, sel, src0, src1, scalar.known);
  }
  void spell(const isa::Broadcast& broadcast) {
    const auto& [dst, src, args] = broadcast;
    const auto& [repeat, dst_blk, dst_rep] = args;
    list(dst, src, repeat, dst_blk, dst_rep);
  }
  void spell(const isa::DataMove& move) {
    const auto& [dst, src, args, atomic] = move;  // The atomic mode is only for GM.
    const auto& [sid, nburst, burst, src_stride, dst_stride] = args;
    list(dst, src, sid, nburst, burst, src_stride, dst_stride);
  }
  void spell(const isa::Load2d& load) {
    const auto& [dst, src, args] = load;
    const auto& [index, repeat, dst_gap, src_stride, sid, if_transpose, addr_mode] = args;
    list(dst, src, index, repeat, dst_gap, src_stride, sid, if_transpose, addr_mode);
  }
  void spell(const isa::Load2dTranspose& load) {
    const auto& [dst, src, index, repeat, src_stride, dst_gap, dst_frac_gap] = load;
    list(dst, src, index, repeat, src_stride, dst_gap, dst_frac_gap);
  }
  void spell(const isa::Mmad& mmad) {
    const auto& [dst, a, b, args] = mmad;
    const auto& [m, k, n, accumulate, bias, unit_flag, hf32, pads_k, ties_to_zero] = args;
    list(dst, a, b, m, k, n, accumulate, bias, unit_flag, hf32, pads_k, ties_to_zero);
  }
  void spell(const isa::OneOf<isa::SetFlag, isa::WaitFlag> auto& signal) {
    const auto& [from, to, id] = signal.flag;
    list(from, to, id);
  }
  void spell(const isa::PipeBarrier& barrier) {
    const auto& [pipe] = barrier;
    list(pipe);
  }

 private:
  template <class... Fields>
  void list(const Fields&... fields) {
    (add(fields), ...);
  }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void add(T field) {
    take_(static_cast<std::uint64_t>(field));
  }
  void add(const Operand& operand) {
    const auto& [tensor, base, offset, allocation, dtype, bad_index, l2_bypass] = operand;
    see_(operand);
    if (kSkims) return add(base + offset);
    list(reinterpret_cast<std::uintptr_t>(tensor), base, offset, dtype);
  }
  void add(const isa::VectorOperand& operand) {
    const auto& [at, blk, rep] = operand;
    kSkims ? add(at) : list(at, blk, rep);
  }
  void add(const isa::VectorLoop& loop) {
    const auto& [mask, enabled, lanes, repeat, counted, tail] = loop;
    const auto& [form, count, high, low] = mask;
    const auto [first, second] = std::bit_cast<std::array<std::uint64_t, 2>>(enabled);
    if (kSkims) return list(first + 3 * second, repeat + (tail << 8));
    list(form, count, high, low, first, second, lanes, repeat, counted, tail);
  }
  /// Every floating-point scalar is legal, and kernels pass a new one for each row.
  void add_scalar(const Immediate& scalar, DType type) {
    const auto& [real, integer, is_integer, known] = scalar;
    const std::uint64_t value = is_integer ? integer : std::bit_cast<std::uint64_t>(real);
    list(known, is_integer, is_float(type) ? 0 : value);
  }

  Take take_;
  SeeOperand see_;
};

template <bool kSkims, class Fields, class Take, class SeeOperand>
auto spell(const Fields& fields, Take take, SeeOperand see)
    -> decltype(Speller<kSkims, Take, SeeOperand>(take, see).spell(fields)) {
  Speller<kSkims, Take, SeeOperand>(take, see).spell(fields);
}

constexpr auto kIgnore = [](const auto&) {};

}  // namespace

template <class Fields>
[[gnu::flatten]] Form& Forms::find(const Fields& fields, std::size_t alternative,
                                   const CoreRun& core) {
  if constexpr (requires { spell<true>(fields, kIgnore, kIgnore); }) {
    std::uint64_t hash = alternative;
    bool repeats = true;  // What was found once holds again.
    const auto check = [&](const Operand& operand) {
      if (operand &&
          (operand.buffer() == Buffer::GM || operand.bad_index || !core.reaches(operand)))
        repeats = false;
    };
    spell<true>(fields, [&](std::uint64_t word) { hash = hash_with(hash, word); }, check);
    // What a barrier on all pipes waits for depends on the steps before it.
    if constexpr (std::is_same_v<Fields, isa::PipeBarrier>) repeats = fields.pipe != Pipe::ALL;
    if (!repeats) return blank_;

    if (index_.size() == kMostForms) index_ = {};
    const auto [number, is_new] = index_.enter(hash, [&](std::uint32_t known) {
      const std::uint64_t* key = entries_[known]->key.data();
      std::uint64_t differences = *key++ ^ alternative;
      spell<false>(fields, [&](std::uint64_t word) { differences |= *key++ ^ word; }, kIgnore);
      return differences == 0;
    });
    if (!is_new) return entries_[number]->form;

    Entry& entry = add(number);
    std::size_t size = 0;
    const auto store = [&](std::uint64_t word) { entry.key.at(size++) = word; };
    store(alternative);
    spell<false>(fields, store, kIgnore);
    return entry.form;
  }
  return blank_;
}

[[gnu::noinline]] Forms::Entry& Forms::add(std::size_t number) {
  if (number == entries_.size()) entries_.push_back(std::make_unique<Entry>());
  Entry& entry = *entries_[number];
  entry.form.is_known = false;
  entry.form.is_kept = true;
  return entry;
}

Form& Forms::of(const isa::Instruction& instruction, const CoreRun& core) {
  return *std::visit([&](const auto& fields) { return &find(fields, instruction.index(), core); },
                     instruction);
}

}  // namespace tiksim::exec
