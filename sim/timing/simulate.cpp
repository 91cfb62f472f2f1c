// The SystemC model: a module for each core, and a TLM-2.0 socket from each to the shared memory.
// One unit of SystemC's time stands for one core cycle.
#include "timing/simulate.hpp"

#include <deque>
#include <mutex>
#include <systemc>
#include <tlm>
#include <utility>

#include "tiksim/error.hpp"
#include "timing/block_timer.hpp"

// libsystemc refers to this, for its own main.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char* /*argv*/[]) { return 0; }

namespace tiksim::timing {

using sc_core::sc_time;

/// How far a core may send chunks ahead of SystemC's time.
constexpr Cycle kQuantum = 64;

Cycle now() { return static_cast<Cycle>(sc_core::sc_time_stamp().value()); }

/// Chunks carry no data, and only blocking transport is used.
struct Protocol {
  using tlm_payload_type = Chunk;
  using tlm_phase_type = tlm::tlm_phase;
};

class MemoryModule : public sc_core::sc_module, public tlm::tlm_fw_transport_if<Protocol> {
 public:
  tlm::tlm_target_socket<32, Protocol, 0, sc_core::SC_ZERO_OR_MORE_BOUND> socket{"socket"};

  MemoryModule(const sc_core::sc_module_name& name, const SharedFigures& figures, L2Cache& cache)
      : sc_module(name), memory_(figures, cache) {
    socket.bind(*this);
  }

 private:
  void b_transport(Chunk& chunk, sc_time& /*delay*/) override { memory_.serve(chunk, now()); }
  tlm::tlm_sync_enum nb_transport_fw(Chunk& chunk, tlm::tlm_phase& /*phase*/,
                                     sc_time& delay) override {
    b_transport(chunk, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(Chunk& /*chunk*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(Chunk& /*chunk*/) override { return 0; }

  SharedMemory memory_;
};

/// The meetings of one launch.
class Signals {
 public:
  void expect(SignalId id) { ++state_of(id).missing; }

  void raise(SignalId id, const Timed& when) {
    State& state = state_of(id);
    if (when.cycle > state.latest) state = {when.cycle, when.after, state.missing};
    if (--state.missing > 0) return;
    std::erase_if(sleepers_, [&](const Sleeper& sleeper) {
      if (sleeper.first == id) sleeper.second->notify(sc_core::SC_ZERO_TIME);
      return sleeper.first == id;
    });
  }

  /// Empty while the signal is incomplete. `wake` is then notified when it completes.
  std::optional<Timed> await(SignalId id, sc_core::sc_event& wake) {
    const State& state = state_of(id);
    if (state.missing == 0) return Timed{state.latest, state.after};
    const Sleeper sleeper{id, &wake};
    if (std::ranges::find(sleepers_, sleeper) == sleepers_.end()) sleepers_.push_back(sleeper);
    return std::nullopt;
  }

 private:
  /// A group numbers its signals in order, and a launch may have millions. So they lie in pages.
  static constexpr SignalId kPage = 16;

  struct State {
    Cycle latest = -1;
    Link after;
    std::int32_t missing = 0;
  };
  struct Page {
    SignalId number;
    std::array<State, kPage> states;
  };
  using Sleeper = std::pair<SignalId, sc_core::sc_event*>;

  State& state_of(SignalId id) {
    const auto [place, is_new] = index_.enter(
        id / kPage, [&](std::uint32_t known) { return pages_[known].number == id / kPage; });
    if (is_new) pages_.push_back({id / kPage, {}});
    return pages_[place].states[id % kPage];
  }

  HashIndex index_;
  std::deque<Page> pages_;
  std::vector<Sleeper> sleepers_;
};

class CoreModule : public sc_core::sc_module, public tlm::tlm_bw_transport_if<Protocol>, Outside {
 public:
  SC_HAS_PROCESS(CoreModule);

  tlm::tlm_initiator_socket<32, Protocol> socket{"socket"};

  CoreModule(const sc_core::sc_module_name& name, const ChipFigures& figures, Signals& signals,
             CoreTally& tally, const Observer& observer)
      : sc_module(name), context_{figures, *this, tally, observer}, signals_(signals) {
    socket.bind(*this);
    SC_METHOD(work);
    sensitive << wake_;
    dont_initialize();
  }

  /// Cores are started one after another, in the order of their first blocks.
  void assign(const BlockProgram& block, std::uint32_t number, const Timed& launch_begin,
              bool is_cold) {
    if (blocks_.empty()) {
      const ControlFigures& control = context_.figures.control;
      free_ = launch_begin;
      prepare(control.launch + block.block * control.dispatch + (is_cold ? control.cold_start : 0));
      wake_.notify(sc_core::SC_ZERO_TIME);
    }
    blocks_.emplace_back(&block, number);
  }

  bool idle() const { return blocks_.empty(); }
  const Timed& free() const { return free_; }

 private:
  void work() {
    while (!blocks_.empty()) {
      if (!timer_) {
        const ControlFigures& control = context_.figures.control;
        const bool has_own_head = blocks_.front().first->program.has_own_head;
        prepare(std::max<Cycle>(0, control.block_start - (has_own_head ? control.usual_head : 0)));
        timer_.emplace(context_, *blocks_.front().first, blocks_.front().second, free_);
      }
      if (const std::optional<Cycle> due = timer_->advance(now() + kQuantum)) {
        wake_.notify(sc_time::from_value(*due - now()));
      }
      if (!timer_->done()) return;
      free_ = timer_->end();
      context_.tally.finish = free_.cycle;
      timer_.reset();
      blocks_.pop_front();
    }
  }

  void prepare(Cycle cycles) {
    free_.cycle += cycles;
    for (PipeTally& pipe : context_.tally.pipes.slots) pipe.stalls[Stall::launch] += cycles;
  }

  void transport(Chunk& chunk) override {
    sc_time delay;
    socket->b_transport(chunk, delay);
  }

  void raise(SignalId id, const Timed& when) override { signals_.raise(id, when); }
  std::optional<Timed> await(SignalId id) override { return signals_.await(id, wake_); }

  tlm::tlm_sync_enum nb_transport_bw(Chunk& /*chunk*/, tlm::tlm_phase& /*phase*/,
                                     sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

  BlockTimer::Context context_;
  Signals& signals_;
  sc_core::sc_event wake_;
  std::deque<std::pair<const BlockProgram*, std::uint32_t>> blocks_;
  std::optional<BlockTimer> timer_;
  Timed free_;
};

/// SystemC elaborates once for each context and keeps that in globals. So each timeline has its own
/// context, and installs it for as long as it uses SystemC.
class Turn {
 public:
  explicit Turn(std::unique_ptr<sc_core::sc_simcontext>& context) {
    if (!context) context = std::make_unique<sc_core::sc_simcontext>();
    sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context.get();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    sc_core::sc_curr_simcontext = host_current_;
    sc_core::sc_default_global_context = host_default_;
  }

 private:
  inline static std::mutex mutex_;
  std::scoped_lock<std::mutex> turn_{mutex_};
  sc_core::sc_simcontext* host_current_ = sc_core::sc_curr_simcontext;
  sc_core::sc_simcontext* host_default_ = sc_core::sc_default_global_context;
};

struct Timeline::Model {
  struct Core {
    CoreTally tally;
    bool used = false;
    std::unique_ptr<CoreModule> module;
  };

  void add_cores(const Chip& chip, CoreKind kind, Index count) {
    for (int index = 0; index < count; ++index) {
      const std::string name = std::string(name_of(kind)) + std::to_string(index);
      Core& core = cores[{kind, index}];
      core.module =
          std::make_unique<CoreModule>(name.c_str(), *chip.figures, signals, core.tally, observer);
      core.module->socket.bind(memory->socket);
    }
  }

  double clock_mhz = 0;
  bool is_cold = false;
  std::unique_ptr<sc_core::sc_simcontext> context;
  std::unique_ptr<MemoryModule> memory;
  Signals signals;
  Observer observer;
  std::map<CoreId, Core> cores;
  Timed end;
  std::uint32_t programs = 0;
};

L2Cache empty_l2(const Chip& chip) {
  const SharedFigures& figures = chip.figures->shared;
  return L2Cache(static_cast<Index>(static_cast<double>(chip.l2_bytes) * figures.l2_usable),
                 figures.l2_age_spread);
}

Timeline::Timeline(const Chip& chip, L2Cache& cache, bool is_cold)
    : model_(std::make_unique<Model>()) {
  const Turn turn(model_->context);
  model_->is_cold = is_cold;
  model_->clock_mhz = chip.clock_mhz;
  model_->memory = std::make_unique<MemoryModule>("memory", chip.figures->shared, cache);
  // No module can be added once a launch has run, so all cores are made now.
  model_->add_cores(chip, chip.split ? CoreKind::cube : CoreKind::unified, chip.cube_cores);
  if (chip.split) model_->add_cores(chip, CoreKind::vector, chip.vector_cores);
}

Timeline::~Timeline() {
  const Turn turn(model_->context);
  model_.reset();
}

void Timeline::run(const Launch& launch, const Observer& observer) {
  Model& model = *model_;
  const Turn turn(model.context);
  model.observer = observer;
  model.signals = {};
  for (const BlockProgram& block : launch.programs) {
    for (const SignalUse& use : block.program.signals()) model.signals.expect(use.signal);
    Model::Core& core = model.cores.at(block.core);
    core.used = true;
    core.module->assign(block, model.programs++, model.end, model.is_cold);
  }
  model.is_cold = false;
  sc_core::sc_start();
  for (const auto& [id, core] : model.cores) {
    if (!core.module->idle())
      throw InternalError(to_string(id) + " waits for ever in the timing model");
    model.end.delay_to(core.module->free().cycle, core.module->free().after);
  }
}

Cycle Timeline::now() const { return model_->end.cycle; }

TimingReport Timeline::report() const {
  std::map<CoreId, CoreTally> tallies;
  for (const auto& [id, core] : model_->cores) {
    if (core.used) tallies[id] = core.tally;
  }
  return summarise(tallies, now(), model_->clock_mhz);
}

}  // namespace tiksim::timing
