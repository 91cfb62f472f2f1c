// The Matmul class. Whether an object multiplies or sends messages depends on the core that runs
// it.
#pragma once

#include "../kernel_operator.h"
#include "matmul_config.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& kConfig = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>,
          template <const auto&, class...> class Policy = Impl::Detail::MatmulPolicy>
class MatmulImpl {
  using DstT = typename C::T;
  using Waits = sim::Waits;

 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;

  void Init(const TCubeTiling* given, TPipe* /*pipe*/ = nullptr) {
    TCubeTiling tiling = given != nullptr ? *given : TCubeTiling{};
    if constexpr (requires { kConfig.cfg; }) {
#define TIKSIM_FIELD(name) \
  if (kConfig.name != -1) tiling.name = kConfig.name;
      TIKSIM_CUBE_FIELDS(TIKSIM_FIELD)
#undef TIKSIM_FIELD
    }
    if (kFlags.iterateOrder != IterateOrder::UNDEF)
      tiling.iterateOrder = static_cast<int32_t>(kFlags.iterateOrder);
    sim::init_matmul(product_, tiling);
    if (given == nullptr) SetOrgShape(tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK);
  }

  // Shapes and operands

  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int c_pitch = 0) {
    product_.tiling.M = m;
    product_.tiling.N = n;
    product_.tiling.Ka = ka;
    product_.tiling.Kb = kb;
    product_.c_pitch = c_pitch;
  }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) {
    if (m != -1) product_.tiling.singleCoreM = m;
    if (n != -1) product_.tiling.singleCoreN = n;
    if (k != -1) product_.tiling.singleCoreK = k;
    product_.iterating = false;
  }

  template <template <class> class Tensor>
  void SetTensorA(const Tensor<typename A::T>& a, bool transposed = false, TIKSIM_HERE) {
    sim::set_matrix(product_, product_.a, a, bytes_in(a), transposed, at("SetTensorA"));
  }
  template <template <class> class Tensor>
  void SetTensorB(const Tensor<typename B::T>& b, bool transposed = false, TIKSIM_HERE) {
    sim::set_matrix(product_, product_.b, b, bytes_in(b), transposed, at("SetTensorB"));
  }
  template <template <class> class Tensor>
  void SetBias(const Tensor<typename Bias::T>& bias, TIKSIM_HERE) {
    if (product_.tiling.isBias == 0)
      return sim::note("the bias is not added, since the tiling has isBias = 0", at("SetBias"));
    product_.bias = sim::within_reach(bias, bytes_in(bias), at("SetBias"));
  }
  void DisableBias() { product_.bias.reset(); }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t word) {
    product_.quant_word = word;
    product_.quant_words.reset();
  }
  template <template <class> class Tensor>
  void SetQuantVector(const Tensor<uint64_t>& words, TIKSIM_HERE) {
    product_.quant_words = sim::within_reach(words, bytes_in(words), at("SetQuantVector"));
  }
  void SetHF32(bool on = false, int32_t ties_to_zero = 0) {
    product_.hf32_ties_to_zero = on ? std::optional(ties_to_zero != 0) : std::nullopt;
  }
  void SetBatchNum(int32_t of_a, int32_t of_b) { batches_ = {of_a, of_b}; }
  void SetUserDefInfo(uint64_t info) { product_.user_info = info; }
  void SetSelfDefineData(uint64_t data) { product_.user_data = data; }
  template <class T>
  void SetWorkspace(const T* start, int /*size*/) {
    workspace_.SetGlobalBuffer(reinterpret_cast<DstT*>(const_cast<T*>(start)));
    product_.workspace = workspace_;
  }
  template <class T>
  void SetWorkspace(const GlobalTensor<T>& workspace) {
    SetWorkspace(workspace.GetPhyAddr(), 0);
  }
  /// Only earlier chips need this space.
  void SetLocalWorkspace(const LocalTensor<uint8_t>& /*space*/) {}
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }

  // Tile by tile

  template <bool kWaits = true>
  bool Iterate(bool accumulates = false, TIKSIM_HERE) {
    return kWaits || accumulates ? sim::iterate(product_, accumulates, {}, at("Iterate"))
                                 : sim::iterate_ahead(product_, at("Iterate"));
  }
  template <bool = true, class T>
  bool Iterate(bool accumulates, const LocalTensor<T>& accumulator, TIKSIM_HERE) {
    return sim::iterate(product_, accumulates, accumulator, at("Iterate"));
  }
  template <bool kWaits = true, template <class> class Tensor>
  void GetTensorC(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false, TIKSIM_HERE) {
    const sim::Output output{c, atomic, sequential, bytes_in(c)};
    const sim::Call call = at("GetTensorC");
    if (kWaits || !product_.workspace.in_gm || !sim::on_vector_core())
      return sim::get_tile(product_, output, call);
    if (output.start.in_gm) sim::not_provided("GetTensorC<false> into a GlobalTensor", call);
    sim::copy_result(product_, sim::take_result(product_, tile_size(), call), tile_size(), output,
                     call);
  }
  template <bool = true>
  GlobalTensor<DstT> GetTensorC(uint8_t /*atomic*/ = 0, bool /*sequential*/ = false, TIKSIM_HERE) {
    return workspace_[sim::take_result(product_, tile_size(), at("GetTensorC"))];
  }

  // All at once

  template <bool kWaits = true, template <class> class Tensor>
  void IterateAll(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false,
                  bool waits_later = false, bool is_fake = false, TIKSIM_HERE) {
    sim::Product asked = product_;
    if (is_fake) asked.tiling.singleCoreM = 0;
    sim::iterate_all(asked, {c, atomic, sequential, bytes_in(c)}, when(kWaits, waits_later),
                     at("IterateAll"));
  }
  void WaitIterateAll(TIKSIM_HERE) { sim::wait_for_cube(product_, at("WaitIterateAll")); }

  // Batches

  template <bool kWaits = true, bool kWaitsLater = false, template <class> class Tensor>
  void IterateBatch(const Tensor<DstT>& c, uint32_t of_a, uint32_t of_b, bool sequential,
                    uint32_t a_stride = 0, uint32_t b_stride = 0, uint32_t c_stride = 0,
                    bool accumulates = false, uint8_t atomic = 0, TIKSIM_HERE) {
    if (accumulates) sim::not_provided("enPartialSum for batches", at("IterateBatch"));
    sim::iterate_batches(product_, {of_a, of_b, {a_stride, b_stride, c_stride}},
                         {c, atomic, sequential, bytes_in(c)}, when(kWaits, kWaitsLater),
                         at("IterateBatch"));
  }
  /// The form for a cube core, where `SetBatchNum` gives the numbers.
  template <template <class> class Tensor>
  void IterateBatch(const Tensor<DstT>& c, std::same_as<bool> auto accumulates, uint32_t atomic,
                    bool sequential, uint32_t a_stride = 0, uint32_t b_stride = 0,
                    uint32_t c_stride = 0, TIKSIM_HERE) {
    const auto [of_a, of_b] =
        batches_.value_or(std::pair{product_.tiling.BatchNum, product_.tiling.BatchNum});
    IterateBatch(c, of_a, of_b, sequential, a_stride, b_stride, c_stride, accumulates, atomic, at);
  }
  template <bool kWaits = true, bool kWaitsLater = false>
  void IterateNBatch(uint32_t rounds, uint32_t of_a, uint32_t of_b, bool sequential,
                     uint32_t a_stride = 0, uint32_t b_stride = 0, uint32_t c_stride = 0,
                     TIKSIM_HERE) {
    rounds_ = kWaitsLater ? rounds : 1;
    sim::iterate_batches(product_, {of_a, of_b, {a_stride, b_stride, c_stride}, rounds},
                         {workspace_, 0, sequential}, when(kWaits, true), at("IterateNBatch"));
  }
  void WaitIterateBatch(TIKSIM_HERE) {
    for (uint32_t left = std::exchange(rounds_, 1); left > 0; --left)
      sim::wait_for_cube(product_, at("WaitIterateBatch"));
  }
  template <bool = true>
  GlobalTensor<DstT> GetBatchTensorC(uint32_t of_a, uint32_t of_b, bool /*sequential*/ = false,
                                     TIKSIM_HERE) {
    return workspace_[sim::take_result(product_, round_size(of_a, of_b), at("GetBatchTensorC"))];
  }
  template <bool = true>
  void GetBatchTensorC(const LocalTensor<DstT>& c, uint32_t of_a, uint32_t of_b,
                       bool /*sequential*/ = false, TIKSIM_HERE) {
    const sim::Call call = at("GetBatchTensorC");
    const tiksim::Index size = round_size(of_a, of_b);
    sim::copy_result(product_, sim::take_result(product_, size, call), size,
                     {.start = c, .bytes = c.GetLength()}, call);
  }

  void End(TIKSIM_HERE) { sim::end_matmul(product_, at("End")); }

 private:
  static constexpr MatmulConfig kFlags = ToMatmulConfig(kConfig);

  template <class T>
  static tiksim::Index bytes_in(const LocalTensor<T>& tensor) {
    return tensor.GetLength();
  }
  template <class T>
  static tiksim::Index bytes_in(const GlobalTensor<T>& /*tensor*/) {
    return 0;
  }
  static Waits when(bool now, bool later) {
    return now ? Waits::now : later ? Waits::later : Waits::never;
  }
  tiksim::Index tile_size() const { return product_.tiling.baseM * product_.tiling.baseN; }
  tiksim::Index round_size(tiksim::Index of_a, tiksim::Index of_b) const {
    return std::max(of_a, of_b) * product_.tiling.singleCoreM * product_.tiling.singleCoreN;
  }

  template <class Type, MatmulCopyIn kCopy = nullptr>
  static sim::Matrix matrix_of() {
    using Format = sim::Matrix::Format;
    static_assert(Type::format != CubeFormat::COLUMN_MAJOR && Type::format != CubeFormat::SCALAR,
                  "the 910B has no Matmul for this format");
    sim::Matrix matrix{Type::format == CubeFormat::NZ         ? Format::nz
                       : Type::format == CubeFormat::ND_ALIGN ? Format::nd_aligned
                                                              : Format::nd,
                       static_cast<sim::Matrix::Layout>(Type::layout)};
    matrix.start = GlobalTensor<typename Type::T>();
    if constexpr (kCopy != nullptr) {
      matrix.copy_in = [](const tiksim::Operand& dst, auto... where) {
        kCopy(LocalTensor<uint8_t>(TPosition::A1, dst, dst.tensor->bytes).ReinterpretCast<int8_t>(),
              where...);
      };
    }
    return matrix;
  }

  sim::Product product_{.a = matrix_of<A, Callbacks::CopyA1Ptr>(),
                        .b = matrix_of<B, Callbacks::CopyB1Ptr>(),
                        .c = matrix_of<C>(),
                        .loads_panels = kFlags.doMultiDataLoad || kFlags.doSpecialMDL,
                        .unit_flag = kFlags.enUnitFlag,
                        .gives_partial_sums = kFlags.isPartialOutput,
                        .splits_channels = kFlags.isEnableChannelSplit,
                        .bias_per_batch = kFlags.isBiasBatch,
                        .is_joint = A::ibShare && B::ibShare,
                        .tiles = Policy<kConfig, MatmulImpl, A, B, C, Bias>::kTiles};
  GlobalTensor<DstT> workspace_;
  std::optional<std::pair<int32_t, int32_t>> batches_;
  uint32_t rounds_ = 1;  // Whose replies `WaitIterateBatch` takes.
  uint8_t sub_block_ = 0;
};

template <class A, class B, class C, class Bias = C, const auto& kConfig = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>,
          template <const auto&, class...> class Policy = Impl::Detail::MatmulPolicy>
using Matmul = MatmulImpl<A, B, C, Bias, kConfig, Callbacks, Policy>;

}  // namespace AscendC

namespace tiksim::ascendc {

/// Each object may be followed by its tiling.
inline void init_each() {}
template <class Object, class... Rest>
void init_each(Object& object, Rest&&... rest) {
  if constexpr (requires { object.End(); }) {
    const TCubeTiling* tiling = nullptr;
    [&](auto&& next, auto&&...) {
      if constexpr (std::is_convertible_v<decltype(next), const TCubeTiling*>) tiling = next;
    }(rest..., 0);
    object.Init(tiling);
  }
  init_each(rest...);
}

/// With ASCENDC_CUBE_ONLY the cube core runs the kernel.
struct MatmulOnCube {
  MatmulOnCube(void* /*workspace*/, Line /*at*/) {}

  bool caller_returns = on_vector_core();
};

/// Otherwise the vector cores do, and they are clients for as long as this lasts.
struct MatmulService {
  MatmulService(void* workspace, Line at) : call(at("REGIST_MATMUL_OBJ")) {
    AscendC::SetSysWorkspace(static_cast<uint8_t*>(workspace));
    caller_returns = start_matmul_service(call);
  }
  MatmulService(const MatmulService&) = delete;
  MatmulService& operator=(const MatmulService&) = delete;
  // NOLINTNEXTLINE(performance-noexcept-destructor, bugprone-exception-escape): as for ~TPipe
  ~MatmulService() noexcept(false) {
    if (std::uncaught_exceptions() == 0) leave_matmul_service(call);
  }

  Call call;
  bool caller_returns = false;
};

}  // namespace tiksim::ascendc

#ifdef ASCENDC_CUBE_ONLY
#define TIKSIM_MATMUL_ROLE MatmulOnCube
#else
#define TIKSIM_MATMUL_ROLE MatmulService
#endif
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                               \
  const ::tiksim::ascendc::TIKSIM_MATMUL_ROLE tiksim_matmul(workspace,                        \
                                                            ::tiksim::ascendc::Line::here()); \
  if (tiksim_matmul.caller_returns) return;                                                   \
  ::tiksim::ascendc::init_each(__VA_ARGS__)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
