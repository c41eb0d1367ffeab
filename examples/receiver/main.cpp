// A team's own receiver: it keeps every batch in a text file, and prints a warning for each new reading below 0 °C.
//
//   frost-receiver HOST PORT FILE
//
// larder::server::Receiver reads batches, tells new readings from copies, and writes the receipts and time answers.
// The one rule left to you: a receipt frees readings on the device, so publish it only once they are safe on disk.
//
// This program replays its file into a MemoryStore at each start, so its memory grows with the readings. For a fleet,
// implement larder::server::Store over your database, and drop BatchFile.
#include <mosquitto.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <larder/server/memory_store.hpp>
#include <larder/server/receiver.hpp>
#include <memory>
#include <sstream>
#include <system_error>
#include <utility>

namespace {

namespace server = larder::server;

// A batch must come back byte for byte, or it fails its checksum. So one with a line break is written as '#' and hex.
std::string as_one_line(const std::string& payload) {
  if (payload.find('\n') == std::string::npos) return payload;
  std::ostringstream hex;
  hex << '#' << std::hex;
  for (const char byte : payload) hex << ' ' << unsigned{static_cast<unsigned char>(byte)};
  return hex.str();
}

std::string payload_in(const std::string& line) {
  if (line.front() != '#') return line;
  std::istringstream hex(line.substr(1));
  std::string payload;
  for (unsigned byte = 0; hex >> std::hex >> byte;) payload += static_cast<char>(byte);
  return payload;
}

// A line for each batch: arrival, topic, payload.
class BatchFile {
 public:
  explicit BatchFile(const std::string& path) : path_(path), file_(std::fopen(path.c_str(), "a"), std::fclose) {
    if (!file_) throw std::system_error(errno, std::generic_category(), path);
    ::sync();  // the name of a new file must survive a power cut too
  }

  // A line that a crash cut short was never receipted. The receiver finds it malformed and passes it.
  void replay(server::Receiver& receiver) const {
    std::ifstream lines(path_);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream fields(line);
      server::UnixMs arrival = 0;
      server::Message message;
      if (fields >> arrival >> message.topic && std::getline(fields >> std::ws, message.payload)) {
        message.payload = payload_in(message.payload);
        static_cast<void>(receiver.handle({message}, arrival));
      }
    }
  }

  void append(const server::Message& message, server::UnixMs arrival) {
    const std::string line = '\n' + std::to_string(arrival) + ' ' + message.topic + ' ' + as_one_line(message.payload);
    if (std::fwrite(line.data(), 1, line.size(), file_.get()) != line.size() || std::fflush(file_.get()) != 0 ||
        ::fsync(::fileno(file_.get())) != 0) {
      throw std::system_error(errno, std::generic_category(), path_);
    }
  }

 private:
  std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

// Your own work goes here. A resent reading does not come this way again.
void on_new_reading(const server::StreamKey& key, const server::Reading& reading) {
  const auto values = nlohmann::json::parse(reading.payload, nullptr, false);
  const auto temp_c = values.find("temp_c");
  if (temp_c != values.end() && temp_c->is_number() && *temp_c < 0) {
    std::cout << "frost at " << key.device << ": " << *temp_c << " C at " << reading.ts << std::endl;
  }
}

class FrostReceiver {
 public:
  explicit FrostReceiver(const std::string& path) : file_(path) {
    file_.replay(receiver_);
    mosquitto_connect_callback_set(client_.get(), [](mosquitto* client, void* self, int refusal) {
      std::cerr << mosquitto_connack_string(refusal) << '\n';
      const std::string filter = static_cast<FrostReceiver*>(self)->receiver_.topics().subscription();
      if (refusal == 0) mosquitto_subscribe(client, nullptr, filter.c_str(), 1);
    });
    // Only queues: an exception must not pass through libmosquitto.
    mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* self, const mosquitto_message* message) {
      const auto* bytes = static_cast<const char*>(message->payload);
      static_cast<FrostReceiver*>(self)->inbox_.push_back(
          {message->topic, std::string(bytes, bytes + message->payloadlen), message->retain});
    });
  }

  // Ends only by an exception: if the file cannot be written, the store is ahead of it and must not be trusted.
  [[noreturn]] void run(const char* host, int port) {
    for (;; ::sleep(1)) {
      int result = mosquitto_connect(client_.get(), host, port, 30);
      while (result == MOSQ_ERR_SUCCESS) {
        result = mosquitto_loop(client_.get(), 1000, 1);
        for (const server::Message& message : std::exchange(inbox_, {})) serve(message);
      }
      std::cerr << "no broker: " << mosquitto_strerror(result) << '\n';
    }
  }

 private:
  void serve(const server::Message& message) {
    const server::UnixMs now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    const server::Outcome outcome = receiver_.handle({message}, now);
    for (const std::string& notice : outcome.notices) std::cerr << notice << '\n';
    for (const server::Settled& batch : outcome.settled) {
      file_.append(message, now);
      for (const server::Reading& reading : batch.stored) on_new_reading(batch.key, reading);
    }
    for (const server::Message& reply : outcome.replies) {
      mosquitto_publish(client_.get(), nullptr, reply.topic.c_str(), static_cast<int>(reply.payload.size()),
                        reply.payload.data(), 0, false);
    }
  }

  BatchFile file_;
  server::MemoryStore store_;
  server::Receiver receiver_{store_};
  std::vector<server::Message> inbox_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_{mosquitto_new("frost-receiver", false, this),
                                                           mosquitto_destroy};
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: frost-receiver HOST PORT FILE");
  mosquitto_lib_init();
  FrostReceiver(argv[3]).run(argv[1], std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
