// What a node runs on: flash, an MQTT client and a board. Each port is a struct of functions, which are given its
// `context`. The contracts are in larder/flash/contract.hpp, larder/mqtt/adapter.hpp and larder/board.hpp.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-use-using): this is C

typedef struct {
  uint32_t sector_size;   // the erase unit: 512 bytes or more, and a multiple of program_size
  uint32_t sector_count;  // 0 if the driver could not find its region
  uint16_t program_size;  // the program unit: a power of two up to 256
  uint8_t erased_value;   // 0xFF or 0x00
} larder_geometry_t;

// Offsets and sectors count from the start of the region. A function returns false if it failed.
typedef struct {
  void* context;
  larder_geometry_t (*geometry)(void* context);
  bool (*read)(void* context, uint32_t offset, void* out, size_t size);
  bool (*program)(void* context, uint32_t offset, const void* data, size_t size);
  bool (*erase)(void* context, uint32_t sector);
  bool (*is_blank)(void* context, uint32_t offset, size_t size);  // may be null
  bool (*sync)(void* context);                                    // may be null
  const void* built_in;  // leave it null: only the ports that Larder supplies use it
} larder_flash_t;

typedef enum { LARDER_LINK_DOWN, LARDER_LINK_CONNECTING, LARDER_LINK_UP } larder_link_t;

typedef struct {
  const char* topic;
  const char* payload;
  size_t size;
  uint32_t expiry_s;  // message expiry, for a client that has MQTT 5; 0 for none
  uint32_t tag;       // not 0: send at QoS 1, and report the PUBACK. 0: QoS 0 is enough
  bool retain;
} larder_message_t;

// The session is persistent. The will goes at QoS 0.
typedef struct {
  const char* client_id;
  const char* will_topic;  // null for no will
  const char* will_payload;
  uint32_t expiry_s;  // session expiry, for a client that has MQTT 5
  uint16_t keep_alive_s;
  bool retain_will;
} larder_session_t;

// An adapter's poll gives what has arrived to the inbox. larder_inbox_message() returns true if it was for Larder.
typedef struct larder_inbox larder_inbox_t;
bool larder_inbox_message(larder_inbox_t* inbox, const char* topic, const void* payload, size_t size);
void larder_inbox_puback(larder_inbox_t* inbox, uint32_t tag);

// The arguments of subscribe, publish and connect point into the node's buffer, so those functions must not append.
typedef struct {
  void* context;
  larder_link_t (*poll)(void* context, larder_inbox_t* inbox);
  bool (*subscribe)(void* context, const char* filter);  // at QoS 1
  bool (*publish)(void* context, const larder_message_t* message);
  void (*connect)(void* context, const larder_session_t* session);  // may be null, unless config.run_connection is set
  void (*disconnect)(void* context);                                // may be null, unless config.run_connection is set
  uint32_t (*max_message)(void* context);  // may be null. The bytes in the largest MQTT packet; 0 for no limit
  const void* built_in;                    // as for the flash
} larder_adapter_t;

// Either figure is 0 if it is not known. larder/clock/tick_quality.hpp explains them.
typedef struct {
  uint32_t tolerance_ppm;
  uint32_t stability_ppm;
} larder_tick_quality_t;

typedef struct {
  void* context;
  uint32_t (*tick_ms)(void* context);  // counts from anywhere, is never set, and may wrap
  uint32_t (*entropy)(void* context);  // differs from device to device and from boot to boot
  uint32_t (*tick_id)(void* context);  // may be null. It changes when the count may have jumped
  const void* built_in;                // as for the flash
} larder_board_t;

typedef struct {
  larder_flash_t flash;
  larder_adapter_t adapter;
  larder_board_t board;
} larder_ports_t;

// NOLINTEND(modernize-use-using)
