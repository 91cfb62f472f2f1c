// NumPy's .npy format, versions 1 to 3. Errors are RequestErrors that leave the file unnamed.
#pragma once

#include <istream>
#include <string>

#include "tiksim/memory/array.hpp"

namespace tiksim {

/// How the elements of an array lie in a file.
struct StoredArray {
  DType dtype = DType::f32;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
};

/// Leaves `in` at the first element.
StoredArray read_npy_header(std::istream& in);

/// Reads the rest of `in`, which must hold exactly the elements.
Array read_elements(std::istream& in, const StoredArray& stored);

/// What numpy.save writes before the elements. bf16 goes as its raw bits, `<u2`.
std::string npy_header(const Array& array);

}  // namespace tiksim
