// A sensor that is reset again and again. Its MQTT client is a bridge on the host, at the other end of the UART.
//
//   to the host:    boot FUSE | subscribe FILTER | publish TOPIC PAYLOAD | accepted N SEQ | refused N 0
//                   | idle HEAD WEAR
//   from the host:  take N | message TOPIC PAYLOAD | report
//
// Payloads are escaped. With COMPACT_WIRE it speaks that wire.
#include <larder/larder.hpp>

#include "escape.hpp"
#include "fuse.hpp"

namespace {

struct Sample {
  uint32_t n;
  int16_t temp_c;
  float half;

  void describe(larder::Fields& fields) const {
    fields.integer("n", n);
    fields.fixed("temp_c", temp_c, 1);
    fields.real("half", half);
  }
};

struct Board {
  uint32_t tick_ms() { return chip::micros() / 1000; }  // no boot lasts until micros() wraps
  uint32_t entropy() { return chip::noise(); }
};

Fuse fuse;

// What arrives is handed to the node by run().
struct UartAdapter {
  larder::LinkState poll(larder::Inbox& /*inbox*/) { return larder::LinkState::up; }

  bool subscribe(const char* filter) {
    chip::say("subscribe", filter);
    return true;
  }

  bool publish(const larder::Message& message) {
    chip::send(chip::line_start);
    chip::send("publish ");
    chip::send(message.topic);
    chip::send(' ');
    for (size_t i = 0; i < message.size; ++i) {
      if (fuse.ends_at(Fuse::uart_byte)) chip::reset();
      escape(message.payload[i], [](char byte) { chip::send(byte); });
    }
    chip::send('\n');
    return true;
  }
};

larder::FlashPort flash = fused_flash(fuse);
Board board;
UartAdapter adapter;
char buffer[2048];
larder::Node<Sample> node(flash, adapter, board, buffer);

void say_numbers(const char* word, uint32_t first, uint32_t second) {
  char text[32] = {};
  larder::JsonWriter(text, sizeof text - 1).member("", first).member(" ", second);
  chip::say(word, text);
}

void take(const char* digits) {
  uint32_t n = 0;
  for (; *digits != 0; ++digits) n = 10 * n + static_cast<uint32_t>(*digits - '0');
  const Sample sample = {n, static_cast<int16_t>(static_cast<int>(n % 500) - 250), static_cast<float>(n) / 2};
  const bool accepted = static_cast<bool>(node.append(sample));
  say_numbers(accepted ? "accepted" : "refused", n, accepted ? node.journal().head() : 0);
}

// Ends the first word, and returns the rest.
char* split(char* text) {
  char* space = strchr(text, ' ');
  if (space == nullptr) return text + strlen(text);
  *space = 0;
  return space + 1;
}

void obey(char* line) {
  char* rest = split(line);
  if (strcmp(line, "take") == 0) {
    take(rest);
  } else if (strcmp(line, "message") == 0) {
    char* payload = split(rest);
    node.on_message(rest, payload, unescape(payload));
  } else if (strcmp(line, "report") == 0 && node.may_sleep()) {
    say_numbers("idle", node.journal().head(), node.stats().wear);
  }
}

// Obeys one line at most. False if the UART ran dry first.
bool listen() {
  static char line[256];
  static size_t size = 0;
  static bool has_started = false;
  for (char byte = 0; chip::receive(byte);) {
    if (byte == chip::line_start) {
      has_started = true;
      size = 0;
    } else if (byte == '\n' && has_started) {
      has_started = false;
      line[size] = 0;
      obey(line);
      return true;
    } else if (size + 1 < sizeof line) {
      line[size++] = byte;
    }
  }
  return false;
}

}  // namespace

void chip::on_timer() {
  if (fuse.ends_at(Fuse::timer_tick)) reset();
}

void chip::run() {
  fuse.light();
  say("boot", fuse.name());
  larder::Config config("sensor-1");
  config.pace = larder::eager_pace();
  if (is_compact) config.encoder = larder::compact_encoder();
  const larder::Status status = node.begin(config);
  if (!status) return say("fault", status.c_str());
  for (;;) {
    node.poll();
    if (!listen()) wait_for_interrupt();
  }
}
