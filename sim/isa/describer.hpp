// The vocabulary in which instructions describe themselves.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "isa/describe.hpp"

namespace tiksim::isa {

/// An operand under its argument's name, for messages.
struct Named {
  std::string_view role;
  const Operand& operand;
};

class Describer {
 public:
  Describer(const Chip& chip, const Vocabulary& words, Footprint& footprint, const FlowQuery* query)
      : chip_(chip), words_(words), footprint_(footprint), query_(query) {}

  const Chip& chip() const { return chip_; }
  const Vocabulary& words() const { return words_; }
  Footprint& footprint() { return footprint_; }

  void begin(Op op, Pipe pipe = Pipe::S);
  /// The next `begin` adds to the footprint, and does not start a new one.
  void begin_tail() { in_tail_ = true; }
  /// Throws `Illegal`.
  [[noreturn]] void reject(Kind kind, const std::string& message) const;

  // Legality

  void field(std::string_view name, Index value, Index min, Index max) const {
    if (value < min || value > max) reject_field(name, value, min, max);
  }
  /// A length or a count. On split chips 0 is legal, and the instruction then does nothing.
  void length(std::string_view name, Index value, Index max) const {
    field(name, value, chip_.split ? 0 : 1, max);
  }
  void multiple(std::string_view name, Index value, Index unit, std::string_view why) const;
  void needs(bool chip_has_it, std::string_view what) const;
  /// The operand exists, its index lies in its tensor, and it is aligned; by default as its buffer
  /// asks.
  void operand(Named named, Index alignment = 0) const;
  void types(DType dst, DType src0, DType src1) const;
  /// Takes the pipe from the chip's path between the operands, which must be one of `allowed`.
  void route(const Operand& dst, const Operand& src, std::initializer_list<Path> allowed);
  /// How to write `dst` under the core's atomic mode.
  Use store_use(const Operand& dst, Atomic atomic);
  /// Said after an access that leaves its tensor.
  void bounds_hint(std::string_view hint) { hint_ = hint; }

  // Footprint

  void access(Named named, Use use, Span span);
  void reads(Named named, const Span& span) { access(named, Use::read, span); }
  void writes(Named named, const Span& span) { access(named, Use::write, span); }
  /// Reads, writes and flows element for element, and counts the bytes that land.
  void copies(const Operand& dst, const Span& to, const Operand& src, const Span& from,
              Use use = Use::write);

  /// No byte is written twice.
  void require_distinct_writes() const;
  /// No byte is both read and written.
  void require_apart() const;

  // Flows

  bool traces() const { return query_ != nullptr; }
  void flow(const Flow& flow) const {
    if (traces() && !flow.to.empty()) query_->visit(flow);
  }
  /// `rows` x `cols` results, from the transposed source. Rows are one block apart on both sides.
  void flow_transposed(const Operand& dst, Index to, const Operand& src, Index from, Index rows,
                       Index cols) const;
  const std::byte* peek(const Operand& operand) const {
    return query_->peek ? query_->peek(operand) : nullptr;
  }

 private:
  [[noreturn]] void reject_field(std::string_view name, Index value, Index min, Index max) const;
  [[noreturn]] void reject_bounds(Named named, Use use, const Span& span) const;

  const Chip& chip_;
  const Vocabulary& words_;
  Footprint& footprint_;
  const FlowQuery* query_;
  std::string_view hint_;
  bool in_tail_ = false;
};

inline constexpr Index kMax8 = 255;
inline constexpr Index kMax12 = 4095;
inline constexpr Index kMax16 = 65535;

void define(const DataMove& move, Describer& d);
void define(const TensorMov& move, Describer& d);
void define(const DataMovePad& move, Describer& d);
void define(const Nd2Nz& move, Describer& d);
void define(const Fill& fill, Describer& d);
void define(const Load2d& load, Describer& d);
void define(const Load2dTranspose& load, Describer& d);
void define(const Load3d& load, Describer& d);
void define(const Load3dv2& load, Describer& d);
void define(const Mmad& mmad, Describer& d);
void define(const Fixpipe& fix, Describer& d);
void define(const Elementwise& vector, Describer& d);
void define(const Convert& convert, Describer& d);
void define(const Reduce& reduce, Describer& d);
void define(const Comparison& compare, Describer& d);
void define(const Select& select, Describer& d);
void define(const MoveCmpMask& move, Describer& d);
void define(const Transpose& transpose, Describer& d);
void define(const Scatter& scatter, Describer& d);
void define(const Broadcast& broadcast, Describer& d);
void define(const Gather& gather, Describer& d);
void define(const Compress& compress, Describer& d);
void define(const Sort& sort, Describer& d);
void define(const Merge& merge, Describer& d);
void define(const ScalarRead& read, Describer& d);
void define(const ScalarWrite& write, Describer& d);
void define(const ScalarWork& work, Describer& d);
void define(const CacheClean& clean, Describer& d);
void define(const DataBarrier& barrier, Describer& d);
void define(const SetFlag& set, Describer& d);
void define(const WaitFlag& wait, Describer& d);
void define(const PipeBarrier& barrier, Describer& d);
void define(const BlockBarrier& barrier, Describer& d);
void define(const CrossCoreSet& set, Describer& d);
void define(const CrossCoreWait& wait, Describer& d);

}  // namespace tiksim::isa
