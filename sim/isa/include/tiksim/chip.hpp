#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/isa/op.hpp"
#include "tiksim/isa/units.hpp"
#include "tiksim/isa/vector_args.hpp"

namespace tiksim {

/// Rates and latencies, and the file's figures with their sources. Kernels cannot see them.
struct ChipFigures;

/// What a chip has. Code asks it, and never tests its name.
struct Chip {
  /// Operand types that one instruction accepts together. A missing source repeats the one before.
  struct Signature {
    DType dst;
    DType src0;
    DType src1;

    bool operator==(const Signature&) const = default;
  };

  /// Variants of instructions that only some chips have.
  struct Features {
    bool load2d_dst_gap = false;
    bool load2d_decrement = false;
    bool unit_flag = false;
    bool select_from_ub = false;      ///< vsel modes 1 and 2.
    bool reduce_stride_zero = false;  ///< dst_rep = 0 in a reduction.
    bool reduce_order = false;        ///< vcmax and vcmin can leave out the value or the index.
  };

  std::string name;
  std::string description;
  bool calibrated = false;  ///< Whether its timing was checked against silicon.
  double clock_mhz = 0;

  /// Cube and vector cores are separate, and meet only in GM. Otherwise both counts are the number
  /// of unified cores.
  bool split = false;
  Index cube_cores = 0;
  Index vector_cores = 0;

  PerBuffer<Index> capacity;  ///< Bytes in one core; 0 where the chip has no such buffer.
  PerBuffer<Index> reserved;  ///< Bytes at the top that kernels must leave alone.
  Index l2_bytes = 0;
  Index event_ids = 0;
  bool saturates = false;  ///< Overflow gives the largest finite value, and NaN becomes 0.
  Features features;

  PerBuffer<PerBuffer<std::optional<Pipe>>> pipes;  ///< [from][to]; empty where there is no path.
  std::vector<DType> dtypes;                        ///< What a tensor may hold.
  std::vector<DType> atomic_dtypes;

  /// Empty where the chip lacks the instruction. For `vcmp`, `dst` repeats the sources' type, and
  /// so it does for `vcmpv`. `vconv` is in `roundings`. `data_move`, `mov_cmpmask` and the scalar
  /// and synchronising instructions take any type and are not listed.
  PerOp<std::vector<Signature>> signatures;
  PerDType<PerDType<std::vector<Round>>> roundings;  ///< [from][to]

  std::shared_ptr<const ChipFigures> figures;

  /// The reserved bytes are those that the vendor's library takes by default. A kernel that uses
  /// them may still be right on a board, so that is no error.
  PerBuffer<bool> reserved_by_default;

  Index cores(Unit unit) const { return unit == Unit::vector ? vector_cores : cube_cores; }
  Index usable(Buffer buffer) const { return capacity[buffer] - reserved[buffer]; }
  /// The bytes beyond which a kernel is surely wrong.
  Index limit(Buffer buffer) const {
    return reserved_by_default[buffer] ? capacity[buffer] : usable(buffer);
  }
  bool has_path(Buffer from, Buffer to) const { return pipes[from][to].has_value(); }
  bool has(DType type) const;
  bool has(Op op) const;
  bool has(Op op, DType type) const { return has(op, type, type, type); }
  bool has(Op op, DType dst, DType src) const { return has(op, dst, src, src); }
  bool has(Op op, DType dst, DType src0, DType src1) const;
  bool converts(DType from, DType to, Round mode = Round::none) const;
  bool adds_atomically(DType type) const;
};

}  // namespace tiksim
