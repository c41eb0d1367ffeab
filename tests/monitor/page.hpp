// A field's report in a browser.
#pragma once

#include "monitor/browser.hpp"
#include "monitor/field.hpp"
#include "report/report.hpp"

namespace larder::cli::test {

class Page : public Browser {
 public:
  explicit Page(const Field& field, Screen screen = desktop, size_t chart_bytes = ReportOptions{}.chart_bytes)
      : Browser(screen), file_(field.path() / "report.html") {
    write(field, {}, chart_bytes);
  }

  // At the field's own time.
  void write(const Field& field, const SelectionOptions& selection, size_t chart_bytes = ReportOptions{}.chart_bytes) {
    run_report({field.db(), file_, "", selection, chart_bytes}, field.now());
  }

  // `address` is what follows the #.
  void go(const std::string& address) { visit("file://" + file_ + "#" + address); }

  // With only this device listed and open, once its strip and its charts are drawn.
  void open(const std::string& device, const std::string& zoom = "") {
    go(fmt::format("filter={0}&open={0}&zoom.{0}={1}", device, zoom));
    await("$('.detail section') && $('.period rect')");
  }

  std::string readout() { return text(".readout"); }
  double number(const std::string& expression) { return value_of(expression); }

 private:
  std::string file_;
};

// Readings `first` to `last` in one batch. Reading 1 is of the new year, and they are `every_ms` apart.
template <typename Values>
void send_history(Field& field, const std::string& device, server::Seq first, server::Seq last, std::int64_t every_ms,
                  const Values& values_of) {
  std::vector<std::string> records;
  for (server::Seq seq = first; seq <= last; ++seq) {
    records.push_back(
        fmt::format(R"({{"seq":{},"ts":{},"values":{}}})", seq, new_year + (seq - 1) * every_ms, values_of(seq)));
  }
  field.send_batch(device, first, records);
}

}  // namespace larder::cli::test
