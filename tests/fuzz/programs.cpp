// Kernels of random instructions: mostly legal, with now and then a wild field or address.
#include <limits>

#include "fuzz/targets.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/run.hpp"
#include "tiksim/tik.hpp"

namespace tiksim::fuzz {
namespace {

constexpr Index kTensorBytes = 16384;
constexpr Index kMaxInstructions = 64;

class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  bool used_up() const { return bytes_.empty(); }
  /// 0 once the bytes are used up.
  Index below(Index count) {
    if (bytes_.empty()) return 0;
    const auto byte = static_cast<unsigned char>(bytes_.front());
    bytes_.remove_prefix(1);
    return byte % count;
  }
  bool rarely() { return below(8) == 7; }
  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }
  template <class Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(below(static_cast<Index>(last) + 1));
  }

  Index field(Index usual) {
    using Limits = std::numeric_limits<Index>;
    const Index choice = below(256);
    if (choice < 180) return usual;
    if (choice < 250) return choice % 18;
    return one_of<Index>({-1, 31, 63, 127, 255, 256, 4095, 65535, 65536, Index{1} << 31,
                          Index{1} << 32, Index{1} << 62, Limits::max(), Limits::min()});
  }
  std::optional<Index> optional_field() {
    return rarely() ? std::optional(field(8)) : std::nullopt;
  }
  double real() {
    return one_of({1.0, 0.0, -2.5, 300.0, 7e4, 1e39, 1e300, -1e19,
                   std::numeric_limits<double>::infinity(),
                   std::numeric_limits<double>::quiet_NaN()});
  }

 private:
  std::string_view bytes_;
};

class RandomBlock {
 public:
  RandomBlock(Core& core, Choices choices, Gm<> input, Gm<> output)
      : core_(core), pick_(choices), input_(input), output_(output) {
    if (core.has_vector()) ub_ = tensor<Buffer::UB>();
    if (core.has_cube()) {
      l1_ = tensor<Buffer::L1>();
      l0a_ = tensor<Buffer::L0A>();
      l0b_ = tensor<Buffer::L0B>();
      l0c_ = tensor<Buffer::L0C>();
    }
    if (ub_) core.data_move(ub_, input, {.burst = 256});
    if (l1_) core.data_move(l1_, input, {.burst = 256});
  }

  void run() {
    for (Index issued = 0; issued < kMaxInstructions && !pick_.used_up(); ++issued) {
      type_ = pick_.below(4) > 0 ? pick_.one_of({DType::f16, DType::f32}) : pick_.up_to(DType::u64);
      const Index family = pick_.below(16);
      if (family < 3) copy();
      if (family >= 3 && family < 7 && l1_) cube();
      if (family >= 7 && family < 11 && ub_) lanewise();
      if (family >= 11 && family < 14 && ub_) crosslane();
      if (family == 14) control();
      if (family == 15) scoped();
    }
  }

 private:
  template <Buffer B>
  Tensor<B> tensor() {
    return core_.tensor<B>(DType::u8, name_of(B), {kTensorBytes});
  }

  template <Buffer B>
  View<B> in(const View<B>& whole, DType type) {
    const View<B> typed = whole.reinterpret(type);
    if (pick_.below(16) == 15) return typed[pick_.field(1)];
    return whole[1024 * pick_.below(12)].reinterpret(type);
  }
  template <Buffer B>
  View<B> in(const View<B>& whole) {
    return in(whole, type_);
  }
  Ub<> ub() { return in(ub_); }
  Operand anywhere() {
    const std::array<Operand, 7> places{input_, output_, ub_, l1_, l0a_, l0b_, l0c_};
    const Operand place = places[pick_.below(places.size())];
    return place ? in(Gm<>(place)).operand() : in(output_).operand();
  }
  DType other_type() {
    return pick_.one_of({DType::f16, DType::f32, DType::i32, DType::i8, type_});
  }
  Index f(Index usual) { return pick_.field(usual); }
  std::optional<Index> maybe() { return pick_.optional_field(); }
  Immediate scalar() { return pick_.rarely() ? Immediate(f(3)) : Immediate(pick_.real()); }
  std::optional<double> scale() {
    return pick_.rarely() ? std::optional(pick_.real()) : std::nullopt;
  }
  Mask mask() {
    const auto bits = static_cast<std::uint64_t>(f(0x35)) * 0x0101'0101'0101'0101U;
    return pick_.one_of<Mask>({{}, {}, {f(40)}, {0, bits}, {bits, ~bits}, kKeepMask});
  }
  BinaryArgs binary() { return {mask(), f(2), f(1), f(1), f(1), maybe(), maybe(), maybe()}; }
  UnaryArgs unary() { return {mask(), f(2), f(1), f(1), maybe(), maybe(), pick_.rarely()}; }
  ReduceArgs reduce() { return {mask(), f(2), f(1), f(1), f(8)}; }
  UnitFlag unit_flag() {
    return pick_.rarely() ? pick_.one_of({UnitFlag::hold, UnitFlag::release}) : UnitFlag::off;
  }

  void copy() {
    const Operand to = anywhere();
    const Operand from = anywhere();
    switch (pick_.below(5)) {
      case 0:
        return core_.data_move_pad(to, from,
                                   {f(2), f(20), f(0), f(0), f(0), f(0),
                                    pick_.rarely() ? std::optional(scalar()) : std::nullopt});
      case 1:
        return core_.fill(to, scalar(), {f(2)});
      case 2:
        return core_.set_atomic_add(pick_.rarely() ? pick_.up_to(Atomic::bf16) : Atomic::off);
      default:
        return core_.data_move(to, from, {0, f(2), f(2), f(0), f(0)});
    }
  }

  void cube() {
    const Operand l0 = pick_.below(2) == 0 ? in(l0a_).operand() : in(l0b_).operand();
    const L0C<> sum = in(l0c_, is_float(type_) ? DType::f32 : DType::i32);
    switch (pick_.below(7)) {
      case 0:
        return core_.load2d(l0, in(l1_),
                            {f(0), f(2), f(0), f(1), 0, pick_.rarely(),
                             pick_.rarely() ? AddrMode::dec : AddrMode::inc});
      case 1:
        return core_.load2d_transpose(l0, in(l1_), {f(0), f(2), f(1), maybe(), f(0)});
      case 2:
        return core_.load3d(l0, in(l1_),
                            {{f(1), f(1), f(0), f(1)},
                             f(6),
                             f(6),
                             f(0),
                             f(0),
                             f(0),
                             f(-1),
                             f(0),
                             f(1),
                             f(1),
                             f(3),
                             f(3),
                             f(1),
                             f(1),
                             f(1),
                             f(0),
                             f(2),
                             scalar()});
      case 3:
        return core_.data_move_nd2nz(
            in(l1_), in(input_), {f(1), f(20), f(24), maybe(), maybe(), maybe(), f(1), maybe()});
      case 4:
        return core_.mmad(
            sum, in(l0a_), in(l0b_),
            {f(20), f(33), f(16), pick_.rarely(),
             pick_.rarely() ? in(l1_, sum.dtype()).operand() : Operand{}, unit_flag()});
      case 5:
        return core_.fixpipe(
            pick_.rarely() ? in(l1_).operand() : in(output_).operand(), sum,
            {f(16), f(20), maybe(), maybe(), f(1), f(0), f(0),
             pick_.rarely()
                 ? std::optional(quant_word({0.5F, 3, 0, true}) ^ static_cast<std::uint64_t>(f(0)))
                 : std::nullopt,
             pick_.rarely() ? in(l1_, DType::u64).operand() : Operand{}, pick_.rarely(),
             pick_.rarely(), unit_flag(), pick_.up_to(FixLayout::nz)});
      default:
        if (!ub_) return;
        return core_.tensor_mov(
            ub(), sum,
            {pick_.up_to(BlockMode::vector), f(1), f(1), f(0), f(0), scale(),
             pick_.rarely() ? in(ub_, DType::f16).operand() : Operand{}, pick_.rarely()});
    }
  }

  void lanewise() {
    const Source at = Source::current();
    const Ub<> dst = ub();
    const Ub<> src = ub();
    switch (pick_.below(5)) {
      case 0: {
        const auto call =
            pick_.one_of({&Core::vadd, &Core::vsub, &Core::vmul, &Core::vdiv, &Core::vmax,
                          &Core::vmin, &Core::vand, &Core::vor, &Core::vmla, &Core::vmadd});
        const Ub<> second = ub();
        return (core_.*call)(dst, src, second, binary(), at);
      }
      case 1: {
        const auto call = pick_.one_of({&Core::vexp, &Core::vln, &Core::vrec, &Core::vsqrt,
                                        &Core::vrsqrt, &Core::vabs, &Core::vrelu, &Core::vnot});
        return (core_.*call)(dst, src, unary(), at);
      }
      case 2: {
        const auto call = pick_.one_of({&Core::vadds, &Core::vmuls, &Core::vmaxs, &Core::vmins,
                                        &Core::vshl, &Core::vshr, &Core::vaxpy});
        return (core_.*call)(dst, src, scalar(), unary(), at);
      }
      case 3:
        return core_.vector_dup(dst, scalar(), {mask(), f(2), f(1), f(8)});
      default:
        return core_.vconv(
            dst.reinterpret(other_type()), src,
            {mask(), pick_.up_to(Round::odd), f(2), f(1), f(1), maybe(), maybe(), scale()});
    }
  }

  void crosslane() {
    const Ub<> dst = ub();
    const Ub<> src = ub();
    const Ub<> other = ub();
    const Ub<> bits = in(ub_, DType::u8);
    switch (pick_.below(13)) {
      case 0:
        return core_.vcmp(pick_.up_to(Compare::ne), src, other, {mask(), f(1), f(1)});
      case 1:
        return core_.vcmpv(pick_.up_to(Compare::ne), bits, src, other,
                           {f(2), f(1), f(1), f(8), f(8)});
      case 2:
        return pick_.rarely() ? core_.mov_cmpmask_to_tensor(bits)
                              : core_.mov_tensor_to_cmpmask(bits);
      case 3:
        return core_.vsel(dst, src, other, binary());
      case 4:
        return core_.vsel(dst, bits, src, scalar(), binary());
      case 5:
        return core_.vsel(dst, bits, src, other, binary());
      case 6:
        return core_.vtranspose(dst, src);
      case 7: {
        std::array<std::array<Ub<>, 16>, 2> lists;
        for (Index i = 0, step = pick_.below(4) * 16; i < 16; ++i) {
          lists[0][i] = dst[32 * i];
          lists[1][i] = src[step * i];
        }
        return core_.vnchwconv(lists[0], lists[1],
                               {pick_.rarely(), pick_.rarely(), f(1), f(0), f(0)});
      }
      case 8:
        return core_.vbrcb(dst, src, {f(2), f(1), f(8)});
      case 9:
        return core_.vec_reduce_add(dst, src, other, reduce());
      case 10:
        return core_.vec_rec_high_preci(dst, src, other, unary());
      default: {
        const auto call = pick_.one_of({&Core::vcadd, &Core::vcmax, &Core::vcmin, &Core::vcgadd,
                                        &Core::vcgmax, &Core::vcgmin, &Core::vcpadd});
        return (core_.*call)(dst, src, reduce(), Source::current());
      }
    }
  }

  void control() {
    const Pipe from = pick_.up_to(Pipe::ALL);
    const Pipe to = pick_.up_to(Pipe::ALL);
    const Index id = f(0);
    switch (pick_.below(12)) {
      case 0:
        return core_.set_flag(from, to, id);
      case 1:
        core_.wait_flag(from, to, id);
        if (!pick_.used_up()) copy();
        return core_.set_flag(from, to, id);
      case 2:
        return core_.pipe_barrier(from);
      case 3:
        return core_.block_barrier();
      case 4:
        core_.cross_core_set(pick_.up_to(CrossCore::cube_vector), from, id);
        return core_.cross_core_wait(id);
      case 5:
        core_.data_cache_clean(anywhere());
        return core_.scalar_work(id);
      case 6:
        return core_.print(anywhere(), maybe());
      case 7:
        return core_.write(anywhere(), scalar());
      default:
        if (ub_) core_.write(in(ub_, DType::f32), core_.read(ub().reinterpret<float>()));
    }
  }

  /// A few more instructions, under manual synchronisation or in a loop with a tensor of its own.
  void scoped() {
    if (pick_.below(2) == 0) {
      const auto manual = core_.manual_sync();
      copy();
      control();
      return copy();
    }
    core_.for_range(0, 3, {f(2)}, [&](Index) {
      const Placement place{pick_.rarely() ? std::optional(f(32768)) : std::nullopt};
      const auto local = core_.tensor<Buffer::UB>(type_, "local", {f(16), f(16)}, place);
      core_.data_move(local(f(0), 0), in(input_), {});
    });
  }

  Core& core_;
  Choices pick_;
  DType type_ = DType::f16;
  Gm<> input_;
  Gm<> output_;
  Tensor<Buffer::UB> ub_;
  Tensor<Buffer::L1> l1_;
  Tensor<Buffer::L0A> l0a_;
  Tensor<Buffer::L0B> l0b_;
  Tensor<Buffer::L0C> l0c_;
};

}  // namespace

Report run_program(std::string_view bytes) {
  static const ChipOverrides small_l2{{"l2.capacity_mib", "1"}};  // Quick to set up.
  static const std::array chips{load_chip("910b3", small_l2), load_chip("910a", small_l2),
                                load_chip("310", small_l2)};
  Choices pick(bytes);
  RunOptions options{.chip = chips[pick.below(chips.size())]};
  const Unit unit = pick.up_to(options.chip.split ? Unit::mixed : Unit::cube);
  const Index blocks = pick.rarely() ? 2 : 1;
  if (pick.rarely()) options.explain = "output[" + std::to_string(1024 * pick.below(12)) + "]";

  const auto body = [&](Tik& tik) {
    const Gm<> input = tik.input(DType::u8, "input", {kTensorBytes});
    const Gm<> output = tik.output(DType::u8, "output", {kTensorBytes}, {.zeroed = true});
    tik.launch(unit, blocks, [&](Core& core) { RandomBlock(core, pick, input, output).run(); });
  };
  Report report = run({"random", body}, options).report;
  for (const Finding& finding : report.findings) {
    if (finding.kind == Kind::crash) throw std::logic_error(finding.message);
  }
  to_text(parse_report(to_json(report)));

  options.timing_only = true;
  options.explain.clear();
  const auto cycles = [](const Report& of) { return of.timing ? of.timing->cycles : -1; };
  if (cycles(run({"random", body}, options).report) != cycles(report)) {
    throw std::logic_error("--timing-only gives other cycles");
  }
  return report;
}

}  // namespace tiksim::fuzz
