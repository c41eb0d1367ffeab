// The results of calls. larder/status.hpp says what each means.
#pragma once

// NOLINTBEGIN(modernize-use-using): this is C

typedef enum {
  LARDER_OK,
  LARDER_END,
  LARDER_FULL,
  LARDER_TOO_LARGE,
  LARDER_BAD_JSON,
  LARDER_BAD_NAME,
  LARDER_BAD_CONFIG,
  LARDER_BAD_GEOMETRY,
  LARDER_NOT_BEGUN,
  LARDER_BLANK,
  LARDER_FOREIGN,
  LARDER_NEWER_FORMAT,
  LARDER_OTHER_LAYOUT,
  LARDER_FLASH_ERROR,
  LARDER_BAD_DESCRIPTION,
  LARDER_BUFFER_TOO_SMALL,
  LARDER_MAX_MESSAGE_TOO_SMALL,
  LARDER_LANE_ADDED_TWICE,
  LARDER_LANES_SHARE_NAME,
  LARDER_CANNOT_CONNECT,
  LARDER_BAD_TOPIC,
  LARDER_ECHO_NEEDS_TOPIC,
  LARDER_KEYS_TOO_LONG,

  // Only the C interface returns these.
  LARDER_BAD_PORT = 100,  // a port lacks a function that it must have
  LARDER_NO_ENCODER       // the settings did not come from larder_default_config()
} larder_status_t;

// A phrase for a log.
const char* larder_status_text(larder_status_t status);

// NOLINTEND(modernize-use-using)
