// What lies behind the C structs of a lane, a node, commands and a hand-over.
#pragma once

#include <larder/larder.hpp>

#include "fields.hpp"
#include "ports.hpp"
#include "settings.hpp"

// A lane, and its node's buffer, which holds nothing between the node's calls.
struct larder_lane {
  larder::Stamp resolve(larder_stamp_t when) const { return when == LARDER_NOW ? lane.stamp() : when; }

  larder::Status append(larder_describe_t describe, const void* reading, larder_stamp_t when) const {
    const larder::Stamp stamp = resolve(when);
    larder_fields fields(buffer, capacity);
    fields.json.put('{');
    describe(&fields, reading);
    if (!fields.json.put('}').fits()) {
      lane.count_refused(1, larder::RefusalCause::bad_reading);
      return larder::Status::too_large;
    }
    const larder::Status status = lane.append_json(buffer, fields.json.size(), stamp);
    return status == larder::Status::bad_json ? larder::Status::bad_description : status;
  }

  larder::Lane<>& lane;
  char* buffer;
  size_t capacity;
};

namespace larder {
namespace c {

struct WholeNode {
  WholeNode(const larder_ports_t& given, char* buffer, size_t size, const LaneOptions& options)
      : ports(given), node(ports.flash, ports.adapter, ports.board, buffer, size, options), main{node, buffer, size} {}

  // The mistakes that a C++ compiler would have caught.
  larder_status_t check(const Config& config) const {
    if (!ports.are_whole()) return LARDER_BAD_PORT;
    if (config.encoder.ops.add == nullptr) return LARDER_NO_ENCODER;
    return config.device == nullptr || config.prefix == nullptr ? LARDER_BAD_NAME : LARDER_OK;
  }

  Ports ports;
  Node<> node;
  larder_lane main;
};

struct AddedLane {
  AddedLane(const LaneOptions& options, const larder_lane& main)
      : lane(options), handle{lane, main.buffer, main.capacity} {}

  Lane<> lane;
  larder_lane handle;
};

struct HandledCommands {
  HandledCommands(NodeBase& node, larder_handler_t its_handler, void* its_context, uint32_t sectors)
      : handler(its_handler), context(its_context), commands(node, *this, sectors) {}

  CommandResult operator()(const Command& command) const {
    const bool is_done = handler(context, reinterpret_cast<const larder_command_t*>(&command));
    return is_done ? CommandResult::done : CommandResult::failed;
  }

  larder_handler_t handler;
  void* context;
  Commands<> commands;
};

// `memory` is laid out by LARDER_HANDOVER_SLOTS.
class DescribedHandover final : public HandoverBase {
 public:
  DescribedHandover(const larder_lane& handle, larder_describe_t describe, size_t reading_size, uint8_t* memory,
                    size_t size)
      : HandoverBase(handle.lane, memory + reading_size, capacity_of(size, reading_size), memory, reading_size),
        handle_(handle),
        describe_(describe),
        reading_(memory) {}

  using HandoverBase::put_bytes;

 private:
  static size_t capacity_of(size_t size, size_t reading_size) {
    return (size - detail::smaller(size, reading_size)) / detail::TickRing::slot_size(reading_size);
  }

  Status append(Stamp when) override { return handle_.append(describe_, reading_, when); }

  const larder_lane& handle_;
  larder_describe_t describe_;
  const void* reading_;
};

}  // namespace c
}  // namespace larder
