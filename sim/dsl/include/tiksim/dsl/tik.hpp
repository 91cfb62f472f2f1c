// The host side of a kernel: parameters, GM tensors, launches, host steps and the reference.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tiksim/advice.hpp"
#include "tiksim/chip.hpp"
#include "tiksim/dsl/parameter.hpp"
#include "tiksim/dsl/random.hpp"
#include "tiksim/dsl/view.hpp"
#include "tiksim/error.hpp"
#include "tiksim/memory/array.hpp"
#include "tiksim/tensor_options.hpp"

namespace tiksim {

class Core;
class KernelRun;

/// The GM tensors that a host step uses.
struct HostAccess {
  std::vector<Gm<>> reads = {};
  std::vector<Gm<>> writes = {};
  /// The step's results steer the kernel (indices, shapes, scales), so --timing-only runs it too.
  bool steers = false;
};

/// The type and shape of a user's array.
struct TensorForm {
  DType dtype;
  Shape shape;
};

class Tik {
 public:
  using Body = std::function<void(Core&)>;

  explicit Tik(KernelRun& run) : run_(run) {}
  Tik(const Tik&) = delete;
  Tik& operator=(const Tik&) = delete;

  const Chip& chip() const;
  /// One line for `tiksim list` and `tiksim describe`.
  void summary(std::string_view text);
  /// Turns the request down with exit status 2. Say what would be accepted.
  [[noreturn]] void refuse(const std::string& reason) const;
  /// Refuses unless the chip has the instruction for these types, and names it.
  void require(Op op, DType dst, std::optional<DType> src = {}) const;

  // Parameters

  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Index param(std::string_view name, T fallback, std::string_view help, Range range = {}) {
    return integer_param(name, static_cast<Index>(fallback), help, range);
  }
  bool param(std::string_view name, bool fallback, std::string_view help);
  double param(std::string_view name, double fallback, std::string_view help);
  /// With `choices`, one of them in any letter case.
  std::string param(std::string_view name, const char* fallback, std::string_view help,
                    const std::vector<std::string>& choices = {});
  DType param(std::string_view name, DType fallback, std::string_view help,
              const std::vector<DType>& choices);
  /// A bare integer counts as a list of one.
  std::vector<Index> list_param(std::string_view name, const std::vector<Index>& fallback,
                                std::string_view help, Range range = {});
  /// An integer, or "none".
  std::optional<Index> optional_param(std::string_view name, std::optional<Index> fallback,
                                      std::string_view help, Range range = {});
  /// The values of a declared parameter that are worth tuning over.
  void tunable(std::string_view name, const std::vector<ParamValue>& candidates);
  /// For a kernel whose users set its parameters and leave its source alone. Advice then names
  /// these remedies, and is not given where none applies.
  void remedies(std::vector<Remedy> all);

  // GM tensors

  /// What the user gave for an input, so that sizes can follow it. Empty if they gave nothing, or
  /// a raw file, which has neither type nor shape.
  std::optional<TensorForm> given(std::string_view input) const;

  /// Read-only. The user's file, or else generated.
  Gm<> input(DType dtype, std::string_view name, const Shape& shape, const GmOptions& options = {},
             Source at = Source::current());
  /// Undefined at first, and checked to be wholly written at the end.
  Gm<> output(DType dtype, std::string_view name, const Shape& shape, const GmOptions& options = {},
              Source at = Source::current());
  /// Starts as an input and ends as an output.
  Gm<> inout(DType dtype, std::string_view name, const Shape& shape, const GmOptions& options = {},
             Source at = Source::current());
  Gm<> workspace(DType dtype, std::string_view name, const Shape& shape,
                 const GmOptions& options = {}, Source at = Source::current());
  /// An input if the user gives it; otherwise the view tests false.
  Gm<> optional_input(DType dtype, std::string_view name, const Shape& shape,
                      Source at = Source::current());

  template <class T>
  Gm<T> input(std::string_view name, const Shape& shape, const GmOptions& options = {},
              Source at = Source::current()) {
    return Gm<T>(input(dtype_of<T>(), name, shape, options, at).operand());
  }
  template <class T>
  Gm<T> output(std::string_view name, const Shape& shape, const GmOptions& options = {},
               Source at = Source::current()) {
    return Gm<T>(output(dtype_of<T>(), name, shape, options, at).operand());
  }
  template <class T>
  Gm<T> inout(std::string_view name, const Shape& shape, const GmOptions& options = {},
              Source at = Source::current()) {
    return Gm<T>(inout(dtype_of<T>(), name, shape, options, at).operand());
  }
  template <class T>
  Gm<T> workspace(std::string_view name, const Shape& shape, const GmOptions& options = {},
                  Source at = Source::current()) {
    return Gm<T>(workspace(dtype_of<T>(), name, shape, options, at).operand());
  }
  template <class T>
  Gm<T> optional_input(std::string_view name, const Shape& shape, Source at = Source::current()) {
    return Gm<T>(optional_input(dtype_of<T>(), name, shape, at).operand());
  }

  // Launches

  /// Runs `body` once for each block; block i on core i mod n. With -j, blocks run on several host
  /// threads, so `body` must not change what it captures.
  void launch(Unit unit, Index blocks, const Body& body, Source at = Source::current());
  /// A `Unit::mixed` launch with one body for the cube core and one for both vector cores.
  void launch_mixed(Index blocks, const Body& cube, const Body& vector,
                    Source at = Source::current());

  /// The most of each buffer that `body` takes on any core of a block. It runs on a scratch chip,
  /// with no effect on the report, so it may allocate but must not touch GM. A kernel can so find
  /// the largest tiles that fit.
  PerBuffer<Index> buffer_use(Unit unit, const Body& body) const;

  /// The run's limit of instructions is there to stop endless loops. A kernel that knows its length
  /// can raise it to the sum of these counts, unless the user has set it.
  void allow_instructions(Index count) const;

  // The host

  /// Untimed work such as packing, listed in the report. `step` fills every tensor of
  /// `access.writes`. Where what it reads is partly undefined, it runs twice, to learn which of its
  /// results depend on those bytes.
  void host_step(std::string_view name, const HostAccess& access, const std::function<void()>& step,
                 Source at = Source::current());
  /// A whole tensor as it is now.
  const Array& values(const Gm<>& tensor);
  /// A whole tensor, inside a host step that writes it.
  Array& writable(const Gm<>& tensor);
  /// An input or in-out tensor as it was before any launch.
  const Array& initial_values(const Gm<>& tensor);
  /// False under --timing-only, and while a kernel is only being described.
  bool computes_values() const;

  /// The expected elements of `output`, in its storage order. `expected` is called at once, but
  /// only if the run verifies; the comparison follows the last launch.
  void reference(const Gm<>& output, Tolerance tolerance,
                 const std::function<std::vector<double>()>& expected);
  /// The same for a large output. `expected` gives `count` elements from element `first` on, and
  /// both are multiples of `unit`, such as the length of a row. The parts are compared at once, so
  /// call this after the output is complete.
  void reference_in_parts(
      const Gm<>& output, Tolerance tolerance, Index unit,
      const std::function<std::vector<double>(Index first, Index count)>& expected);
  /// An extra figure for the report.
  void figure(std::string_view name, const ParamValue& value);

 private:
  Index integer_param(std::string_view name, Index fallback, std::string_view help, Range range);

  KernelRun& run_;
};

}  // namespace tiksim
