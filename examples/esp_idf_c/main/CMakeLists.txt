idf_component_register(SRCS main.c wifi.c REQUIRES larder mqtt mbedtls esp_event esp_netif esp_wifi nvs_flash)
