// A user's component, which sees Larder only through REQUIRES.
#include <larder/larder.hpp>
#include <larder/mqtt/esp_mqtt.hpp>

static_assert(larder::AdapterTraits<larder::EspMqttAdapter<>>::can_connect, "the adapter must suit this ESP-IDF");
