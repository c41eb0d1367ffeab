#include "command/order.hpp"

#include <fmt/core.h>
#include <mosquitto.h>

#include <larder/commands/command_wire.hpp>
#include <larder/node/config.hpp>
#include <larder/server/checksums.hpp>
#include <nlohmann/json.hpp>
#include <random>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

// A day under the device's limit, so that clocks which differ do not matter.
constexpr std::int64_t longest_order_s = max_command_life_ms / 1000 - 86400;

std::string option_as_json(const std::string& text, const char* option) try {
  if (text.empty()) throw Failure(EX_USAGE, fmt::format("{} is empty", option));
  return nlohmann::json(text).dump();
} catch (const nlohmann::json::type_error&) {
  throw Failure(EX_USAGE, fmt::format("{} is not UTF-8 text", option));
}

std::string quoted_command_id(const std::string& id) {
  std::string text = option_as_json(id, "--id");
  if (text.size() - 2 > max_command_id_size) {
    throw Failure(EX_USAGE, fmt::format("--id is longer than {} bytes", max_command_id_size));
  }
  return text;
}

// Without white space, as the device's buffer is small.
std::string compact_command_args(const std::string& text) try {
  const auto args = nlohmann::ordered_json::parse(text, [](int depth, auto event, const auto& /*value*/) {
    using Event = decltype(event);
    // The command itself is the outermost level.
    if ((event == Event::object_start || event == Event::array_start) && depth + 2 > int{max_json_depth}) {
      throw Failure(EX_DATAERR, fmt::format("ARGS nests deeper than {} levels", max_json_depth - 1));
    }
    return true;
  });
  if (!args.is_object()) throw Failure(EX_DATAERR, R"(ARGS must be a JSON object, such as '{"seconds":30}')");
  return args.dump();
} catch (const nlohmann::json::exception& error) {
  throw Failure(EX_DATAERR, fmt::format("ARGS is not JSON: {}", error.what()));
}

std::int64_t command_expiry_ms(const CommandOptions& options, std::int64_t now_ms) {
  if (!options.expires_at_ms) {
    if (options.expires_in_s >= 1 && options.expires_in_s <= longest_order_s)
      return now_ms + options.expires_in_s * 1000;
    throw Failure(EX_USAGE, fmt::format("--expires-in is 1 to {} seconds (30 days)", longest_order_s));
  }
  constexpr std::int64_t year_2001_ms = 1'000'000'000'000;  // anything less was meant as seconds
  const std::int64_t at_ms = *options.expires_at_ms;
  if (at_ms >= year_2001_ms && at_ms <= now_ms + longest_order_s * 1000) return at_ms;
  throw Failure(EX_USAGE, "--expires-at is a Unix time in milliseconds, at most 30 days ahead");
}

}  // namespace

size_t CommandOrder::packet_size() const {
  const size_t remaining = 2 + command_topic.size() + 2 + payload.size();  // the topic's length, and the packet id
  size_t size = 2 + remaining;
  for (size_t rest = remaining >> 7; rest != 0; rest >>= 7) ++size;
  return size;
}

CommandOrder compose_order(const CommandOptions& options, std::int64_t now_ms) {
  const std::string root = device_root(options.prefix, options.device);
  CommandOrder order;
  order.id = options.id.value_or(random_hex_id());
  order.expires_ms = command_expiry_ms(options, now_ms);
  // The id comes last, so a cut that takes the checksum's key and more leaves no command that could run under this id.
  const std::string id = quoted_command_id(order.id);
  order.payload = server::with_checksum(
      options.device + "/down/command",
      fmt::format(R"({{"expires":{},"name":{},"args":{},"id":{}}})", order.expires_ms,
                  option_as_json(options.name, "NAME"), compact_command_args(options.args.value_or("{}")), id));
  order.prefix_size = options.prefix.size() + 1;
  order.command_topic = root + "down/command";
  order.result_topic = root + "up/result";
  order.link_topic = root + "up/link";
  return order;
}

std::string device_root(const std::string& prefix, const std::string& device) {
  if (!is_valid_name(device.c_str())) {
    throw Failure(EX_USAGE, "--device is 1 to 64 characters of A-Z a-z 0-9 _ . : -");
  }
  if (!is_valid_prefix(prefix.c_str()) ||
      mosquitto_validate_utf8(prefix.data(), static_cast<int>(prefix.size())) != MOSQ_ERR_SUCCESS) {
    throw Failure(EX_USAGE, "--prefix is up to 128 bytes of topic levels, without + or # or a final /");
  }
  return fmt::format("{}/{}/", prefix, device);
}

std::string random_hex_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace larder::cli
