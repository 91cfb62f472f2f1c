// Lets a library function be written as a formula. Each operator issues vector instructions on
// arrays, which live in the caller's temporary space for as long as a value names them.
//
// C++ leaves open which operand of an operator is worked out first. So that cycles do not depend on
// the compiler, a formula lets only one operand of each operator issue anything.
#pragma once

#include <map>
#include <memory>

#include "ascendc/library/sweep.hpp"
#include "tiksim/ascendc/library.hpp"

namespace tiksim::ascendc::library {

class Workbench;

/// A matrix; or a row, a column or a number, which stands for the matrix that repeats it.
class Array {
 public:
  Array(Workbench& bench, const View& view, std::shared_ptr<void> lease = {})
      : bench_(&bench), view_(view), lease_(std::move(lease)) {}

  Workbench& bench() const { return *bench_; }
  const View& view() const { return view_; }
  /// Then nothing can see it being overwritten.
  bool is_last_name() const { return lease_.use_count() == 1; }

 private:
  Workbench* bench_;
  View view_;
  std::shared_ptr<void> lease_;  // Empty for the caller's tensors.
};

/// The rows and columns that are being worked on.
struct Piece {
  Index row = 0;
  Index col = 0;
  Index rows = 1;
  Index cols = 1;
};

class Workbench {
 public:
  /// Arrays hold `type`. Without `at` it issues nothing, and only counts the bytes.
  Workbench(const Operand& space, DType type, const Piece& piece, const Call* at)
      : space_(space), type_(type), piece_(piece), at_(at) {}

  const Piece& piece() const { return piece_; }
  Index most_bytes() const { return most_bytes_; }

  // The piece's part of the caller's tensors, converted from or to their types.
  Array load(const Input& from, Index pitch);
  Array load_row(const Input& from) { return load(from, 0); }
  Array load_column(const Operand& from, bool packed);
  void store(const Operand& to, Index pitch, const Array& from);
  void store_column(const Operand& to, bool packed, const Array& from);
  /// The next matrix is made in the result's own place, if that has the type of the arrays.
  void work_in(const Operand& result, Index pitch);

  Array number(double value);
  /// A row that counts from 0.
  Array indices();
  Array apply(Op op, const Array& a, Immediate scalar = {});
  Array apply(Op op, const Array& a, const Array& b);
  Array rounded(const Array& a, Round mode);
  /// A column, by `vadd`, `vmax` or `vmin`.
  Array reduce_each_row(Op op, const Array& a);
  /// A row.
  Array reduce_each_column(Op op, const Array& a);

  // These need a piece of one row.
  Array where(const Array& test, Compare how, double value, const Array& yes, const Array& no);
  Array where_bit(const Operand& bits, const Array& yes, const Array& no);
  Array gathered(const Array& a, const Array& indices);

 private:
  Array scratch(Index bytes, DType type, Index pitch = 0, bool spreads = false);
  /// Room for what the sources give together. It takes over one that is no longer needed.
  Array result_for(std::initializer_list<const Array*> sources);
  Array converted(const Array& a, DType type);
  /// A block for each of the piece's rows, from values that lie side by side.
  Array spread(const Operand& values);
  void move(const View& to, const View& from, Index rows, Index cols);
  /// Over the rows and columns that the first view has of its own.
  void issue(std::initializer_list<View> views, const Emit& emit);
  void issue(Index rows, Index cols, std::initializer_list<View> views, const Emit& emit);
  void issue(const std::function<void(const Call&)>& instructions);
  View part_of(const Operand& tensor, Index pitch) const;

  Operand space_;
  DType type_;
  Piece piece_;
  const Call* at_;
  std::optional<View> offered_;
  std::map<Index, Index> taken_;  // The bytes from each offset.
  Index most_bytes_ = 0;
};

// These take their operands by value, so that a temporary's place can be used again.
// NOLINTBEGIN(performance-unnecessary-value-param)
inline Array operator+(Array a, Array b) { return a.bench().apply(Op::vadd, a, b); }
inline Array operator-(Array a, Array b) { return a.bench().apply(Op::vsub, a, b); }
inline Array operator*(Array a, Array b) { return a.bench().apply(Op::vmul, a, b); }
inline Array operator/(Array a, Array b) { return a.bench().apply(Op::vdiv, a, b); }
inline Array max(Array a, Array b) { return a.bench().apply(Op::vmax, a, b); }
inline Array operator+(Array a, double b) { return a.bench().apply(Op::vadds, a, b); }
inline Array operator-(Array a, double b) { return std::move(a) + -b; }
inline Array operator*(Array a, double b) { return a.bench().apply(Op::vmuls, a, b); }
inline Array max(Array a, double b) { return a.bench().apply(Op::vmaxs, a, b); }
inline Array min(Array a, double b) { return a.bench().apply(Op::vmins, a, b); }
inline Array operator-(Array a) { return std::move(a) * -1; }
inline Array operator-(double a, Array b) { return -std::move(b) + a; }
inline Array operator/(double a, Array b) {
  return b.bench().apply(Op::vdiv, b.bench().number(a), b);
}
inline Array abs(Array a) { return a.bench().apply(Op::vabs, a); }
inline Array exp(Array a) { return a.bench().apply(Op::vexp, a); }
inline Array log(Array a) { return a.bench().apply(Op::vln, a); }
inline Array sqrt(Array a) { return a.bench().apply(Op::vsqrt, a); }
inline Array rounded(Array a, Round mode) { return a.bench().rounded(a, mode); }
inline Array clamp(Array a, double limit) { return max(min(std::move(a), limit), -limit); }
// NOLINTEND(performance-unnecessary-value-param)
inline Array row_sum(const Array& a) { return a.bench().reduce_each_row(Op::vadd, a); }
inline Array row_max(const Array& a) { return a.bench().reduce_each_row(Op::vmax, a); }

}  // namespace tiksim::ascendc::library
