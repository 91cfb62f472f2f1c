// What tiksim's Ascend C headers call in the library. The headers only remove the element types, so
// that a user's kernel compiles quickly; the library turns each call into instructions.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>

#include "tiksim/isa/move_args.hpp"
#include "tiksim/isa/op.hpp"
#include "tiksim/isa/sync_args.hpp"
#include "tiksim/isa/units.hpp"
#include "tiksim/isa/vector_args.hpp"

namespace tiksim::ascendc {

/// A call in the user's source.
struct Call {
  const char* file;
  unsigned line;
  const char* name;
};

/// The last argument of every Ascend C call, which the compiler fills in with the caller's line.
class Line {
 public:
  static constexpr Line here(const char* file = __builtin_FILE(),
                             unsigned line = __builtin_LINE()) {
    return {file, line};
  }
  /// For a function that is called through a pointer, and so can have no default argument.
  static Line before(const void* return_address);
  constexpr Call operator()(const char* name) const { return {file_, line_, name}; }

 private:
  constexpr Line(const char* file, unsigned line) : file_(file), line_(line) {}

  const char* file_;
  unsigned line_;
};

#define TIKSIM_HERE ::tiksim::ascendc::Line at = ::tiksim::ascendc::Line::here()

/// Either side of a copy: on chip, or a pointer into GM.
struct Address {
  Operand local;  ///< For GM it gives only the element type, and whether to bypass L2.
  const void* pointer = nullptr;
  bool in_gm = false;
  bool uncached = false;  ///< A scalar access goes past the scalar cache.
};

// The core

extern __thread std::int64_t block_idx;
extern __thread std::int64_t block_num;

bool on_cube_core();
bool on_vector_core();
Index sub_block_index();
Index sub_blocks();
std::uint8_t*& system_workspace();
inline constexpr Index kSystemWorkspaceBytes = Index{16} << 20;
/// Atomics off, and a full mask in normal mode.
void reset_registers();
/// Adds a line to the report, for a call that tiksim carries out differently from the chip.
void note(const char* text, const Call& at);
/// Stops the run.
[[noreturn]] void fail_assertion(const char* condition, const Call& at);
/// Stops the run: tiksim has the call, but not this use of it.
[[noreturn]] void not_provided(const char* what, const Call& at);

/// Lasts for one call of a function of a template library, such as CATLASS.
class InTemplateLibrary {
 public:
  explicit InTemplateLibrary(const void* return_address);
  InTemplateLibrary(const InTemplateLibrary&) = delete;
  InTemplateLibrary& operator=(const InTemplateLibrary&) = delete;
  ~InTemplateLibrary();

 private:
  bool is_outermost_ = false;
};

// Tensors and the scalar unit

/// Bytes that the kernel has placed by hand.
Operand place(Buffer buffer, Index address, Index bytes, DType dtype, const Call& at);
/// A bare address, inside the tensor that was named there last.
Operand operand_at(Buffer buffer, Index address, DType dtype, const Call& at);
void read_element(const Address& element, void* value, Index bytes, const Call& at);
void write_element(const Address& element, const void* value, Index bytes, const Call& at);
/// For `operator()`. The access through the result is checked when it happens.
void* reference_to(const Address& element, const Call& at);
/// The pointer behind a cast of a UB address to `__ubuf__ T*`.
void* ub_pointer(std::uintptr_t address);
/// Rounds as the vector unit would.
void round_scalar(double value, Round mode, DType dtype, void* result);
void dump(const Address& from, Index label, Index count, const Call& at);

// TPipe and its queues

struct Queue;
struct Pool;

/// The pipe that sets a flag, and the pipe that waits for it.
struct Event {
  Pipe from;
  Pipe to;

  bool operator==(const Event&) const = default;
};

struct QueueKind {
  Buffer buffer;
  Event ready;
  int depth;  ///< `kNoQueue` for a TBuf.

  static constexpr int kNoQueue = -1;
};

Pool* open_pipe(void* pipe, const Call& at);
void* current_pipe();
void close_pipe(Pool* pipe, bool barrier, const Call& at);
void reset_pool(Pool* pool, const Call& at);
/// With `shared`, the new pool lies over that one.
Pool* init_pool(Pool* parent, Buffer buffer, Index bytes, const Pool* shared, const Call& at);
Queue* init_buffer(Pool* pool, const QueueKind& kind, Index copies, Index bytes, const Call& at);
/// For a pool of the kernel's own making, which places each buffer itself.
Index& cursor_of(Pool* pool, Buffer buffer, const Call& at);
void move_buffer(Queue* queue, Index copy, Index address, const Call& at);
/// All of the buffer that the pipe has not given out.
Operand spare_space(Buffer buffer, DType dtype, const Call& at);

/// The one buffer of a TBuf.
Operand buffer_of(Queue* buffer, DType dtype, const Call& at);
Operand alloc_tensor(Queue* queue, DType dtype, const Call& at);
void enqueue(Queue* queue, const Operand& tensor, Event ready, const Call& at);
/// `wanted` names the buffer, in a queue of depth 0.
Operand dequeue(Queue* queue, const Operand& wanted, DType dtype, Event ready, const Call& at);
void free_tensor(Queue* queue, const Operand& tensor, const Call& at);
void free_all_events(Queue* queue, const Call& at);
Index queued_tensors(const Queue* queue);
bool has_idle_buffer(const Queue* queue);

/// The lowest free id of an event.
Index event_id(Event event, bool take, const Call& at);
void release_event_id(Event event, Index id);

// Synchronisation

void set_flag(Event event, Index id, const Call& at);
void wait_flag(Event event, Index id, const Call& at);
/// Sets a free flag and waits for it.
void order(Event event, const Call& at);
void pipe_barrier(Pipe pipe, const Call& at);
void sync_all(bool vector_cores_only, const Call& at);
void cross_core_set(Index mode, Pipe pipe, Index id, const Call& at);
void cross_core_wait(Index id, const Call& at);
/// One line of the scalar cache; or, for an address that is not in GM, all of them.
void clean_cache(const Address& element, const Call& at);
void data_barrier(const Call& at);
/// Says that cores read and write this tensor unordered on purpose.
void declare_marks(const Address& marks, const Call& at);
/// Polls the mark of a core and an event until it is `awaited`, 0 or 1, and then stores the other.
void flip_mark(const Address& marks, const Operand& copy, Index core, Index event,
               std::int32_t awaited, const Call& at);
/// The first `cores` vector cores each raise their own count, and poll until all have.
void meet_by_marks(const Address& marks, const Operand& copy, Index cores, const Call& at);

/// Vector cores take turns in the order of their numbers. A mark counts its core's turns.
void start_turns(const Address& marks, const Operand& copy, const Call& at);
void wait_for_turn(const Address& marks, const Operand& copy, const Call& at);
void end_turn(const Address& marks, const Operand& copy, const Call& at);

// Copies

/// The units are those of `DataCopyParams`.
void copy(const Address& dst, const Address& src, const DataMoveArgs& args, const Call& at);
void copy(const Address& dst, const Address& src, Index count, const Call& at);
void copy_pad(const Address& dst, const Address& src, DataMovePadArgs args, const Call& at);
void copy_nd2nz(const Operand& dst, const Address& src, const Nd2NzArgs& args, const Call& at);
void set_pad_value(Immediate value);
/// Without `op`, the mode keeps its own, and stays off if it is.
void set_atomic(std::optional<AtomicOp> op, DType dtype, const Call& at);
void set_atomic_none();
void init_output(const Address& dst, Index count, Immediate value, const Call& at);

// The cube

/// How `Fixpipe` converts. It must fit the types of the operands.
enum class Quantise : std::uint8_t { no, narrow, by_scalar, by_tensor };

/// What `DataCopy` out of L0C takes from earlier calls.
struct FixpipeRegisters {
  Index nd_num = 1;
  Index src_nd_stride = 0;
  Index dst_nd_stride = 0;
  std::uint64_t quant = 0;
  Operand quant_tensor;
};

/// What `LoadData` and `Mmad` take from earlier calls.
struct CubeRegisters {
  Load3dv2Args load;  ///< The image's size and padding, the repeats and the boundary.
  bool hf32 = false;
  bool hf32_ties_to_zero = false;
};

FixpipeRegisters& fixpipe_registers();
CubeRegisters& cube_registers();
void load3dv2(const Operand& dst, const Operand& src, const Load3dv2Args& args, const Call& at);
void fill(const Operand& dst, Immediate value, Index repeat, Index blocks, Index gap,
          const Call& at);
void load2d(const Operand& dst, const Address& src, const Load2dArgs& args, const Call& at);
void load2d_transpose(const Operand& dst, const Operand& src, const Load2dTransposeArgs& args,
                      const Call& at);
void mmad(const Operand& dst, const Operand& a, const Operand& b, MmadArgs args,
          bool from_bias_table, const Call& at);
void fixpipe(const Address& dst, const Operand& src, FixpipeArgs args, Quantise quantise,
             const Call& at);

// The vector unit

void set_counter_mode(bool on);
void set_mask(const Mask& mask);
void set_deq_scale(double scale);
void binary(Op op, const Operand& dst, const Operand& src0, const Operand& src1,
            const BinaryArgs& args, const Call& at);
void unary(Op op, const Operand& dst, const Operand& src, Immediate scalar, const UnaryArgs& args,
           const Call& at);
void duplicate(const Operand& dst, Immediate value, const DupArgs& args, const Call& at);
void cast(const Operand& dst, const Operand& src, ConvArgs args, const Call& at);
/// Into the compare mask.
void compare(Compare how, const Operand& src0, const Operand& src1, const BinaryArgs& args,
             const Call& at);
void compare(Compare how, const Operand& dst, const Operand& src0, const Operand& src1,
             const BinaryArgs& args, const Call& at);
void compare(Compare how, const Operand& dst, const Operand& src, Immediate scalar,
             const UnaryArgs& args, const Call& at);
void get_compare_mask(const Operand& dst, const Call& at);
void set_compare_mask(const Operand& src, const Call& at);
/// Mode 0 takes the same bits for every repeat. Without `selector`, they are the compare mask.
void select(int mode, const Operand& dst, const Operand& selector, const Operand& src0,
            const Operand& src1, std::optional<Immediate> scalar, const BinaryArgs& args,
            const Call& at);
void broadcast(const Operand& dst, const Operand& src, const BrcbArgs& args, const Call& at);
void transpose(const Operand& dst, const Operand& src, const Call& at);
/// Both lists hold 16 addresses in UB.
void transpose_blocks(const std::uint64_t* dst, const std::uint64_t* src, DType dtype,
                      const NchwconvArgs& args, const Call& at);
void create_index(const Operand& dst, Immediate first, Index count, const Call& at);
void copy_lanes(const Operand& dst, const Operand& src, const UnaryArgs& args, const Call& at);
void gather(const Operand& dst, const Operand& src, const Operand& offsets, const GatherArgs& args,
            const Call& at);
void gather_blocks(const Operand& dst, const Operand& src, const Operand& offsets,
                   const GatherBlocksArgs& args, const Call& at);
/// Gives the number of elements that it kept.
Index compress(const Operand& dst, const Operand& src, const Operand& bits, Keep keep,
               const CompressArgs& args, const Call& at);
/// `matrices` matrices of `rows` x `cols`, whose size is whole blocks, by gathers with offsets in
/// `work`.
void transpose_matrices(const Operand& dst, const Operand& src, const Operand& work,
                        Index work_bytes, Index matrices, Index rows, Index cols, const Call& at);
void sort32(const Operand& dst, const Operand& scores, const Operand& indices, Index repeat,
            const Call& at);
void merge(const Operand& dst, const std::array<Operand, 4>& lists, const MergeArgs& args,
           const Call& at);

void reduce(Op op, const Operand& dst, const Operand& src, const ReduceArgs& args, const Call& at);
/// `ReduceSum`, `ReduceMax` and `ReduceMin`: all repeats into one result.
void reduce_all(Op op, const Operand& dst, const Operand& src, const Operand& work,
                const ReduceArgs& args, bool with_index, const Call& at);
/// Bytes of a register, from its byte `offset` on.
void read_result(VectorResult which, DType dtype, Index offset, void* value, const Call& at);

}  // namespace tiksim::ascendc
