// The options of `larder send`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/broker.hpp"
#include "send/send.hpp"

namespace larder::cli {

// Where the lines come from: one of INPUT, --follow and --topic.
inline void add_send_input(CLI::App& command, SendOptions& options) {
  const auto add = [&command](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->check(is_given_text)->group("Input");
  };
  CLI::Option* input =
      command.add_option("INPUT", options.input, "JSON Lines, or other JSON (default: standard input)")
          ->type_name("FILE");
  CLI::Option* follow =
      add("--follow", options.follow, "FILE", "Send each line of a log once, as it grows and is rotated")
          ->excludes(input);
  CLI::Option* topic =
      add("--topic", options.topics, "FILTER", "Send these messages of a local broker; may be repeated")
          ->allow_extra_args(false)
          ->excludes(input, follow);
  BrokerOptions& local = options.local_broker;
  add("--local-broker", local.url, "URL", "The broker of --topic")->capture_default_str()->needs(topic);
  CLI::Option* user = add("--local-username", local.username, "NAME", "The user to log in as there")->needs(topic);
  add("--local-password-file", local.password_file, "FILE", "Holds that user's password")->needs(user);
}

inline void add_send(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<SendOptions>();
  CLI::App* command = app.add_subcommand("send", "Journal JSON Lines, and forward them until each has its receipt");
  add_broker_options(*command, options->broker);
  command->add_option("--device", options->device, "This device's id")->type_name("ID")->required();
  command->add_option("--journal", options->journal, "The journal, created if absent")->type_name("FILE")->required();
  command->add_option("--journal-size", options->journal_size, "Size of a new journal (default: 16 MiB)")
      ->type_name("BYTES");
  command->add_flag("--adopt-pending", options->adopt_pending, "Send another device's pending readings as this one's");
  command->add_option("--pace", options->pace, "field spares a weak link; eager goes as fast as receipts come")
      ->check(CLI::IsMember({"field", "eager"}))
      ->capture_default_str();
  command->add_option("--wire", options->wire, "compact takes a fraction of the bytes, and needs as new a receiver")
      ->check(CLI::IsMember({"json", "compact"}))
      ->capture_default_str();
  command->add_option("--timeout", options->timeout_s, "Exit with status 75 after this long (default: never)")
      ->type_name("SECONDS");
  command
      ->add_option_function<std::string>(
          "--interval", [options](const std::string& text) { options->interval_s = parse_interval(text); },
          "How often this command is run, such as 1d, so that the pause is no alarm")
      ->type_name("AGE");
  command->add_option("--child-key", options->child_key, "The keys of a line that say which sensor it is from")
      ->type_name("KEY[,KEY]")
      ->check(is_given_text);
  command->add_option("--prefix", options->prefix, "Topic levels before the device id")->capture_default_str();
  command
      ->add_option("--time-key", options->time_key,
                   "The key with a line's own time, such as a.b if nested, or none (default: ts, time or timestamp)")
      ->type_name("KEY");
  command->add_option("--time-zone", options->time_zone, "The zone of times that name none, such as Europe/Berlin")
      ->type_name("ZONE");
  command->add_flag("--live", options->live, "Even a hundred lines that come at once are new, and no backlog");
  command->add_option("--max-message", options->max_message, "The broker's limit on an MQTT packet (default: learn it)")
      ->type_name("BYTES");
  command->add_flag("--no-retain", options->no_retain, "Retain no message, for a broker that refuses them");
  command->add_flag("--mqtt5", options->mqtt5,
                    "Speak MQTT 5, so that the broker expires the session and states its limit");
  command->add_flag("--echo", options->echo, "Print each accepted line's seq once it is on disk");
  add_send_input(*command, *options);
  command->callback([options, &exit_status] { exit_status = run_send(*options); });
}

}  // namespace larder::cli
