// Cuts a call into the largest pieces that its temporary space holds.
#include "ascendc/library/functions.hpp"

#include <fmt/format.h>

#include "ascendc/core.hpp"
#include "tiksim/text.hpp"

namespace tiksim::ascendc::library {
namespace {

using Pieces = Function::Pieces;

const Function& function_named(std::string_view name) {
  static const Functions kAll = [] {
    Functions all = math_functions();
    all.merge(row_functions());
    all.merge(conversions());
    return all;
  }();
  return kAll.at(name);
}

/// One call, whose pieces are some number of units long.
class Cutter {
 public:
  Cutter(const Function& function, const LibraryArgs& args) : function_(function), args_(args) {
    const DType moved = args.dst.element_bytes() == 1 ? DType::f16 : args.dst.dtype;
    type_ = function.type.value_or(moved);
    // Every piece starts at a block of the narrowest tensor.
    Index block = std::max(per_block(args.dst.dtype), per_block(DType::f16));
    for (const Input& input : {args.src, args.other}) {
      if (input.tensor) block = std::max(block, per_block(input.tensor.dtype));
    }
    const bool rows_are_blocks = args.dst_pitch % per_block(args.dst.dtype) == 0;
    if (cuts_columns() || function.pieces == Pieces::aligned_rows || !rows_are_blocks)
      unit_ = std::max(block, function.least_columns);
  }

  Index most_units() const {
    return function_.pieces == Pieces::single_rows
               ? 1
               : ceil_div(cuts_columns() ? args_.cols : args_.rows, unit_);
  }

  Index bytes_for(Index units) const {
    Workbench bench({}, type_, piece_at(0, 0, units), nullptr);
    function_.formula(bench, args_);
    return bench.most_bytes();
  }

  Index units_within(Index bytes) const {
    Index fits = 1;
    for (Index too_many = most_units() + 1, tried = too_many - 1; fits + 1 < too_many;
         tried = (fits + too_many) / 2)
      (bytes_for(tried) <= bytes ? fits : too_many) = tried;
    return fits;
  }

  void run(const Operand& space, Index units, const Call& at) const {
    const Piece step = piece_at(0, 0, units);
    for (Index row = 0; row < args_.rows; row += step.rows) {
      for (Index col = 0; col < args_.cols; col += step.cols) {
        Workbench bench(space, type_, piece_at(row, col, units), &at);
        function_.formula(bench, args_);
      }
    }
  }

 private:
  bool cuts_columns() const {
    return function_.pieces == Pieces::columns || function_.pieces == Pieces::parts_of_a_row;
  }

  Piece piece_at(Index row, Index col, Index units) const {
    Piece piece{row, col, args_.rows - row, args_.cols - col};
    Index& cut = cuts_columns() ? piece.cols : piece.rows;
    cut = std::min(cut, units * unit_);
    if (function_.pieces >= Pieces::parts_of_a_row) piece.rows = 1;
    return piece;
  }

  const Function& function_;
  const LibraryArgs& args_;
  DType type_;
  Index unit_ = 1;
};

}  // namespace

Work require_space(const Work& given, Index least, const Call& at) {
  Core& core = Core::current();
  core.count_as_library(at);
  set_counter_mode(false);
  Work work = given;
  if (!work.space) {
    work.space = spare_space(Buffer::UB, DType::u8, at);
    work.bytes = work.space.tensor->bytes;
  }
  if (work.bytes >= least) return work;
  core.stop(Kind::capacity,
            fmt::format("it needs at least {} B of temporary space, but {} has {} B. {}",
                        with_commas(least), work.space.tensor->name, with_commas(work.bytes),
                        given.space ? "Take the size from the call's Get...TmpSize function"
                                    : "Leave more of UB free, or pass a temporary tensor"),
            at);
}

}  // namespace tiksim::ascendc::library

namespace tiksim::ascendc {

void run_function(std::string_view name, const LibraryArgs& args, const Work& work,
                  const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr || args.rows <= 0 || args.cols <= 0) return;
  const library::Cutter cutter(library::function_named(name), args);
  const Work given = library::require_space(work, cutter.bytes_for(1), at);
  cutter.run(given.space, cutter.units_within(given.bytes), at);
  core->run().registers() = {};
}

WorkBytes work_bytes(std::string_view name, Index rows, Index cols) {
  // The size must do for any call, so this takes the most over the types and the optional results.
  static const TensorInfo kAny{};
  WorkBytes most{};
  const library::Function& function = library::function_named(name);
  for (const DType type : {DType::f16, DType::f32, function.takes_bytes ? DType::i8 : DType::f16}) {
    const Operand any{.tensor = &kAny, .dtype = type};
    const Operand real{.tensor = &kAny, .dtype = type == DType::f32 ? type : DType::f16};
    LibraryArgs args{any, any, any, real, real, real, real, real, real, real, real, real, real};
    args.rows = std::max<Index>(rows, 1);
    args.cols = args.pitch = args.other_pitch = std::max<Index>(cols, 1);
    args.dst_pitch = round_up(args.cols, function.type ? kBlockBytes : 1);
    const library::Cutter cutter(function, args);
    most.most = std::max<Index>(most.most, cutter.bytes_for(cutter.most_units()));
    most.least = std::max<Index>(most.least, cutter.bytes_for(1));
  }
  return most;
}

}  // namespace tiksim::ascendc
