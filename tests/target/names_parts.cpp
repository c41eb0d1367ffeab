// Firmware for named_parts, which links one or two of these functions at a time. Each names one part.
#include <larder/larder.hpp>

extern larder::FlashPort flash;
extern larder::AdapterPort adapter;
extern larder::BoardPort board;
extern char buffer[1024];
extern larder::Carry carry;
extern larder::Node<>& elsewhere;

namespace {

template <class Value>
struct Level {
  Value value;
  void describe(larder::Fields& fields) const;
};

template <>
void Level<int16_t>::describe(larder::Fields& fields) const {
  fields.integer("level", value);
}

template <>
void Level<float>::describe(larder::Fields& fields) const {
  fields.real("level", value);
}

template <class Value>
void run(const larder::Config& config, void (*set_up)(larder::Node<Level<Value>>&) = nullptr) {
  larder::Node<Level<Value>> node(flash, adapter, board, buffer);
  if (set_up != nullptr) set_up(node);
  node.begin(config);
  node.append(Level<Value>{1});
  node.poll();
}

larder::CommandResult obey(const larder::Command& /*command*/) { return larder::CommandResult::done; }

}  // namespace

extern "C" {
void name_json_wire() { run<int16_t>("probe"); }
void name_compact_wire() { run<int16_t>(larder::Config("probe", larder::compact_encoder())); }
void name_floats() { run<float>("probe"); }
void name_commands() { const larder::Commands<> commands(elsewhere, obey); }
void name_wake() { larder::Wake(elsewhere, carry).poll(); }

void name_retention(larder::LaneOptions& options) { options.max_age_s = 60; }
void name_run_connection(larder::Config& config) { config.run_connection = true; }
// A constant would go in a section that all of this file shares.
void name_fixed_topics(larder::Config& config, const char* receipts) { config.topics = {"up", receipts}; }

void name_plain() {
  run<int16_t>(larder::Config("probe", larder::plain_encoder("farm/probe")),
               [](larder::Node<Level<int16_t>>& node) { node.free_on_echo(); });
}
}
