#include "ascendc/matmul/service.hpp"

#include "ascendc/matmul/multiplier.hpp"

namespace tiksim::ascendc {
namespace matmul {
namespace {

void serve(Core& core, Mailbox& mailbox, const Call& at) {
  std::list<Message> arrived;
  std::optional<Index> holder;  // Of L0C.
  std::optional<Message> joint;
  for (Index staying = mailbox.clients; staying > 0;) {
    const auto next = std::ranges::find_if(arrived, [&](const Message& message) {
      return message.sender == holder.value_or(message.sender);
    });
    if (next == arrived.end()) {
      core.issue(isa::CrossCoreWait{isa::kMessageFlag, true}, at);
      arrived.splice(arrived.end(), mailbox.messages, mailbox.messages.begin());
      continue;
    }
    Message message = std::move(*next);
    arrived.erase(next);
    if (message.is_joint && mailbox.clients > 1) {
      if (!joint) {
        joint = std::move(message);
        holder = 1 - joint->sender;
        continue;
      }
      if (message.sender != 0) message = std::move(*joint);
      joint.reset();
    }
    holder = message.l0c == Message::L0c::takes ? std::optional(message.sender) : std::nullopt;
    if (message.work) {
      message.work();
    } else {
      --staying;
    }
  }
}

}  // namespace

void CoreState::wait_until_idle() const {
  if (multiplier) multiplier->wait_until_idle(last_call);
}

void send(Message message, const Call& at) {
  Core& core = Core::current();
  core.matmul.mailbox->messages.push_back(std::move(message));
  core.issue(isa::CrossCoreSet{CrossCore::cube_vector, Pipe::MTE3, isa::kMessageFlag, false, 0},
             at);
}

void reply(Index client, Index object, Pipe pipe, const Call& at) {
  Core::current().issue(isa::CrossCoreSet{CrossCore::cube_vector, pipe, isa::kMessageFlag + object,
                                          false, 1 + client},
                        at);
}

void wait_for_reply(Index object, const Call& at) {
  Core::current().issue(isa::CrossCoreWait{isa::kMessageFlag + object, true}, at);
}

}  // namespace matmul

bool start_matmul_service(const Call& at) {
  Core& core = Core::current();
  if (!core.is_cube()) {
    if (!core.is_mixed()) {
      core.stop(Kind::unsupported,
                "Matmul needs a cube core, but this launch has none. Check the kernel's type", at);
    }
    core.matmul.is_client = true;
  } else if (core.is_mixed()) {
    matmul::serve(core, *core.matmul.mailbox, at);
  }
  return core.is_cube() && core.is_mixed();
}

void leave_matmul_service(const Call& at) {
  if (std::exchange(Core::current().matmul.is_client, false)) matmul::send({sub_block_index()}, at);
}

}  // namespace tiksim::ascendc
