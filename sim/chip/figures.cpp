// The keys of a chip file that say how fast the chip is.
#include <fmt/format.h>

#include <cmath>

#include "chip/reader.hpp"
#include "isa/traits.hpp"

namespace tiksim::chip {
namespace {

Index cycles(Reader& reader, const std::string& key) {
  return reader.whole(key, "cycles", {0, 50'000});
}

double rate(Reader& reader, const std::string& key) {
  return reader.number(key, "B/cycle", {1, 1e6});
}

/// For a key that files of version 1 may lack. `absent` gives the timing that they were made for.
double optional(Reader& reader, const std::string& key, std::string_view unit, Range range,
                double absent) {
  reader.allow(key);
  return reader.has(key) ? reader.number(key, unit, range) : absent;
}

Index optional_cycles(Reader& reader, const std::string& key, Index absent = 0) {
  reader.allow(key);
  return reader.has(key) ? cycles(reader, key) : absent;
}

VectorFigures read_vector(Reader& reader) {
  VectorFigures vector{
      .costs = {},
      .min_cycles = cycles(reader, "vector.min_cycles"),
      .mask_cycles = cycles(reader, "vector.mask_cycles"),
      .banks = {reader.whole("vector.bank_groups", "groups", {1, UbBanks::kMaxGroups}),
                1024 * reader.whole("vector.bank_span_kib", "KiB", {1, 16'384})}};
  // A chip without these instructions, or a file of an earlier release, leaves them out.
  for (const auto& [key, unit, figure] :
       {std::tuple{"vector.gather_elements_per_cycle", "elements/cycle", &vector.gather_elements},
        {"vector.gather_block_bytes_per_cycle", "B/cycle", &vector.gather_block_bytes},
        {"vector.sort_elements_per_cycle", "elements/cycle", &vector.sort_elements}}) {
    *figure = optional(reader, key, unit, {0.01, 4096}, *figure);
  }
  std::map<std::string_view, VectorFigures::Cost> classes;
  for (const Op op : kOps) {
    if (!isa::is_vector(op)) continue;
    const auto [entry, is_new] =
        classes.try_emplace(isa::table_of(isa::traits_of(op).vector_class));
    if (is_new) {
      const std::string table = fmt::format("{}.", entry->first);
      entry->second = {cycles(reader, table + "repeat_cycles_16bit"),
                       cycles(reader, table + "repeat_cycles_32bit"),
                       cycles(reader, table + "latency_cycles")};
    }
    vector.costs[op] = entry->second;
  }
  return vector;
}

CubeFigures read_cube(Reader& reader) {
  const auto depth = [&](const std::string& key) {
    return reader.whole(key, "elements/cycle", {1, 4096});
  };
  CubeFigures cube;
  cube.depth.slots.fill(depth("cube.k_8bit"));
  for (const DType type : {DType::f16, DType::bf16, DType::f32}) {
    cube.depth[type] = depth(fmt::format("cube.k_{}", name_of(type)));
  }
  cube.depth[DType::i4] *= 2;
  cube.overhead = cycles(reader, "cube.overhead_cycles");
  cube.latency = cycles(reader, "cube.latency_cycles");
  cube.fix_elements = reader.number("cube.fix_elements_per_cycle", "elements/cycle", {1, 1e6});
  cube.fix_min_cycles = cycles(reader, "cube.fix_min_cycles");
  return cube;
}

TransferFigures read_transfer(Reader& reader) {
  return {.overhead = cycles(reader, "transfer.overhead_cycles"),
          .min_cycles = cycles(reader, "transfer.gm_min_cycles"),
          .load3d_latency = cycles(reader, "transfer.load3d_latency_cycles"),
          .nd2nz_rate = rate(reader, "transfer.nd2nz_bytes_per_cycle"),
          .miss_share = reader.number("transfer.miss_rate_share", "of the rate", {0.001, 1}),
          .hit_request = reader.number("transfer.hit_request_cycles", "cycles", {0, 1000}),
          .miss_request = reader.number("transfer.miss_request_cycles", "cycles", {0, 1000}),
          .row_miss = optional(reader, "transfer.row_miss_cycles", "cycles", {0, 1000}, 0),
          .split_row = optional(reader, "transfer.split_row_cycles", "cycles", {0, 1000}, 0),
          .ragged_row = optional(reader, "transfer.ragged_row_cycles", "cycles", {0, 1000}, 0),
          .l1_conflict = reader.number("transfer.l1_conflict_share", "cycles/cycle", {0, 10}),
          .flags_drain = reader.flag("transfer.flags_drain")};
}

SharedFigures read_shared(Reader& reader, double clock_mhz) {
  const auto bandwidth = [&](const std::string& key) {
    return reader.number(key, "GB/s", {1, 1e7}) * 1000 / clock_mhz;
  };
  const auto bytes = [&](const std::string& key) { return reader.number(key, "B", {0, 4096}); };
  return {.l2_rate = rate(reader, "l2.bytes_per_cycle"),
          .l2_usable = optional(reader, "l2.usable_share", "of the capacity", {0.01, 1}, 1),
          .l2_age_spread = optional(reader, "l2.age_spread", "of the capacity", {0, 1}, 0),
          .port_rate = optional(reader, "l2.port_bytes_per_cycle", "B/cycle", {1, 1e6}, 1e6),
          .atomic_turn = optional(reader, "l2.atomic_turn_cycles", "cycles", {0, 1000}, 0),
          .bypass_holds_stores = reader.flag("l2.bypass_holds_stores"),
          .hbm_read_rate = bandwidth("hbm.read_gb_per_s"),
          .hbm_write_rate = bandwidth("hbm.write_gb_per_s"),
          .hbm_latency = cycles(reader, "hbm.latency_cycles"),
          .short_request_bytes = bytes("hbm.short_request_bytes"),
          .short_bypass_bytes = bytes("hbm.short_bypass_bytes"),
          .same_line_bytes = bytes("hbm.same_line_bytes")};
}

CallFigures read_calls(Reader& reader) {
  return {.queue = optional_cycles(reader, "calls.queue_cycles"),
          .init_buffer = optional_cycles(reader, "calls.init_buffer_cycles"),
          .matmul_start = optional_cycles(reader, "calls.matmul_start_cycles"),
          .matmul_block = optional_cycles(reader, "calls.matmul_block_cycles"),
          .matmul_panel_block = optional_cycles(reader, "calls.matmul_mdl_block_cycles")};
}

ControlFigures read_control(Reader& reader, double clock_mhz) {
  const auto in_cycles = [&](double nanoseconds) {
    return static_cast<Index>(std::llround(nanoseconds * clock_mhz / 1000));
  };
  const Index issue = cycles(reader, "scalar.issue_cycles");
  const Index ub_access = cycles(reader, "scalar.ub_access_cycles");
  return {.launch = in_cycles(reader.number("launch.task_ns", "ns", {0, 1e6})),
          .dispatch = in_cycles(reader.number("launch.per_core_ns", "ns", {0, 1e6})),
          .cold_start = in_cycles(optional(reader, "launch.cold_start_ns", "ns", {0, 1e6}, 0)),
          .block_start = cycles(reader, "launch.block_start_cycles"),
          .usual_head = optional_cycles(reader, "launch.usual_head_cycles"),
          .issue = issue,
          .mask_issue = optional_cycles(reader, "scalar.mask_issue_cycles", issue),
          .transfer_issue = cycles(reader, "scalar.transfer_issue_cycles"),
          .queue_depth = reader.whole("scalar.queue_depth", "instructions", {1, 4096}),
          .ub_access = ub_access,
          .ub_write = optional_cycles(reader, "scalar.ub_write_cycles", ub_access),
          .gm_access = cycles(reader, "scalar.gm_access_cycles"),
          .flag = cycles(reader, "sync.flag_cycles"),
          .cross_core_flag = cycles(reader, "sync.cross_core_flag_cycles"),
          .block_barrier = cycles(reader, "sync.block_barrier_cycles")};
}

}  // namespace

ChipFigures read_figures(Reader& reader, const Chip& chip) {
  ChipFigures figures;
  figures.shared = read_shared(reader, chip.clock_mhz);
  for (const Path path : kPaths) {
    const std::string rate_key = "bytes_per_cycle." + key_of(path);
    const std::string latency_key = "latency_cycles." + key_of(path);
    if (chip.has_path(path.from, path.to)) {
      figures.paths[path.from][path.to] = {rate(reader, rate_key), cycles(reader, latency_key)};
    } else {
      reader.allow(rate_key);
      reader.allow(latency_key);
    }
  }
  figures.transfer = read_transfer(reader);
  figures.cube = read_cube(reader);
  figures.vector = read_vector(reader);
  figures.control = read_control(reader, chip.clock_mhz);
  figures.calls = read_calls(reader);
  return figures;
}

}  // namespace tiksim::chip
