// What each kind of core holds.
#pragma once

#include "tiksim/isa/units.hpp"

namespace tiksim::isa {

constexpr bool core_has(CoreKind kind, Pipe pipe) {
  if (pipe == Pipe::FIX) return kind == CoreKind::cube;
  if (pipe == Pipe::M || pipe == Pipe::MTE1) return kind != CoreKind::vector;
  return pipe != Pipe::V || kind != CoreKind::cube;
}

/// Whether a flag can go between two pipes that the core has.
constexpr bool has_flag(CoreKind kind, Pipe from, Pipe to) {
  using enum Pipe;
  if (kind != CoreKind::cube) return true;
  if (from == S) return to == MTE2 || to == MTE3;
  if (from == MTE1) return to != S;
  if (from == M) return to != MTE3;
  return from != MTE3 || to != M;
}

constexpr bool core_has(CoreKind kind, Buffer buffer) {
  const bool on_vector = buffer == Buffer::UB || buffer == Buffer::CMP;
  return buffer != Buffer::GM &&
         (kind == CoreKind::unified || on_vector == (kind == CoreKind::vector));
}

}  // namespace tiksim::isa
