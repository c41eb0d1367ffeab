// Instantiates the adapters whose clients come in more than one shape. It is never linked.
#include <larder/forward/thingsboard.hpp>
#include <larder/mqtt/coremqtt.hpp>
#include <larder/mqtt/esp_mqtt.hpp>
#include <larder/mqtt/lwip_mqtt.hpp>
#include <larder/mqtt/pubsubclient.hpp>

struct Network {
  bool open();
  void close();
};

template class larder::EspMqttAdapter<>;
template class larder::CoreMqttAdapter<Network>;
template class larder::LwipMqttAdapter<>;
