// The parts of a core that run instructions.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "tiksim/memory/buffer.hpp"

namespace tiksim {

/// `ALL` is for `pipe_barrier` alone.
enum class Pipe : std::uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, ALL };

inline constexpr std::array kPipes{Pipe::S,    Pipe::V,    Pipe::M,  Pipe::MTE1,
                                   Pipe::MTE2, Pipe::MTE3, Pipe::FIX};

template <class T>
using PerPipe = EnumArray<Pipe, T, kPipes.size()>;

/// "MTE2"
std::string_view name_of(Pipe pipe);

/// "mte2", as in reports and chip files.
std::string_view key_of(Pipe pipe);

/// What a launch runs on. A unified core serves as both `cube` and `vector`. A `mixed` block is
/// one cube core with its two vector cores.
enum class Unit : std::uint8_t { cube, vector, mixed };

enum class CoreKind : std::uint8_t { unified, cube, vector };

/// A physical core. Vector cores 2i and 2i + 1 belong to cube core i.
struct CoreId {
  CoreKind kind = CoreKind::unified;
  int index = 0;

  auto operator<=>(const CoreId&) const = default;
};

/// "core", "cube" or "vector"
std::string_view name_of(CoreKind kind);

/// "vector 7"
std::string to_string(CoreId core);

/// A way for data between two buffers.
struct Path {
  Buffer from = Buffer::GM;
  Buffer to = Buffer::GM;

  auto operator<=>(const Path&) const = default;
};

/// "gm_to_l1"
std::string key_of(Path path);

}  // namespace tiksim
