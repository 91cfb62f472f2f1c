// One product on the cube, step by step: into L1, into L0A and L0B, multiply.
#pragma once

#include "tiksim/tiles/matrix.hpp"

namespace tiksim::tiles {

/// Which operand of a x b a matrix is.
enum class Side : std::uint8_t { a, b };

/// i32 for integers, otherwise f32.
DType accumulator_of(DType operand);

/// Whether the load into L0 has to transpose each fractal.
inline bool load_transposes(const Matrix& matrix, Side side) {
  return matrix.transposed == (side == Side::a);
}

/// The elements of L1, L0A or L0B that hold a rows x cols operand in either transposition.
Index operand_space(DType type, Index rows, Index cols);

/// Copies `src` into `space`, in a layout that `load` can read for that side.
Matrix stage(Core& core, L1<> space, const Matrix& src, Side side, Source at = Source::current());

/// Loads a matrix in L1, transposed or not, into `space` in L0A or L0B.
Matrix load(Core& core, const Operand& space, const Matrix& src, Source at = Source::current());

struct MultiplyOptions {
  bool accumulate = false;
  UnitFlag unit_flag = UnitFlag::off;
  Operand bias = {};
};

/// sum (+)= a x b, for operands from `load` and a `tiled` sum.
void multiply(Core& core, const Matrix& sum, const Matrix& a, const Matrix& b,
              const MultiplyOptions& options = {}, Source at = Source::current());

/// Keeps an operand in L1 for as long as the same one is asked for.
class Resident {
 public:
  /// Room for `copies` matrices of rows x cols. A second copy lets the next matrix arrive while the
  /// last is in use. With none, matrices stay in GM.
  Resident(Core& core, std::string_view name, DType type, Index rows, Index cols, Index copies,
           Source at = Source::current());

  /// The copies, up to two, that fit in `bytes`.
  static Index copies_within(Index bytes, DType type, Index rows, Index cols);

  Matrix hold(const Matrix& src, Side side, Source at = Source::current());

 private:
  Core& core_;
  Ring<Buffer::L1> spaces_;
  Matrix source_;
  Matrix held_;
};

}  // namespace tiksim::tiles
