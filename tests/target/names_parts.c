// The firmware of names_parts.cpp, in C.
#include <larder/larder.h>

extern larder_ports_t ports;
static larder_node_t node;
static char buffer[1024];

static void describe_integer(larder_fields_t* fields, const void* reading) {
  larder_field_int(fields, "level", *(const int*)reading);
}

static void describe_float(larder_fields_t* fields, const void* reading) {
  larder_field_float(fields, "level", (float)*(const int*)reading);
}

static void run(larder_encoder_t encoder, larder_describe_t describe, void (*set_up)(larder_node_t*)) {
  const larder_config_t config = larder_default_config("probe", encoder);
  const int level = 1;
  larder_node_init(&node, &ports, buffer, sizeof buffer, NULL);
  if (set_up != NULL) set_up(&node);
  larder_begin(&node, &config);
  larder_append(larder_main_lane(&node), describe, &level, LARDER_NOW);
  larder_poll(&node);
}

static bool obey(void* context, const larder_command_t* command) { return context != command; }

void name_json_wire(void) { run(larder_json_encoder(), describe_integer, NULL); }
void name_compact_wire(void) { run(larder_compact_encoder(), describe_integer, NULL); }
void name_floats(void) { run(larder_json_encoder(), describe_float, NULL); }
void name_plain(void) { run(larder_plain_encoder("farm/probe", NULL, false), describe_integer, larder_free_on_echo); }

void name_commands(void) {
  static larder_commands_t commands;
  larder_commands_init(&commands, &node, obey, NULL, 4);
}

void name_wake(void) {
  static larder_carry_t carry;
  static larder_wake_t wake;
  const larder_wake_plan_t plan = larder_default_wake_plan();
  larder_wake_start(&wake, &node, &carry, &plan);
  larder_wake_poll(&wake);
}
