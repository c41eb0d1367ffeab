// The functions of larder/larder.h. Each passes its call on to the C++ library.
#include "objects.hpp"

using namespace larder;
using namespace larder::c;

namespace {

WholeNode& whole(larder_node_t* node) { return object_in<WholeNode>(node); }
Node<>& of(larder_node_t* node) { return whole(node).node; }
const Node<>& of(const larder_node_t* node) { return object_in<const WholeNode>(node).node; }
Commands<>& of(larder_commands_t* commands) { return object_in<HandledCommands>(commands).commands; }
const Commands<>& of(const larder_commands_t* commands) { return object_in<const HandledCommands>(commands).commands; }
const Command& of(const larder_command_t* command) { return object_in<const Command>(command); }
DescribedHandover& of(larder_handover_t* handover) { return object_in<DescribedHandover>(handover); }

}  // namespace

// c/status.h

const char* larder_status_text(larder_status_t status) {
  if (status == LARDER_BAD_PORT) return "a port lacks a function that it must have";
  if (status == LARDER_NO_ENCODER) return "the settings have no encoder: start from larder_default_config()";
  return Status(static_cast<Status::Code>(status)).c_str();
}

// c/ports.h

bool larder_inbox_message(larder_inbox_t* inbox, const char* topic, const void* payload, size_t size) {
  return object_in<Inbox>(inbox).on_message(topic, payload, size);
}

void larder_inbox_puback(larder_inbox_t* inbox, uint32_t tag) { object_in<Inbox>(inbox).on_puback(tag); }

// c/config.h

larder_encoder_t larder_json_encoder() { return to_c(larder_encoder()); }
larder_encoder_t larder_compact_encoder() { return to_c(compact_encoder()); }

larder_encoder_t larder_plain_encoder(const char* topic, const larder_plain_keys_t* keys, bool retain) {
  Encoder encoder = plain_encoder(topic, from_c(keys));
  encoder.retain = retain;
  return to_c(encoder);
}

larder_encoder_t larder_with_history(larder_encoder_t plain, const char* history_topic) {
  Encoder encoder = from_c(plain);
  encoder.history_topic = history_topic;
  return to_c(encoder);
}

larder_pace_t larder_field_pace() { return copy_pace<larder_pace_t>(field_pace()); }
larder_pace_t larder_eager_pace() { return copy_pace<larder_pace_t>(eager_pace()); }

larder_config_t larder_default_config(const char* device, larder_encoder_t encoder) {
  larder_config_t config = larder_config_t();
  copy_config(config, Config(device, from_c(encoder)));
  config.encoder = encoder;
  return config;
}

// c/fields.h

void larder_field_int(larder_fields_t* fields, const char* name, int64_t value) {
  larder_field_fixed(fields, name, value, 0);
}

void larder_field_uint(larder_fields_t* fields, const char* name, uint64_t value) { fields->next(name).number(value); }

void larder_field_fixed(larder_fields_t* fields, const char* name, int64_t value, uint8_t decimals) {
  fields->next(name).signed_number(value, decimals);
}

void larder_field_float(larder_fields_t* fields, const char* name, float value) { fields->real(name, value); }
void larder_field_double(larder_fields_t* fields, const char* name, double value) { fields->real(name, value); }

void larder_field_flag(larder_fields_t* fields, const char* name, bool value) {
  fields->next(name).raw(value ? "true" : "false");
}

void larder_field_null(larder_fields_t* fields, const char* name) { fields->next(name).raw("null"); }

void larder_field_text(larder_fields_t* fields, const char* name, const char* text, size_t size) {
  if (text == nullptr) return larder_field_null(fields, name);
  detail::write_text(fields->next(name), reinterpret_cast<const uint8_t*>(text), size);
}

void larder_field_array(larder_fields_t* fields, const char* name) {
  fields->next(name).put('[');
  fields->is_first = true;
}

void larder_field_array_end(larder_fields_t* fields) {
  fields->json.put(']');
  fields->is_first = false;
}

// c/lane.h

larder_stamp_t larder_stamp(larder_lane_t* lane) { return lane->lane.stamp(); }
larder_stamp_t larder_stamp_at(larder_lane_t* lane, uint32_t tick_ms) { return lane->lane.stamp_at(tick_ms); }
larder_stamp_t larder_at_unix_ms(int64_t unix_ms) { return at_unix_ms(unix_ms); }

larder_status_t larder_append(larder_lane_t* lane, larder_describe_t describe, const void* reading,
                              larder_stamp_t when) {
  return to_c(lane->append(describe, reading, when));
}

larder_status_t larder_append_json(larder_lane_t* lane, const char* text, size_t size, larder_stamp_t when) {
  return to_c(lane->lane.append_json(text, size, lane->resolve(when)));
}

larder_status_t larder_append_bytes(larder_lane_t* lane, const void* data, size_t size, larder_stamp_t when) {
  return to_c(lane->lane.append_bytes(data, size, lane->resolve(when)));
}

void larder_count_refused(larder_lane_t* lane, uint32_t count) { lane->lane.count_refused(count); }
larder_stats_t larder_lane_stats(const larder_lane_t* lane) { return to_c(lane->lane.stats()); }

// c/node.h

void larder_node_init(larder_node_t* node, const larder_ports_t* ports, char* buffer, size_t size,
                      const larder_lane_options_t* main) {
  new (place_for<WholeNode>(node)) WholeNode(*ports, buffer, size, from_c(main));
}

larder_lane_t* larder_main_lane(larder_node_t* node) { return &whole(node).main; }

larder_lane_t* larder_add_lane(larder_node_t* node, larder_lane_memory_t* memory, const larder_lane_options_t* options,
                               uint32_t sectors) {
  AddedLane* const added = new (place_for<AddedLane>(memory)) AddedLane(from_c(options), whole(node).main);
  of(node).add(added->lane, sectors);
  return &added->handle;
}

larder_status_t larder_begin(larder_node_t* node, const larder_config_t* config) {
  const Config settings = from_c(*config);
  const larder_status_t mistake = whole(node).check(settings);
  return mistake != LARDER_OK ? mistake : to_c(of(node).begin(settings));
}

larder_status_t larder_format(larder_node_t* node, const larder_config_t* config) {
  const Config settings = from_c(*config);
  const larder_status_t mistake = whole(node).check(settings);
  return mistake != LARDER_OK ? mistake : to_c(of(node).format(settings));
}

void larder_free_on_puback(larder_node_t* node) { of(node).free_on_puback(whole(node).ports.adapter); }
void larder_free_on_echo(larder_node_t* node) { of(node).free_on_echo(); }
bool larder_suggest_time(larder_node_t* node, int64_t unix_ms) { return of(node).suggest_time(unix_ms); }

void larder_poll(larder_node_t* node) { of(node).poll(); }
uint32_t larder_quiet_ms(const larder_node_t* node) { return of(node).quiet_ms(); }

bool larder_on_message(larder_node_t* node, const char* topic, const void* payload, size_t size) {
  return of(node).on_message(topic, payload, size);
}

bool larder_set_time(larder_node_t* node, int64_t unix_ms, uint32_t error_ms) {
  return of(node).set_time(unix_ms, error_ms);
}

larder_time_t larder_time(larder_node_t* node) {
  const Time now = of(node).time();
  return larder_time_t{now.unix_ms, static_cast<larder_time_quality_t>(now.quality)};
}

bool larder_may_sleep(larder_node_t* node) { return of(node).may_sleep(); }
void larder_sleep(larder_node_t* node, uint32_t wake_in_s) { of(node).sleep(wake_in_s); }
larder_health_t larder_health(const larder_node_t* node) { return static_cast<larder_health_t>(of(node).health()); }
const char* larder_health_text(larder_health_t health) { return describe(static_cast<Health>(health)); }
uint32_t larder_outstanding(const larder_node_t* node) { return of(node).outstanding(); }
larder_stats_t larder_totals(const larder_node_t* node) { return to_c(of(node).totals()); }

// c/commands.h

void larder_commands_init(larder_commands_t* commands, larder_node_t* node, larder_handler_t handler, void* context,
                          uint32_t sectors) {
  new (place_for<HandledCommands>(commands)) HandledCommands(of(node), handler, context, sectors);
}

bool larder_commands_are_busy(const larder_commands_t* commands) { return of(commands).is_busy(); }
uint32_t larder_commands_ignored(const larder_commands_t* commands) { return of(commands).ignored(); }
bool larder_commands_have_lost_ids(const larder_commands_t* commands) { return of(commands).has_lost_ids(); }
void larder_commands_resume(larder_commands_t* commands) { of(commands).resume(); }

const char* larder_command_name(const larder_command_t* command) { return of(command).name(); }

const char* larder_command_args(const larder_command_t* command, size_t* size) {
  *size = of(command).args().size;
  return of(command).args().data;
}

bool larder_command_has(const larder_command_t* command, const char* key) { return of(command).has(key); }

bool larder_command_int(const larder_command_t* command, const char* key, int64_t least, int64_t most, int64_t* value) {
  int64_t found = 0;
  if (!of(command).get(key, found) || found < least || found > most) return false;
  *value = found;
  return true;
}

bool larder_command_double(const larder_command_t* command, const char* key, double* value) {
  return of(command).get(key, *value);
}

bool larder_command_flag(const larder_command_t* command, const char* key, bool* value) {
  return of(command).get(key, *value);
}

bool larder_command_text(const larder_command_t* command, const char* key, char* value, size_t capacity) {
  return of(command).get(key, value, capacity);
}

// c/wake.h

larder_wake_plan_t larder_default_wake_plan() { return copy_wake_plan<larder_wake_plan_t>(WakePlan()); }

void larder_wake_start(larder_wake_t* wake, larder_node_t* node, larder_carry_t* carry,
                       const larder_wake_plan_t* plan) {
  // Not constructed: the carry holds what the last wake left in it.
  Carry& kept = *static_cast<Carry*>(place_for<Carry>(carry).address);
  new (place_for<Wake>(wake)) Wake(of(node), kept, copy_wake_plan<WakePlan>(*plan));
}

bool larder_wake_is_due(const larder_wake_t* wake) { return object_in<const Wake>(wake).is_due(); }
bool larder_wake_poll(larder_wake_t* wake) { return object_in<Wake>(wake).poll(); }
uint32_t larder_wake_finish(larder_wake_t* wake) { return object_in<Wake>(wake).finish(); }

// c/handover.h

void larder_handover_init(larder_handover_t* handover, larder_lane_t* lane, larder_describe_t describe,
                          size_t reading_size, void* slots, size_t size) {
  new (place_for<DescribedHandover>(handover))
      DescribedHandover(*lane, describe, reading_size, static_cast<uint8_t*>(slots), size);
}

bool larder_handover_put(larder_handover_t* handover, const void* reading, uint32_t tick_ms) {
  return of(handover).put_bytes(reading, tick_ms);
}

larder_status_t larder_handover_drain(larder_handover_t* handover) { return to_c(of(handover).drain()); }

uint32_t larder_handover_turned_away(const larder_handover_t* handover) {
  return object_in<const DescribedHandover>(handover).turned_away();
}
