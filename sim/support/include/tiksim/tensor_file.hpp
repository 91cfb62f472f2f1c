// Tensors on disk: .npy, or raw little-endian .bin.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tiksim/memory/array.hpp"

namespace tiksim {

/// What a kernel declared for the tensor that a file is to fill.
struct WantedTensor {
  std::string name;
  DType dtype = DType::f16;
  Shape shape;
  /// For expected values, which are compared at the precision that they were saved in.
  bool keep_precision = false;
};

/// `array` in the wanted type and shape. A conversion adds to `notes`. Throws RequestError, which
/// names `origin`.
Array conform(Array array, const WantedTensor& wanted, const std::string& origin,
              std::vector<std::string>& notes);

/// Reads a file and conforms it. Throws RequestError.
Array load_tensor(const std::filesystem::path& file, const WantedTensor& wanted,
                  std::vector<std::string>& notes);

/// By the file's extension. Throws RequestError.
void save_tensor(const std::filesystem::path& file, const Array& array);

}  // namespace tiksim
