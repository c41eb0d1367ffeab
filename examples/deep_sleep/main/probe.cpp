#include "probe.hpp"

#include <esp_adc/adc_oneshot.h>

uint16_t read_probe() {
  const adc_channel_t channel = ADC_CHANNEL_3;  // GPIO 39 on an ESP32, GPIO 3 on a C3
  adc_oneshot_unit_init_cfg_t unit_config = {};
  unit_config.unit_id = ADC_UNIT_1;
  adc_oneshot_chan_cfg_t channel_config = {};
  channel_config.atten = ADC_ATTEN_DB_12;
  channel_config.bitwidth = ADC_BITWIDTH_DEFAULT;

  adc_oneshot_unit_handle_t unit = nullptr;
  if (adc_oneshot_new_unit(&unit_config, &unit) != ESP_OK) return probe_failed;
  int raw = 0;
  const bool is_read = adc_oneshot_config_channel(unit, channel, &channel_config) == ESP_OK &&
                       adc_oneshot_read(unit, channel, &raw) == ESP_OK;
  adc_oneshot_del_unit(unit);
  return is_read ? static_cast<uint16_t>(raw) : probe_failed;
}
