#pragma once

#include <cstdint>
#include <source_location>
#include <string>
#include <type_traits>

#include "tiksim/memory/buffer.hpp"

namespace tiksim {

using Source = std::source_location;

/// An interned call path: the line of a DSL call, and the lines of the helper frames around it.
using SiteId = std::uint32_t;

/// A tensor as it was declared. One lives for the whole run, shared by every execution of the
/// declaring line that gives the same name, type and shape.
struct TensorInfo {
  std::string name;
  Buffer buffer = Buffer::GM;
  DType dtype = DType::f16;
  Shape shape;
  Index bytes = 0;  ///< With the padding up to the buffer's alignment.
  SiteId site = 0;
  int gm_index = -1;  ///< The order of declaration among GM tensors.
  bool read_only = false;
  bool l2_bypass = false;
  /// Only a name for a range of an on-chip buffer, which the kernel manages itself. Raw tensors may
  /// share bytes, and an access may run on to the end of the buffer, as on the chip.
  bool raw = false;
  bool queued = false;  ///< A buffer of an Ascend C queue.
};

/// Where an instruction starts to read or write.
struct Operand {
  const TensorInfo* tensor = nullptr;  ///< Null for an operand that was left out.
  Index base = 0;                      ///< The tensor's address in its buffer.
  Index offset = 0;                    ///< Bytes from the tensor's start.
  std::uint64_t allocation = 0;        ///< Tells an on-chip tensor from later ones in its place.
  DType dtype = DType::f16;
  bool bad_index = false;  ///< Made by an index outside the tensor's shape.
  bool l2_bypass = false;  ///< For this access, whatever the tensor says.

  explicit operator bool() const { return tensor != nullptr; }
  Buffer buffer() const { return tensor->buffer; }
  Index address() const { return base + offset; }
  Index element_bytes() const { return size_of(dtype); }
};

/// The scalar operand of an instruction, which converts it to its own element type.
struct Immediate {
  double real = 0;
  std::int64_t integer = 0;  ///< The exact value, where `is_integer`.
  bool is_integer = true;
  bool known = true;  ///< False for a value that --timing-only did not compute.

  Immediate() = default;

  template <class T>
    requires std::is_integral_v<T>
  Immediate(T value) : real(static_cast<double>(value)), integer(static_cast<Index>(value)) {}

  template <class T>
    requires std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16>
  Immediate(T value) : real(static_cast<double>(value)), is_integer(false) {}
};

}  // namespace tiksim
