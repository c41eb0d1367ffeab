#include "firmware.h"

#include <string.h>

void describe_probe(larder_fields_t* fields, const void* reading) {
  const probe_t* probe = reading;
  larder_field_fixed(fields, "temp_c", probe->temp_c, 1);
  larder_field_int(fields, "least", probe->least);
  larder_field_uint(fields, "most", probe->most);
  larder_field_float(fields, "battery_v", probe->battery_v);
  larder_field_double(fields, "latitude", probe->latitude);
  larder_field_flag(fields, "is_open", probe->is_open);
  larder_field_text(fields, "site", probe->site, sizeof probe->site);
  larder_field_array(fields, "depths");
  for (size_t i = 0; i < sizeof probe->depths; ++i) {
    if (probe->depths[i] == 0xFF) {
      larder_field_null(fields, NULL);
    } else {
      larder_field_int(fields, NULL, probe->depths[i]);
    }
  }
  larder_field_array_end(fields);
  larder_field_null(fields, "spare");
}

static bool on_command(void* context, const larder_command_t* command) {
  order_t* order = context;
  size_t size = 0;
  const char* args = larder_command_args(command, &size);
  ++order->runs;
  memcpy(order->args, args, size < sizeof order->args ? size : 0);
  order->has_note = larder_command_has(command, "note");
  larder_command_text(command, "note", order->note, sizeof order->note);
  larder_command_double(command, "flow", &order->flow);
  larder_command_flag(command, "slow", &order->is_slow);
  return strcmp(larder_command_name(command), "open") == 0 &&
         larder_command_int(command, "seconds", 1, 3600, &order->seconds);
}

void set_up_firmware(firmware_t* firmware, const larder_ports_t* ports) {
  const larder_lane_options_t alarms = {.name = "alarms", .priority = 1};
  larder_node_init(&firmware->node, ports, firmware->buffer, sizeof firmware->buffer, NULL);
  firmware->main = larder_main_lane(&firmware->node);
  firmware->alarms = larder_add_lane(&firmware->node, &firmware->alarms_memory, &alarms, 2);
  larder_commands_init(&firmware->commands, &firmware->node, on_command, &firmware->order, 4);
  larder_handover_init(&firmware->handover, firmware->main, describe_probe, sizeof(probe_t), &firmware->slots,
                       sizeof firmware->slots);
}

static larder_geometry_t geometry(void* cells) {
  (void)cells;
  return (larder_geometry_t){4096, FIRMWARE_FLASH_SIZE / 4096, 1, 0xFF};
}

static bool read_cells(void* cells, uint32_t offset, void* out, size_t size) {
  memcpy(out, (uint8_t*)cells + offset, size);
  return true;
}

static bool program(void* cells, uint32_t offset, const void* data, size_t size) {
  for (size_t i = 0; i < size; ++i) ((uint8_t*)cells)[offset + i] &= ((const uint8_t*)data)[i];
  return true;
}

static bool erase(void* cells, uint32_t sector) {
  memset((uint8_t*)cells + (size_t)sector * 4096, 0xFF, 4096);
  return true;
}

larder_flash_t flash_over(uint8_t* cells) {
  return (larder_flash_t){
      .context = cells, .geometry = geometry, .read = read_cells, .program = program, .erase = erase};
}
