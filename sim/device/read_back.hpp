#pragma once

#include "exec/machine.hpp"

namespace tiksim {

/// Reports the undefined bytes among those that leave the device `at` some line. Bytes that nothing
/// wrote get the severity `unwritten`, also where they were copied. Results computed from them are
/// errors.
void report_undefined(const exec::GmTensor& tensor, ByteRange range, const check::Mention& at,
                      Severity unwritten, const exec::Machine& machine, check::FindingLog& log);

}  // namespace tiksim
