// How long `status` and the report take for 500 gateways of 100 children.
#pragma once

#include <larder/server/receiver.hpp>

#include "children/news.hpp"
#include "export/times.hpp"
#include "measure/figures.hpp"
#include "rig/child.hpp"
#include "store/open_store.hpp"
#include "store/snapshot.hpp"
#include "support/gateway.hpp"
#include "support/scratch.hpp"

namespace larder::test {

// A day and a half of hourly readings that ends now, through the receiver's own logic. One child stops after a day.
inline void store_gateways(const std::string& db) {
  constexpr int64_t hour_ms = 3'600'000;
  constexpr int hours = 36;
  const auto store = cli::open_store(db, cli::Access::write);
  const int64_t end = cli::wall_clock_ms();
  Gateway gateway;
  for (int hour = 1; hour <= hours; ++hour) {
    const int64_t now = end - (hours - hour) * hour_ms;
    for (int id = hour > 24 ? 2 : 1; id <= 100; ++id)
      gateway.hear("Acurite-Tower", std::to_string(id), now - id, tenths(15 + 5 * std::sin(hour / 4.0 + id)));
    const std::string batch = gateway.news();
    std::vector<server::Message> messages;
    messages.reserve(500);
    for (int64_t device = 0; device < 500; ++device) messages.push_back({crowd_topic(device), batch});
    const server::Outcome outcome = server::Receiver(*store).handle(messages, now, now);
    if (outcome.store_error) throw std::runtime_error(*outcome.store_error);
  }
  for (bool has_more = true; has_more;) {
    server::Transaction transaction(*store);
    has_more = cli::enter_child_news(store->session(), end).has_more;
    transaction.commit();
  }
}

inline void await_children_summed_up(const std::string& db) {
  for (bool is_behind = true; is_behind; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    is_behind = false;
    cli::Snapshot(db).query(cli::children_are_behind, {}, [&is_behind](const cli::sql::Row&) { is_behind = true; });
  }
}

inline Figures watch_gateways(const std::string& program, const std::string& db) {
  const Scratch folder;
  store_gateways(db);
  const auto seconds_to = [&](std::vector<std::string> words) {
    words.insert(words.begin(), program);
    words.insert(words.end(), {"--db", db});
    const double seconds = seconds_for([&] {
      if (rig::Child(folder.path(), words[1], words).wait() != 0) throw std::runtime_error(words[1] + " failed");
    });
    return std::round(100 * seconds) / 100;
  };
  const std::filesystem::path page = folder.path() / "report.html";
  return {{"status_s", seconds_to({"status"})},
          {"status_json_s", seconds_to({"status", "--json"})},
          {"export_one_child_s", seconds_to({"export", "--device", crowd_device(7), "--child", "Acurite-Tower/7"})},
          {"report_s", seconds_to({"report", "--out", page})},
          {"page_bytes", std::filesystem::file_size(page)}};
}

}  // namespace larder::test
