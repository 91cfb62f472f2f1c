// The cost of a vector instruction: its rate, or what the UB banks allow.
#pragma once

#include "timing/cost.hpp"

namespace tiksim::timing {

Cost vector_cost(const isa::Elementwise& vector, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Convert& convert, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Reduce& reduce, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Comparison& compare, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Select& select, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::MoveCmpMask& move, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Transpose& transpose, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Scatter& scatter, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Broadcast& broadcast, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Gather& gather, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Compress& compress, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Sort& sort, Op op, const VectorFigures& figures);
Cost vector_cost(const isa::Merge& merge, Op op, const VectorFigures& figures);

}  // namespace tiksim::timing
