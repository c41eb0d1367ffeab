// What differs from site to site, and from device to device.
#pragma once

constexpr char wifi_name[] = "YOUR-NETWORK";
constexpr char wifi_password[] = "YOUR-PASSWORD";
constexpr char broker_url[] = "mqtts://broker.example:8883";
constexpr char broker_password[] = "YOUR-DEVICE-PASSWORD";
constexpr char device_id[] = "orchard-18";  // each device needs its own
