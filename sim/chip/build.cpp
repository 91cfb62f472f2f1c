// The keys of a chip file that say what the chip has.
#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "chip/figures.hpp"
#include "chip/reader.hpp"
#include "isa/traits.hpp"
#include "tiksim/error.hpp"

namespace tiksim::chip {
namespace {

constexpr std::array kRoundings{Round::none,      Round::round,   Round::floor, Round::ceil,
                                Round::away_zero, Round::to_zero, Round::odd};

/// The member of `choices` that `spell` writes as `word`.
template <class Choices, class Spell>
auto choose(const Choices& choices, const Spell& spell, const std::string& word,
            const std::string& key, const Reader& reader) {
  for (const auto choice : choices) {
    if (spell(choice) == word) return choice;
  }
  Words accepted;
  for (const auto choice : choices) accepted.emplace_back(spell(choice));
  reader.reject(key, "has an " + unknown_name_message("entry", word, accepted));
}

template <class Choices>
auto choose_all(const Choices& choices, const std::string& key, Reader& reader) {
  std::vector<typename Choices::value_type> chosen;
  for (const std::string& word : reader.words(key)) {
    chosen.push_back(
        choose(choices, [](auto choice) { return name_of(choice); }, word, key, reader));
  }
  return chosen;
}

/// "f16", "f32 -> f16" or "u8 x i8 -> i32"
Chip::Signature parse_signature(const std::string& text, const std::string& key,
                                const Reader& reader) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  const auto type = [&](std::size_t i) {
    return choose(kDTypes, [](DType choice) { return name_of(choice); }, words[i], key, reader);
  };
  if (words.size() == 1) return {type(0), type(0), type(0)};
  if (words.size() == 3 && words[1] == "->") return {type(2), type(0), type(0)};
  if (words.size() == 5 && words[1] == "x" && words[3] == "->") return {type(4), type(0), type(2)};
  reader.reject(key,
                fmt::format(R"(has "{}"; write "f16", "f32 -> f16" or "u8 x i8 -> i32")", text));
}

void read_cores(Reader& reader, Chip& chip) {
  chip.clock_mhz = reader.number("clock_mhz", "MHz", {1, 100'000});
  chip.split = reader.flag("cores.split");
  chip.cube_cores = reader.whole("cores.cube", "cores", {1, 1024});
  chip.vector_cores = reader.whole("cores.vector", "cores", {1, 2048});
  chip.event_ids = reader.whole("cores.event_ids", "flags for each pair of pipes", {1, 16});
}

/// A size in KiB, which may have a fraction: a library may keep 256 B of a buffer for itself.
Index read_bytes(Reader& reader, const std::string& key, Range range) {
  const double bytes = 1024 * reader.number(key, "KiB", range);
  if (std::fmod(bytes, kBlockBytes) != 0)
    reader.reject(key,
                  fmt::format("gives {} B, but must give whole {} B blocks", bytes, kBlockBytes));
  return static_cast<Index>(bytes);
}

void read_buffers(Reader& reader, Chip& chip) {
  using enum Buffer;
  for (const Buffer buffer : {L1, L0A, L0B, L0C, UB, BT, FB}) {
    const Range range{buffer == BT || buffer == FB ? 0.0 : 1.0, 16'384};
    chip.capacity[buffer] =
        read_bytes(reader, fmt::format("capacity.{}_kib", key_of(buffer)), range);
  }
  chip.capacity[CMP] = 16;
  for (const Buffer buffer : {L1, UB}) {
    const Range range{0, static_cast<double>(chip.capacity[buffer]) / 1024};
    const std::string stated = fmt::format("reserved.{}_kib", key_of(buffer));
    const std::string by_default = fmt::format("reserved.default_{}_kib", key_of(buffer));
    reader.allow(stated);
    reader.allow(by_default);
    chip.reserved_by_default[buffer] = !reader.has(stated) && reader.has(by_default);
    chip.reserved[buffer] =
        read_bytes(reader, chip.reserved_by_default[buffer] ? by_default : stated, range);
  }
  chip.l2_bytes =
      static_cast<Index>(reader.number("l2.capacity_mib", "MiB", {0, 16'384}) * 1024 * 1024);
}

void read_paths(Reader& reader, Chip& chip) {
  for (const Path path : kPaths) {
    const std::string key = "paths." + key_of(path);
    const std::string pipe = reader.text(key);
    if (pipe.empty()) continue;
    chip.pipes[path.from][path.to] =
        choose(kPipes, [](Pipe choice) { return key_of(choice); }, pipe, key, reader);
  }
}

void read_instructions(Reader& reader, Chip& chip) {
  chip.dtypes = choose_all(kDTypes, "types.tensors", reader);
  chip.atomic_dtypes = choose_all(kDTypes, "types.atomic_add", reader);
  chip.saturates = reader.flag("types.saturate");
  chip.features = {.load2d_dst_gap = reader.flag("features.load2d_dst_gap"),
                   .load2d_decrement = reader.flag("features.load2d_decrement"),
                   .unit_flag = reader.flag("features.unit_flag"),
                   .select_from_ub = reader.flag("features.select_from_ub"),
                   .reduce_stride_zero = reader.flag("features.reduce_stride_zero"),
                   .reduce_order = reader.flag("features.reduce_order")};
  for (const Op op : kOps) {
    if (!isa::has_signatures(op)) continue;
    const std::string key = fmt::format("instructions.{}", name_of(op));
    for (const std::string& text : reader.words(key)) {
      chip.signatures[op].push_back(parse_signature(text, key, reader));
    }
  }
  for (const DType from : kDTypes) {
    for (const DType to : kDTypes) {
      const std::string key = fmt::format("vconv.{}_to_{}", name_of(from), name_of(to));
      chip.roundings[from][to] = choose_all(kRoundings, key, reader);
    }
  }
}

}  // namespace

Chip build_chip(const Settings& settings, const std::string& file) {
  Reader reader(settings, file);
  Chip chip;
  chip.name = reader.text("name");
  chip.description = reader.text("description");
  chip.calibrated = reader.flag("calibrated");
  reader.text("generation");  // Only for matching platform files.
  read_cores(reader, chip);
  read_buffers(reader, chip);
  read_paths(reader, chip);
  read_instructions(reader, chip);

  auto figures = std::make_shared<ChipFigures>(read_figures(reader, chip));
  figures->listed = reader.finish();
  chip.figures = std::move(figures);

  if (const Index needed = chip.cube_cores * (chip.split ? 2 : 1); chip.vector_cores != needed) {
    reader.reject(
        "cores.vector",
        fmt::format("is {}, but with cores.cube = {} it must be {}, as {}. Set both",
                    chip.vector_cores, chip.cube_cores, needed,
                    chip.split ? "each cube core has two vector cores" : "the cores are unified"));
  }
  return chip;
}

}  // namespace tiksim::chip
