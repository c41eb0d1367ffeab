// Real Chromium, driven through ChromeDriver by a mouse, a finger and keys.
#pragma once

#include <httplib.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "rig/child.hpp"
#include "rig/wait.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::cli::test {

struct Screen {
  int width;
  int height;
  bool has_touch;
};
inline constexpr Screen desktop{1100, 800, false};
inline constexpr Screen phone{375, 667, true};

// WebDriver's codes.
namespace keys {
inline constexpr const char* tab = "\uE004";
inline constexpr const char* enter = "\uE007";
inline constexpr const char* page_down = "\uE00F";
inline constexpr const char* end = "\uE010";
inline constexpr const char* home = "\uE011";
inline constexpr const char* left = "\uE012";
inline constexpr const char* right = "\uE014";
inline constexpr const char* backspace = "\uE003";
}  // namespace keys

class Browser {
 public:
  using Json = nlohmann::json;
  using Texts = std::vector<std::string>;

  explicit Browser(Screen screen = desktop) : screen_(screen) {
    client_.set_read_timeout(rig::patience);
    // With a pipe, the browser ends when the driver does.
    Texts arguments{"headless",
                    "disable-gpu",
                    "disable-quic",
                    "disable-background-networking",
                    "disable-component-update",
                    "remote-debugging-pipe"};
    if (::geteuid() == 0) arguments.emplace_back("no-sandbox");  // it does not start as root otherwise
    const Json metrics{{"width", screen.width},
                       {"height", screen.height},
                       {"pixelRatio", 1},
                       {"touch", screen.has_touch},
                       {"mobile", screen.has_touch}};
    Json wanted;
    wanted["goog:chromeOptions"] = {{"binary", rig::find_program("chromium")},
                                    {"args", arguments},
                                    {"mobileEmulation", {{"deviceMetrics", metrics}}}};
    wanted["goog:loggingPrefs"]["browser"] = "WARNING";
    session_ += "/" + post("", {{"capabilities", {{"alwaysMatch", wanted}}}}).at("sessionId").get<std::string>();
    set_zone("UTC");
  }
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser() { client_.Delete(session_); }

  void set_zone(const std::string& name) {
    post("/goog/cdp/execute", {{"cmd", "Emulation.setTimezoneOverride"}, {"params", {{"timezoneId", name}}}});
  }

  // Loads the page anew, whatever was shown before.
  void visit(const std::string& url) {
    post("/url", {{"url", "about:blank"}});
    post("/url", {{"url", url}});
  }
  void reload() { post("/refresh", Json::object()); }

  // In the expression, `$` and `$$` find elements, and `box` gives the rectangle of one on the screen.
  Json value_of(const std::string& expression) {
    const std::string script =
        "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)],"
        "box = (s) => $(s).getBoundingClientRect(); return " +
        expression;
    return post("/execute/sync", {{"script", script}, {"args", Json::array()}});
  }
  void await(const std::string& condition) {
    CAPTURE(condition);
    REQUIRE(rig::eventually([&] { return value_of("Boolean(" + condition + ")") == true; }));
  }
  // As they are shown, with one space for any white space.
  Texts texts(const std::string& selector) {
    return value_of("$$(" + Json(selector).dump() + R"js().map((e) => e.innerText.replace(/\s+/g, " ").trim()))js");
  }
  std::string text(const std::string& selector) { return texts(selector).at(0); }
  // Errors of scripts, and anything that the page tried to fetch.
  Json complaints() { return post("/se/log", {{"type", "browser"}}); }

  struct Place {
    int x;
    int y;
  };
  // Brings the element into sight. `share` is of its width.
  Place place_in(const std::string& selector, double share = 0.5) {
    const std::string quoted = Json(selector).dump();
    const Json box = value_of("($(" + quoted + ").scrollIntoView({block: 'center'}), box(" + quoted + ").toJSON())");
    return {static_cast<int>(box.at("x").get<double>() + share * box.at("width").get<double>()),
            static_cast<int>(box.at("y").get<double>() + box.at("height").get<double>() / 2)};
  }

  // With the mouse, or on a phone with a finger.
  void click(Place place) { drag(place, place); }
  void click(const std::string& selector) { click(place_in(selector)); }
  void point_at(Place place) { screen_.has_touch ? click(place) : use_pointer(Json::array({move_to(place)})); }
  void drag(Place from, Place to) {
    const Place halfway{(from.x + to.x) / 2, (from.y + to.y) / 2};
    use_pointer({move_to(from), button("pointerDown"), move_to(halfway), move_to(to), button("pointerUp")});
  }

  void press(const Texts& keys) {
    Json actions;
    for (const std::string& key : keys) {
      for (const char* type : {"keyDown", "keyUp"}) actions.push_back({{"type", type}, {"value", key}});
    }
    act({{"type", "key"}, {"id", "keys"}, {"actions", actions}});
  }
  void type(const std::string& text) {
    Texts keys;
    for (const char key : text) keys.emplace_back(1, key);
    press(keys);
  }

 private:
  static Json move_to(Place place) {
    return {{"type", "pointerMove"}, {"x", place.x}, {"y", place.y}, {"duration", 0}};
  }
  static Json button(const char* type) { return {{"type", type}, {"button", 0}}; }

  void use_pointer(const Json& actions) {
    const Json parameters{{"pointerType", screen_.has_touch ? "touch" : "mouse"}};
    act({{"type", "pointer"}, {"id", "pointer"}, {"parameters", parameters}, {"actions", actions}});
  }
  void act(const Json& source) { post("/actions", {{"actions", Json::array({source})}}); }

  Json post(const std::string& command, const Json& body) {
    const httplib::Result response = client_.Post(session_ + command, body.dump(), "application/json");
    if (!response) driver_.fail("did not answer " + command);
    if (response->status != 200) throw std::runtime_error(body.dump() + ": " + response->body);
    return Json::parse(response->body).at("value");
  }

  static int await_port(rig::Child& driver) {
    constexpr std::string_view words = "started successfully on port ";
    REQUIRE(rig::eventually([&] {
      driver.require_running();
      return driver.output().find(words) != std::string::npos;
    }));
    return std::stoi(driver.output().substr(driver.output().find(words) + words.size()));
  }

  Screen screen_;
  larder::test::Scratch folder_;
  rig::Child driver_{folder_.path(), "chromedriver", {rig::find_program("chromedriver"), "--port=0"}};
  httplib::Client client_{"127.0.0.1", await_port(driver_)};
  std::string session_ = "/session";
};

}  // namespace larder::cli::test
