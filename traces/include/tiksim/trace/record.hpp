// Recorders, for RunOptions::recorders. Each serves one run, and throws RequestError from it.
#pragma once

#include <filesystem>
#include <memory>

#include "tiksim/memory/layout.hpp"
#include "tiksim/trace/selection.hpp"

namespace tiksim {

class Recorder;

namespace trace {

struct Limits {
  CoreSet cores = {};
  Window window = {};
};

/// Saves trace.db in `folder`. An earlier one is replaced only once the new one is whole.
std::shared_ptr<Recorder> trace_recorder(const std::filesystem::path& folder,
                                         const Limits& limits = {});

/// An on-chip tensor, as it stands once a core has first passed a line.
struct Dump {
  std::string tensor;
  LinePattern line;
  std::optional<Index> block = {};      ///< By default, the first that gets there.
  std::optional<Index> execution = {};  ///< Just after this instruction of the line, from 0.
  std::optional<Layout> layout = {};    ///< Unpack the fractals into a row-major matrix.
  std::optional<Index> rows = {};       ///< Of that matrix. By default, from the tensor's shape.
  std::optional<Index> cols = {};

  /// "TENSOR@LINE", with any of the other fields after commas: "a_l1@31,block=2,layout=zN". Throws
  /// RequestError.
  static Dump parse(std::string_view text);
  /// "a_l1@31,block=2,layout=zN.npy"
  std::string file_name() const;
};

/// Saves the tensor in `folder`, and says so among the report's notes.
std::shared_ptr<Recorder> dump_recorder(const std::filesystem::path& folder, const Dump& dump);

}  // namespace trace
}  // namespace tiksim
