idf_component_register(SRCS main.cpp probe.cpp wifi.cpp
                       REQUIRES larder mqtt mbedtls esp_adc esp_event esp_netif esp_wifi nvs_flash)
