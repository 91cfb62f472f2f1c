#include "tiksim/tensor_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/npy.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"

namespace tiksim {
namespace {

bool is_npy(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  if (extension != ".npy" && extension != ".bin") {
    throw RequestError(fmt::format(
        "'{}' is not a tensor file. Accepted: .npy, and .bin for raw little-endian elements",
        file.string()));
  }
  return extension == ".npy";
}

/// Axes of length 1 do not change the order of the elements, so they may differ.
void require_shape(const Shape& given, const Shape& wanted) {
  const auto squeezed = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (squeezed(given) != squeezed(wanted)) {
    throw RequestError(fmt::format("it has shape {}, but with these parameters the kernel needs {}",
                                   to_string(given), to_string(wanted)));
  }
}

Array same_bytes_as(const Array& array, DType dtype, const Shape& shape) {
  Array result(dtype, shape);
  std::ranges::copy(array.bytes(), result.bytes().begin());
  return result;
}

/// Floats may round, but no value may leave the range of `dtype`. Counts those that round.
Array converted(const Array& array, DType dtype, Index& rounded) {
  if (is_float(array.dtype()) != is_float(dtype)) {
    throw RequestError(fmt::format("it holds {}, but the kernel needs {}. Accepted: any {} type",
                                   name_of(array.dtype()), name_of(dtype),
                                   is_float(dtype) ? "floating-point" : "integer"));
  }
  Array result(dtype, array.shape());
  for (Index flat = 0; flat < array.size(); ++flat) {
    const double value = array.get(flat);
    result.set(flat, value);
    const double stored = result.get(flat);
    const bool fits = is_float(dtype) ? std::isinf(stored) == std::isinf(value)
                                      : stored == value && std::abs(value) < 0x1p53;
    if (!fits) {
      throw RequestError(fmt::format("its element {} is {}, which does not convert to {}",
                                     to_string(unravel(flat, array.shape())), value,
                                     name_of(dtype)));
    }
    if (stored != value && !std::isnan(value)) ++rounded;
  }
  return result;
}

/// Puts the tensor and its origin before the message of a RequestError.
template <class Step>
Array naming_origin(const WantedTensor& wanted, const std::string& origin, const Step& step) {
  try {
    return step();
  } catch (const RequestError& error) {
    throw RequestError(
        fmt::format("cannot take '{}' from {}: {}", wanted.name, origin, error.what()));
  }
}

}  // namespace

Array conform(Array array, const WantedTensor& wanted, const std::string& origin,
              std::vector<std::string>& notes) {
  return naming_origin(wanted, origin, [&] {
    require_shape(array.shape(), wanted.shape);
    const bool raw_bf16 =
        wanted.dtype == DType::bf16 && (array.dtype() == DType::u16 || array.dtype() == DType::i16);
    if (raw_bf16 || array.shape() != wanted.shape) {
      array = same_bytes_as(array, raw_bf16 ? DType::bf16 : array.dtype(), wanted.shape);
    }
    if (array.dtype() == wanted.dtype || wanted.keep_precision) return std::move(array);

    Index rounded = 0;
    Array result = converted(array, wanted.dtype, rounded);
    notes.push_back(fmt::format("'{}' from {} was converted from {} to {}; {} of {} values rounded",
                                wanted.name, origin, name_of(array.dtype()), name_of(wanted.dtype),
                                with_commas(rounded), with_commas(array.size())));
    return result;
  });
}

Array load_tensor(const std::filesystem::path& file, const WantedTensor& wanted,
                  std::vector<std::string>& notes) {
  std::ifstream in = open_file(file);
  const bool npy = is_npy(file);
  Array array = naming_origin(wanted, file, [&] {
    const StoredArray stored = npy ? read_npy_header(in) : StoredArray{wanted.dtype, wanted.shape};
    require_shape(stored.shape, wanted.shape);  // Before a wrong file's elements are read.
    return read_elements(in, stored);
  });
  return conform(std::move(array), wanted, file, notes);
}

void save_tensor(const std::filesystem::path& file, const Array& array) {
  const std::string header = is_npy(file) ? npy_header(array) : "";
  const auto bytes = array.bytes();
  write_file(file, {header, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}});
}

}  // namespace tiksim
