#include "ascendc/library/workbench.hpp"

#include "ascendc/core.hpp"

namespace tiksim::ascendc::library {
namespace {

constexpr Index kRowsOfABroadcast = 8;

Operand as(DType type, Operand operand) {
  operand.dtype = type;
  return operand;
}

/// The chip converts 8-bit integers only to f16 and from it.
DType step_towards(DType to, DType from) {
  return from != DType::f16 && (size_of(from) == 1 || size_of(to) == 1) ? DType::f16 : to;
}

}  // namespace

Array Workbench::scratch(Index bytes, DType type, Index pitch, bool spreads) {
  bytes = round_up(bytes, kBlockBytes);
  Index offset = 0;
  for (const auto& [start, length] : taken_) {
    if (offset + bytes <= start) break;
    offset = start + length;
  }
  taken_[offset] = bytes;
  most_bytes_ = std::max(most_bytes_, offset + bytes);
  return {*this,
          {as(type, advanced(space_, offset)), pitch, spreads},
          {this, [this, offset](void* /*bench*/) { taken_.erase(offset); }}};
}

Array Workbench::result_for(std::initializer_list<const Array*> sources) {
  const auto has_rows = [](const Array* each) { return each->view().pitch != 0; };
  const auto spreads = [](const Array* each) { return each->view().spreads; };
  const bool rows = std::ranges::any_of(sources, has_rows);
  const bool cols = !std::ranges::all_of(sources, spreads);
  for (const Array* source : sources) {
    if (source->is_last_name() && has_rows(source) == rows && spreads(source) != cols)
      return *source;
  }
  if (offered_ && rows && cols)
    return {*this, *std::exchange(offered_, {}), {this, [](void* /*bench*/) {}}};
  const Index pitch = round_up(cols ? piece_.cols : 1, per_block(type_));
  return scratch((rows ? piece_.rows : 1) * pitch * size_of(type_), type_, rows ? pitch : 0, !cols);
}

void Workbench::issue(const std::function<void(const Call&)>& instructions) {
  if (at_ == nullptr) return;
  instructions(*at_);
  pipe_barrier(Pipe::V, *at_);
}

void Workbench::issue(Index rows, Index cols, std::initializer_list<View> views, const Emit& emit) {
  issue([&](const Call& at) { sweep(rows, cols, views, emit, at); });
}

void Workbench::issue(std::initializer_list<View> views, const Emit& emit) {
  const View& result = *views.begin();
  const Index rows = result.pitch == 0 ? 1 : piece_.rows;
  if (!result.spreads) return issue(rows, piece_.cols, views, emit);
  // Among themselves, columns are matrices that are one block wide.
  std::vector<View> blocks = views;
  for (View& view : blocks) view.spreads = view.pitch == 0 && rows > 1;
  issue([&](const Call& at) { sweep(rows, per_block(result.start.dtype), blocks, emit, at); });
}

void Workbench::move(const View& to, const View& from, Index rows, Index cols) {
  const DType type = to.start.dtype;
  const bool narrows = size_of(type) < from.start.element_bytes() || !is_float(type);
  issue(rows, cols, {to, from}, [&](const Strip& strip, const Call& at) {
    if (type == from.start.dtype)
      return unary(Op::vcopy, strip.of[0].start, strip.of[1].start, {}, strip.unary(), at);
    cast(strip.of[0].start, strip.of[1].start,
         strip.conversion(narrows ? Round::round : Round::none), at);
  });
}

Array Workbench::converted(const Array& a, DType type) {
  const View& from = a.view();
  if (from.start.dtype == type) return a;
  const DType step = step_towards(type, from.start.dtype);
  const Index rows = from.pitch == 0 ? 1 : piece_.rows;
  const Index pitch = round_up(from.spreads ? 1 : piece_.cols, per_block(step));
  const Array result =
      scratch(rows * pitch * size_of(step), step, from.pitch == 0 ? 0 : pitch, from.spreads);
  move({result.view().start, pitch}, from, rows, from.spreads ? pitch : piece_.cols);
  return converted(result, type);
}

View Workbench::part_of(const Operand& tensor, Index pitch) const {
  return {advanced(tensor, (piece_.row * pitch + piece_.col) * tensor.element_bytes()), pitch};
}

Array Workbench::load(const Input& from, Index pitch) {
  if (from.number) return number(*from.number);
  const View part = part_of(from.tensor, pitch);
  if (from.tensor.dtype != DType::u64) return converted({*this, part}, type_);
  // A row of quantisation words, whose low halves are the scales.
  Array scales = scratch(4 * piece_.cols, DType::f32);
  issue([&](const Call& at) {
    compress(scales.view().start, as(DType::f32, part.start), {}, Keep::even,
             {.count = 2 * piece_.cols}, at);
  });
  return scales;
}

Array Workbench::spread(const Operand& values) {
  const Index rows = round_up(piece_.rows, kRowsOfABroadcast);
  Array column = scratch(rows * kBlockBytes, values.dtype, per_block(values.dtype), true);
  constexpr Index kRowsAtOnce = 240 * kRowsOfABroadcast;
  issue([&](const Call& at) {
    for (Index row = 0; row < rows; row += kRowsAtOnce) {
      broadcast(advanced(column.view().start, row * kBlockBytes),
                advanced(values, row * values.element_bytes()),
                {.repeat = std::min(kRowsAtOnce, rows - row) / kRowsOfABroadcast}, at);
    }
  });
  return column;
}

Array Workbench::load_column(const Operand& from, bool packed) {
  const Operand first = advanced(from, piece_.row * (packed ? from.element_bytes() : kBlockBytes));
  if (!packed) return converted({*this, {first, per_block(from.dtype), true}}, type_);
  if (from.element_bytes() > 1) return converted(spread(first), type_);
  const Array wide = scratch(2 * piece_.rows, DType::f16);
  move(wide.view(), {first}, 1, piece_.rows);
  return converted(spread(wide.view().start), type_);
}

void Workbench::store(const Operand& to, Index pitch, const Array& from) {
  const View part = part_of(to, pitch);
  const Operand& place = from.view().start;
  if (at_ != nullptr && place.address() == part.start.address() && place.dtype == to.dtype &&
      from.view().pitch == pitch)
    return;
  const Index rows = pitch == 0 ? 1 : piece_.rows;
  const bool in_two_steps = step_towards(to.dtype, place.dtype) != to.dtype;
  if (rows == 1 || pitch % per_block(to.dtype) == 0)
    return move(part, (in_two_steps ? converted(from, DType::f16) : from).view(), rows,
                piece_.cols);

  // Rows that start inside a block are laid out in whole blocks first, and then pushed together.
  const DType type = to.element_bytes() == 1 ? DType::f16 : to.dtype;
  const Index blocks = ceil_div(piece_.cols, per_block(type));
  const Array padded = scratch(rows * blocks * kBlockBytes, type, blocks * per_block(type));
  move(padded.view(), from.view(), rows, piece_.cols);
  const Operand& dense = type == to.dtype ? part.start : padded.view().start;
  issue([&](const Call& at) {
    compress(dense, padded.view().start, {}, Keep::all,
             {.repeat = rows, .src_rep = blocks, .count = piece_.cols}, at);
  });
  if (type != to.dtype) move({part.start}, {dense}, 1, rows * piece_.cols);
}

void Workbench::store_column(const Operand& to, bool packed, const Array& from) {
  if (!to && at_ != nullptr) return;
  const Index block = per_block(to.dtype);
  const Operand first = advanced(to, piece_.row * (packed ? to.element_bytes() : kBlockBytes));
  if (!packed) return move({first, block}, from.view(), piece_.rows, block);
  // Only a reduction can write single elements. This one takes the first lane of each block.
  const Array column = converted(from, to.dtype);
  issue([&](const Call& at) {
    for (Index row = 0; row < piece_.rows; row += kMaxRepeat) {
      reduce(Op::vcmax, advanced(first, row * to.element_bytes()),
             advanced(column.view().start, row * kBlockBytes),
             {1, std::min(kMaxRepeat, piece_.rows - row), 1, 1, 1, ReduceOrder::only_value}, at);
    }
  });
}

void Workbench::work_in(const Operand& result, Index pitch) {
  if (result.dtype == type_) offered_ = part_of(result, pitch);
}

Array Workbench::number(double value) {
  Array block = scratch(kBlockBytes, type_, 0, true);
  issue([&](const Call& at) { duplicate(block.view().start, value, {per_block(type_)}, at); });
  return block;
}

Array Workbench::indices() {
  Array row = scratch(piece_.cols * size_of(type_), type_);
  issue([&](const Call& at) {
    Core::current().order(Pipe::V, Pipe::S, at);
    create_index(row.view().start, piece_.col, piece_.cols, at);
  });
  return row;
}

Array Workbench::apply(Op op, const Array& a, Immediate scalar) {
  Array result = result_for({&a});
  issue({result.view(), a.view()}, [&](const Strip& strip, const Call& at) {
    unary(op, strip.of[0].start, strip.of[1].start, scalar, strip.unary(), at);
  });
  return result;
}

Array Workbench::apply(Op op, const Array& a, const Array& b) {
  Array result = result_for({&a, &b});
  issue({result.view(), a.view(), b.view()}, [&](const Strip& strip, const Call& at) {
    binary(op, strip.of[0].start, strip.of[1].start, strip.of[2].start, strip.binary(), at);
  });
  return result;
}

Array Workbench::rounded(const Array& a, Round mode) {
  Array result = result_for({&a});
  issue({result.view(), a.view()}, [&](const Strip& strip, const Call& at) {
    cast(strip.of[0].start, strip.of[1].start, strip.conversion(mode), at);
  });
  return result;
}

Array Workbench::reduce_each_row(Op op, const Array& a) {
  const Array values = scratch(round_up(piece_.rows, kRowsOfABroadcast) * size_of(type_), type_);
  {
    // A reduction takes one repeat, so longer rows are folded down to that length first.
    const Index lanes = lanes_of(type_);
    const bool folds = piece_.cols > lanes;
    const Array folded = folds ? scratch(piece_.rows * kRepeatBytes, type_, lanes) : a;
    for (Index col = lanes; col < piece_.cols; col += lanes) {
      const Index cols = std::min(lanes, piece_.cols - col);
      if (col == lanes && cols < lanes) move(folded.view(), a.view(), piece_.rows, lanes);
      const View next{advanced(a.view().start, col * size_of(type_)), a.view().pitch};
      issue(piece_.rows, cols, {folded.view(), next, col == lanes ? a.view() : folded.view()},
            [&](const Strip& strip, const Call& at) {
              binary(op, strip.of[0].start, strip.of[1].start, strip.of[2].start, strip.binary(),
                     at);
            });
    }
    const Op across = op == Op::vadd ? Op::vcadd : op == Op::vmax ? Op::vcmax : Op::vcmin;
    const Index blocks = folded.view().pitch / per_block(type_);
    issue([&](const Call& at) {
      for (Index row = 0; row < piece_.rows; row += kMaxRepeat) {
        reduce(across, advanced(values.view().start, row * size_of(type_)),
               advanced(folded.view().start, row * blocks * kBlockBytes),
               {std::min(lanes, piece_.cols), std::min(kMaxRepeat, piece_.rows - row), 1, 1, blocks,
                ReduceOrder::only_value},
               at);
      }
    });
  }
  return spread(values.view().start);
}

Array Workbench::reduce_each_column(Op op, const Array& a) {
  const auto row = [&](Index i) -> Array {
    return {*this, {advanced(a.view().start, i * a.view().pitch * size_of(type_))}};
  };
  Array result = apply(Op::vcopy, row(0));
  for (Index i = 1; i < piece_.rows; ++i) result = apply(op, result, row(i));
  return result;
}

Array Workbench::where(const Array& test, Compare how, double value, const Array& yes,
                       const Array& no) {
  // A comparison reads whole repeats, which only a copy is sure to have.
  const Index count = round_up(piece_.cols, lanes_of(type_));
  const Array bits = scratch(count / 8, DType::u8);
  {
    const Array copy = scratch(count * size_of(type_), type_);
    move(copy.view(), test.view(), 1, piece_.cols);
    issue([&](const Call& at) {
      compare(how, bits.view().start, copy.view().start, value, {Mask::total(count)}, at);
    });
  }
  return where_bit(bits.view().start, yes, no);
}

Array Workbench::where_bit(const Operand& bits, const Array& yes, const Array& no) {
  Array result = scratch(piece_.cols * size_of(type_), type_);
  issue({result.view(), yes.view(), no.view()}, [&](const Strip& strip, const Call& at) {
    select(2, strip.of[0].start, bits, strip.of[1].start, strip.of[2].start, {}, strip.binary(),
           at);
  });
  return result;
}

Array Workbench::gathered(const Array& a, const Array& indices) {
  const Array offsets = converted(indices * static_cast<double>(size_of(type_)), DType::i32);
  Array result = scratch(piece_.cols * size_of(type_), type_);
  issue([&](const Call& at) {
    gather(result.view().start, a.view().start, offsets.view().start, {Mask::total(piece_.cols)},
           at);
  });
  return result;
}

}  // namespace tiksim::ascendc::library
