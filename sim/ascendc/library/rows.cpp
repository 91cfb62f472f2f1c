// The functions that work along rows: softmax, the norms, and reductions.
#include <numbers>

#include "ascendc/library/functions.hpp"

namespace tiksim::ascendc::library {
namespace {

using Args = const LibraryArgs&;

/// The source, where the first step is its last use. That step may then write into the result.
Array consumed(Workbench& bench, Args args) {
  bench.work_in(args.dst, args.dst_pitch);
  return bench.load(args.src, args.pitch);
}

void softmax(Workbench& bench, Args args) {
  Array x = consumed(bench, args);
  const Array largest = row_max(x);
  x = exp(std::move(x) - largest);
  const Array sum = row_sum(x);
  bench.store(args.dst, args.dst_pitch, std::move(x) / sum);
  bench.store_column(args.max, args.packed, largest);
  bench.store_column(args.sum, args.packed, sum);
}

/// The manual defines it with the logarithm to base 10.
void log_softmax(Workbench& bench, Args args) {
  Array x = consumed(bench, args);
  const Array largest = row_max(x);
  x = std::move(x) - largest;
  const Array sum = row_sum(exp(x));
  bench.store(args.dst, args.dst_pitch, (std::move(x) - log(sum)) * std::numbers::log10e);
  bench.store_column(args.max, args.packed, largest);
  bench.store_column(args.sum, args.packed, sum);
}

void softmax_from_known_sums(Workbench& bench, Args args) {
  Array x = consumed(bench, args);
  x = exp(std::move(x) - bench.load_column(args.old_max, args.packed));
  bench.store(args.dst, args.dst_pitch,
              std::move(x) / bench.load_column(args.old_sum, args.packed));
}

/// One step of an online softmax. The new sums may lie where the old ones do.
void flash_softmax(Workbench& bench, Args args) {
  Array x = consumed(bench, args);
  Array largest = row_max(x);
  if (args.old_max) largest = max(std::move(largest), bench.load_column(args.old_max, args.packed));
  x = exp(std::move(x) - largest);
  Array sum = row_sum(x);
  bench.store(args.dst, args.dst_pitch, x);
  if (args.old_max) {
    const Array correction = exp(bench.load_column(args.old_max, args.packed) - largest);
    sum = std::move(sum) + correction * bench.load_column(args.old_sum, args.packed);
    bench.store_column(args.correction, args.packed, correction);
  }
  bench.store_column(args.max, args.packed, largest);
  bench.store_column(args.sum, args.packed, sum);
}

/// With `sum` in place of a result, it stops at the sums.
void softmax_gradient(Workbench& bench, Args args) {
  const Array y = bench.load(args.src, args.pitch);
  Array gradient = bench.load(args.other, args.pitch);
  const Array sum = row_sum(gradient * y);
  bench.store_column(args.sum, args.packed, sum);
  if (args.dst) bench.store(args.dst, args.dst_pitch, (std::move(gradient) - sum) * y);
}

Array row_mean(const Array& x, Args args) {
  return row_sum(x) * (1.0 / static_cast<double>(args.cols));
}

void scale_and_store(Array x, const Array& variance, Args args) {
  Workbench& bench = x.bench();
  const Array reciprocal = 1 / sqrt(variance + args.epsilon);
  bench.store_column(args.reciprocal_deviation, true, reciprocal);
  x = std::move(x) * reciprocal;
  if (args.scale) x = std::move(x) * bench.load_row(args.scale);
  if (args.shift) x = std::move(x) + bench.load_row(args.shift);
  bench.store(args.dst, args.dst_pitch, x);
}

void rms_norm(Workbench& bench, Args args) {
  Array x = bench.load(args.src, args.pitch);
  const Array mean_square = row_mean(x * x, args);
  scale_and_store(std::move(x), mean_square, args);
}

/// With a second source it is DeepNorm.
void layer_norm(Workbench& bench, Args args) {
  Array x = bench.load(args.src, args.pitch);
  if (args.other) x = std::move(x) * args.alpha;
  if (args.other) x = std::move(x) + bench.load(args.other, args.pitch);
  const Array mean = row_mean(x, args);
  bench.work_in(args.dst, args.dst_pitch);
  x = std::move(x) - mean;
  const Array variance = row_mean(x * x, args);
  bench.store_column(args.mean, true, mean);
  bench.store_column(args.variance, true, variance);
  scale_and_store(std::move(x), variance, args);
}

void normalize(Workbench& bench, Args args) {
  Array x = consumed(bench, args);
  x = std::move(x) - bench.load_column(args.mean, true);
  scale_and_store(std::move(x), bench.load_column(args.variance, true), args);
}

Function each_row(Op op) {
  return {Function::Pieces::rows, [op](Workbench& bench, Args args) {
            Array result = bench.reduce_each_row(op, bench.load(args.src, args.pitch));
            bench.store_column(args.dst, true, args.alpha == 1 ? result : result * args.alpha);
          }};
}

Function each_column(Op op) {
  return {Function::Pieces::columns, [op](Workbench& bench, Args args) {
            Array result = bench.reduce_each_column(op, bench.load(args.src, args.pitch));
            bench.store(args.dst, 0, args.alpha == 1 ? result : result * args.alpha);
          }};
}

/// Each step adds what lies twice as far to the left.
void running_sum(Workbench& bench, Args args) {
  const Array place = bench.indices();
  Array sum = bench.load(args.src, args.pitch);
  for (Index distance = 1; distance < args.cols; distance *= 2) {
    const Array from = place - static_cast<double>(distance);
    const Array earlier = bench.gathered(sum, max(from, 0));
    sum = std::move(sum) + bench.where(from, Compare::ge, 0, earlier, bench.number(0));
  }
  bench.store(args.dst, args.dst_pitch, sum);
}

}  // namespace

Functions row_functions() {
  using enum Function::Pieces;
  return {{"SoftMax", {rows, softmax}},
          {"LogSoftMax", {rows, log_softmax}},
          {"SimpleSoftMax", {rows, softmax_from_known_sums}},
          {"SoftmaxFlashV2", {rows, flash_softmax}},
          {"packed SoftmaxFlashV2", {aligned_rows, flash_softmax}},
          {"SoftmaxGrad", {rows, softmax_gradient}},
          {"RmsNorm", {rows, rms_norm}},
          {"LayerNorm", {rows, layer_norm}},
          {"Normalize", {aligned_rows, normalize}},
          {"CumSum", {single_rows, running_sum}},
          {"Sum of rows", each_row(Op::vadd)},
          {"Max of rows", each_row(Op::vmax)},
          {"Min of rows", each_row(Op::vmin)},
          {"Sum of columns", each_column(Op::vadd)},
          {"Max of columns", each_column(Op::vmax)},
          {"Min of columns", each_column(Op::vmin)}};
}

}  // namespace tiksim::ascendc::library
