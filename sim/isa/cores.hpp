// What each kind of core holds.
#pragma once

#include "tiksim/isa/units.hpp"

namespace tiksim::isa {

constexpr bool core_has(CoreKind kind, Pipe pipe) {
  if (pipe == Pipe::FIX) return kind == CoreKind::cube;
  if (pipe == Pipe::M || pipe == Pipe::MTE1) return kind != CoreKind::vector;
  return pipe != Pipe::V || kind != CoreKind::cube;
}

constexpr bool core_has(CoreKind kind, Buffer buffer) {
  const bool on_vector = buffer == Buffer::UB || buffer == Buffer::CMP;
  return buffer != Buffer::GM &&
         (kind == CoreKind::unified || on_vector == (kind == CoreKind::vector));
}

}  // namespace tiksim::isa
