// Parts of the framework that host code names, and that have no effect on a run: the system's log,
// and prototypes for graphs.
#pragma once

#include "operator.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
enum { DLOG_TYPE_DEBUG, MSG_LENGTH = 1024 };

#define AlogCheckDebugLevel CheckLogLevel
#define AlogRecord(module, type, level, ...) DlogSub(module, "", level, __VA_ARGS__)
#define DlogSub(module, part, level, ...)                                           \
  ((level) == DLOG_ERROR                                                            \
       ? ::tiksim::ascendc::log_error({__FILE__, __LINE__, "DlogSub"}, __VA_ARGS__) \
       : void())
// NOLINTEND(readability-identifier-naming)

namespace tiksim::ascendc {

struct Prototype {
  constexpr Prototype next() const { return *this; }
};

}  // namespace tiksim::ascendc

#define REG_OP(Type) static constexpr auto tiksim_prototype_##Type = ::tiksim::ascendc::Prototype()
#define OP_END_FACTORY_REG(Type) next();
#define INPUT(...) next()
#define OPTIONAL_INPUT(...) next()
#define DYNAMIC_INPUT(...) next()
#define OUTPUT(...) next()
#define DYNAMIC_OUTPUT(...) next()
#define ATTR(...) next()
#define REQUIRED_ATTR(...) next()
#define DATATYPE(...) next()
