// A user's program in C, which sees Larder only through the larder::c target.
#include <larder/larder.h>

int main(void) {
  static larder_node_t node;
  static char buffer[1024];
  static const larder_ports_t no_ports;
  const larder_config_t config = larder_default_config("sensor-1", larder_compact_encoder());
  larder_node_init(&node, &no_ports, buffer, sizeof buffer, NULL);
  const larder_status_t status = larder_begin(&node, &config);
  larder_poll(&node);
  return status == LARDER_BAD_PORT ? 0 : 1;
}
