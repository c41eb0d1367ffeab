// Instantiates the whole esp-mqtt adapter, for each shape of the client's interface.
#include <larder/mqtt/esp_mqtt.hpp>

template class larder::EspMqttAdapter<>;
static_assert(larder::AdapterTraits<larder::EspMqttAdapter<>>::can_connect, "It can run the connection");
