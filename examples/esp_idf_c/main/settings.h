// What differs from site to site, and from device to device.
#pragma once

#define WIFI_NAME "YOUR-NETWORK"
#define WIFI_PASSWORD "YOUR-PASSWORD"
#define BROKER_URL "mqtts://broker.example:8883"
#define BROKER_PASSWORD "YOUR-DEVICE-PASSWORD"
#define DEVICE_ID "pump-3"  // each device needs its own
#define SAMPLE_EVERY_MS 60000
