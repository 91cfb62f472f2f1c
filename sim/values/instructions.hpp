// One overload for each instruction that has values.
#pragma once

#include "values/execute.hpp"

namespace tiksim::values {

// copies.cpp
void run(const isa::DataMove& move, Context& context);
void run(const isa::DataMovePad& move, Context& context);
void run(const isa::Nd2Nz& move, Context& context);
void run(const isa::MoveCmpMask& move, Context& context);
void run(const isa::ScalarWrite& write, Context& context);

// loads.cpp
void run(const isa::Fill& fill, Context& context);
void run(const isa::Load2d& load, Context& context);
void run(const isa::Load2dTranspose& load, Context& context);
void run(const isa::Load3d& load, Context& context);
void run(const isa::Load3dv2& load, Context& context);

// gathers.cpp
void run(const isa::Gather& gather, Context& context);
void run(const isa::Compress& compress, Context& context);
void run(const isa::Sort& sort, Context& context);
void run(const isa::Merge& merge, Context& context);

// mmad.cpp
void run(const isa::Mmad& mmad, Context& context);

// drains.cpp
void run(const isa::TensorMov& move, Context& context);
void run(const isa::Fixpipe& fix, Context& context);

// elementwise.cpp
void run(const isa::Elementwise& vector, Context& context);

// convert.cpp
void run(const isa::Convert& convert, Context& context);

// reduce.cpp
void run(const isa::Reduce& reduce, Context& context);

// select.cpp
void run(const isa::Comparison& compare, Context& context);
void run(const isa::Select& select, Context& context);

// shuffles.cpp
void run(const isa::Transpose& transpose, Context& context);
void run(const isa::Scatter& scatter, Context& context);
void run(const isa::Broadcast& broadcast, Context& context);

}  // namespace tiksim::values
