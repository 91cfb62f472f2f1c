#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/advice.hpp"
#include "tiksim/dsl/parameter.hpp"
#include "tiksim/finding.hpp"
#include "tiksim/isa/op.hpp"
#include "tiksim/tensor_options.hpp"
#include "tiksim/timing_report.hpp"

namespace tiksim {

enum class TensorRole : std::uint8_t { input, optional_input, output, inout, workspace };

std::string_view name_of(TensorRole role);

/// The one extent of an operator's tensor, in a description that was given no shapes.
inline constexpr Index kAnyExtent = -1;

struct TensorDescription {
  std::string name;
  TensorRole role = TensorRole::input;
  DType dtype = DType::f16;
  Shape shape;
};

/// What a kernel declares, for given parameters and chip.
struct KernelDescription {
  std::string name;
  std::string summary;
  std::vector<Parameter> params;
  std::vector<TensorDescription> tensors;
  std::vector<std::string> host_steps;
};

/// An output against the host reference, or against a file.
struct Comparison {
  struct Difference {
    Shape index;
    double got = 0;
    double expected = 0;
  };

  std::string tensor;
  std::string against;  ///< "host reference", or the file.
  Index elements = 0;
  Index mismatches = 0;
  double max_error = 0;           ///< The largest finite difference.
  std::vector<Difference> first;  ///< The first few mismatches.
  Shape lowest;                   ///< The corners of the box that holds every mismatch.
  Shape highest;
  std::optional<Tolerance> tolerance = {};  ///< Empty in a report of tiksim 0.1.
  Index non_finite = 0;  ///< The mismatches in which either value is NaN or infinite.
};

/// One step on the way to an output element, for --explain.
struct ExplainStep {
  int depth = 0;            ///< 0 wrote the element; depth d + 1 wrote what depth d read.
  std::string element;      ///< "y[57, 3]"
  std::string description;  ///< "vcmax, repeat 1, read x_ub[64..127]"
  std::optional<Location> location = {};
};

struct PrintedTensor {
  Location location;
  std::string text;
};

struct BufferUse {
  Index peak_bytes = 0;  ///< The highest address in use on any core.
  Index capacity = 0;
};

struct LaunchTime {
  std::string name;
  Index blocks = 0;
  Index cycles = 0;  ///< From the end of the launch before it.
  double time_us = 0;
  std::string limited_by = {};  ///< Its busiest pipe, such as "cube MTE2".
};

/// A figure of the chip for which there is no measurement.
struct Assumption {
  std::string figure;
  double share = 0;  ///< The most of the run's time that it can account for.
};

/// What a host step, which is not timed, would at least cost on the device.
struct HostStepCost {
  std::string name;
  Index read_bytes = 0;
  Index written_bytes = 0;
  double pass_us = 0;  ///< To move those bytes once at the rates of HBM.
};

struct Report {
  KernelDescription kernel;
  std::string chip;
  bool calibrated = false;
  Index cores_available = 0;  ///< Of the kinds that the kernel launched on.
  bool timing_only = false;
  L2Start l2 = L2Start::cold;
  std::uint64_t seed = 0;

  std::optional<bool> verified;  ///< Empty where nothing was compared.
  std::vector<Comparison> comparisons;
  /// Of the outputs that nothing was compared with. Only runs of scenarios that verify have them.
  std::map<std::string, std::string> checksums;
  std::vector<Finding> findings;
  std::map<Kind, Index> suppressed;  ///< Every suppressed kind, with how often it occurred.

  std::optional<TimingReport> timing;  ///< Empty where a finding stopped the run.
  std::vector<Advice> advice;          ///< Largest saving first.
  Index launches = 0;
  Index macs = 0;
  std::map<Path, Index> bytes;  ///< As they land in the destination; every path of the chip.
  std::map<Op, Index> instructions;
  PerBuffer<BufferUse> buffers;

  std::vector<std::pair<std::string, ParamValue>> figures;  ///< The kernel's own.
  std::vector<std::string> notes;
  std::vector<PrintedTensor> printed;
  std::vector<ExplainStep> explanation;

  std::vector<LaunchTime> launch_list;  ///< Empty where a finding stopped the run.
  std::optional<int> program_status;    ///< What the `main` of an Ascend C program returned.

  /// The part of the pipes' busy time in Ascend C's high-level calls, whose schedule is tiksim's.
  double library_share = 0;
  std::vector<Assumption> assumptions = {};
  /// What an operator's tiling function chose: the key, the blocks, the workspace, and each field.
  std::vector<std::pair<std::string, ParamValue>> tiling;
  std::vector<HostStepCost> host_step_costs = {};

  /// No error finding, no mismatch, and no program that failed.
  bool passed() const;
};

}  // namespace tiksim
