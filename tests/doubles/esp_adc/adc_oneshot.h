// A double of ESP-IDF's analogue converter, which always reads 1234.
#pragma once

#include "../esp_err.h"

// NOLINTBEGIN(readability-identifier-naming): the names are ESP-IDF's
enum adc_unit_t { ADC_UNIT_1 };
enum adc_channel_t { ADC_CHANNEL_3 = 3 };
enum adc_atten_t { ADC_ATTEN_DB_0, ADC_ATTEN_DB_12 = 3 };
enum adc_bitwidth_t { ADC_BITWIDTH_DEFAULT };

struct adc_oneshot_unit_init_cfg_t {
  adc_unit_t unit_id;
};

struct adc_oneshot_chan_cfg_t {
  adc_atten_t atten;
  adc_bitwidth_t bitwidth;
};

using adc_oneshot_unit_handle_t = struct adc_oneshot_unit_ctx_t*;
// NOLINTEND(readability-identifier-naming)

inline esp_err_t adc_oneshot_new_unit(const adc_oneshot_unit_init_cfg_t* /*config*/,
                                      adc_oneshot_unit_handle_t* /*unit*/) {
  return ESP_OK;
}

inline esp_err_t adc_oneshot_config_channel(adc_oneshot_unit_handle_t /*unit*/, adc_channel_t /*channel*/,
                                            const adc_oneshot_chan_cfg_t* /*config*/) {
  return ESP_OK;
}

inline esp_err_t adc_oneshot_read(adc_oneshot_unit_handle_t /*unit*/, adc_channel_t /*channel*/, int* raw) {
  *raw = 1234;
  return ESP_OK;
}

inline esp_err_t adc_oneshot_del_unit(adc_oneshot_unit_handle_t /*unit*/) { return ESP_OK; }
