// In a mixed launch the vector cores are clients: they send work to their cube core, which replies.
#pragma once

#include <list>
#include <memory>

#include "tiksim/ascendc/bridge.hpp"

namespace tiksim::ascendc::matmul {

class Multiplier;

struct Message {
  /// A tile that waits in L0C keeps the other client out.
  enum class L0c : std::uint8_t { takes, gives_back };

  Index sender;
  L0c l0c = L0c::gives_back;
  bool is_joint = false;            ///< It is done once, when both clients have sent it.
  std::function<void()> work = {};  ///< Without any, the sender leaves.
};

/// That of one block, in the order of sending.
struct Mailbox {
  std::list<Message> messages;
  Index clients = 0;
};

/// What one core has of Matmul.
struct CoreState {
  Mailbox* mailbox = nullptr;  ///< Null unless the launch is mixed.
  bool is_client = false;
  Index objects = 0;
  Index matrices = 0;
  std::shared_ptr<Multiplier> multiplier;
  Call last_call{};

  /// For the end of a TPipe or of the kernel, where `End` may not have been called.
  void wait_until_idle() const;
};

/// The message follows the client's earlier stores.
void send(Message message, const Call& at);
/// Once `pipe` has done its work so far. Each object has its own count of replies.
void reply(Index client, Index object, Pipe pipe, const Call& at);
void wait_for_reply(Index object, const Call& at);

}  // namespace tiksim::ascendc::matmul
