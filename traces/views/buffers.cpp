#include <fmt/format.h>

#include "tiksim/error.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

constexpr Index kStripWidth = 32;

/// Where a tensor lies in its buffer.
std::string strip_of(const Lifetime& life, Index capacity) {
  const double scale = fraction(kStripWidth, capacity);
  const double begin = scale * static_cast<double>(life.address);
  const double end = begin + scale * static_cast<double>(life.tensor->bytes);
  std::string strip;
  for (int cell = 0; cell < kStripWidth; ++cell) {
    strip += cell + 1 > begin && cell < end ? "█" : "·";
  }
  return strip;
}

}  // namespace

void show_buffers(const Trace& trace, Filter filter, Time at, Printer& printer) {
  const Index cycle = at.cycle(trace.chip().clock_mhz);
  if (!trace.window().meets(cycle, cycle)) {
    throw RequestError(fmt::format("cycle {} is outside the trace, which runs from {} to {}",
                                   with_commas(cycle), with_commas(trace.window().first),
                                   with_commas(trace.window().last)));
  }
  filter.window = {at, at};
  std::vector<Lifetime> lives;
  trace.for_each_lifetime(filter, [&](const Lifetime& life) { lives.push_back(life); });
  std::ranges::sort(lives, {}, [](const Lifetime& life) {
    return std::tuple(life.block->core, life.tensor->buffer, life.address, life.first_cycle);
  });

  using enum Column::Style;
  printer.fact("cycle", cycle);
  printer.begin_table("tensors", fmt::format("Tensors in use at cycle {}", with_commas(cycle)),
                      {{"core", "core", words},
                       {"block", ""},
                       {"buffer", ""},
                       {"", "buffer", words},
                       {"", "place", words},
                       {"address", "address"},
                       {"bytes", "bytes"},
                       {"tensor", "tensor", words},
                       {"dtype", "type", words},
                       {"shape", ""},
                       {"", "shape", words},
                       {"first_cycle", "from"},
                       {"last_cycle", "to"},
                       {"file", ""},
                       {"line", ""},
                       {"", "declared", words}});
  for (const Lifetime& life : lives) {
    const Tensor& tensor = *life.tensor;
    const SourceLine line{tensor.location->file, tensor.location->line};
    printer.row({to_string(life.block->core), life.block->block, cell(key_of(tensor.buffer)),
                 cell(name_of(tensor.buffer)),
                 strip_of(life, trace.report().buffers[tensor.buffer].capacity), life.address,
                 tensor.bytes, tensor.name, cell(name_of(tensor.dtype)), RawJson{tensor.shape},
                 tensor.shape, life.first_cycle, life.last_cycle, line.file, Index{line.line},
                 short_place(line)});
  }
  printer.end_table();
}

}  // namespace tiksim::trace
