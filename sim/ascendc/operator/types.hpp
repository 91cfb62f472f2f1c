// Which of an operator's combinations of types a request means.
#pragma once

#include "ascendc/operator/registry.hpp"
#include "tiksim/memory/element.hpp"

namespace tiksim::ascendc {

/// A type and a format for each declared tensor, the inputs first.
using Combination = std::vector<gert::CompileTimeTensorDesc>;

/// Throws RequestError for lists of types that differ in length.
std::vector<Combination> combinations_of(const Operator& op);

/// How tiksim holds the elements of a type. Empty for one that it cannot hold.
std::optional<DType> storage_of(ge::DataType type);
/// "f16", "bool" or "complex64"
std::string name_of(ge::DataType type);
/// Whether a tensor whose type is called `given` can be of `type`. A file has no name for some.
bool can_be(const std::string& given, bool is_from_file, ge::DataType type);
/// "half"
std::string_view kernel_type_of(ge::DataType type);

/// A table with a column for each tensor.
std::string table_of(const Operator& op, const std::vector<Combination>& combinations);

/// The definitions of DTYPE_X, ORIG_DTYPE_X and FORMAT_X for each tensor x, and of what they name.
std::string macros_of(const Operator& op, const Combination& combination);

}  // namespace tiksim::ascendc
