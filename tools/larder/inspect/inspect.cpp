#include "inspect/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "common/failure.hpp"
#include "inspect/dump_file.hpp"
#include "inspect/reading_lines.hpp"
#include "inspect/sector_table.hpp"

namespace larder::cli {
namespace {

constexpr uint32_t readings_shown = 5;

std::string describe_gap(const JournalItem& item) {
  const char* why = item.gap == Gap::torn      ? "TORN: spent on a power cut, and possibly never accepted"
                    : item.gap == Gap::damaged ? "DAMAGED"
                                               : "no longer on the flash";
  return item.first == item.last ? fmt::format("seq {} {}", item.first, why)
                                 : fmt::format("seqs {}-{} {}", item.first, item.last, why);
}

void show_journal(const DumpContents& contents, const FoundJournal& found, const InspectOptions& options) {
  const FlashGeometry& shape = found.flash->shape;
  const Journal& journal = found.journal;
  fmt::print("Journal {} at {:#x}: {} sectors of {} bytes, program unit {}\n", journal_name(found, options.lane),
             found.flash->base, shape.sector_count, shape.sector_size, shape.program_size);
  if (found.flash->is_cut_short()) fmt::print("  CUT SHORT: part of it lies outside the dump, and is taken as blank\n");
  if (found.status) {
    fmt::print("  stream {:016x}, head {}, delivered {}, pending {}\n", journal.stream(), journal.head(),
               journal.delivered(), journal.pending());
  } else {
    fmt::print("  CANNOT BE OPENED: {}\n", found.status.c_str());
  }
  print_sector_table(found);

  const ReadingLines lines(contents, found, options.crystal ? crystal_tick() : rc_tick());
  const bool is_lane = holds_readings(found);
  found.for_each_item(1, [&](const JournalItem& item) {
    if (item.gap != Gap::none) return fmt::print("  {}\n", describe_gap(item));
    if (!is_lane || (!options.all && journal.head() - item.first >= readings_shown)) return;
    fmt::print("  seq {} {} {}\n", item.first, item.first > journal.delivered() ? "pending" : "delivered",
               lines.line(item.reading));
  });
}

// Delivered readings are left out unless asked for: sent again under a new stream, they would be stored twice.
void export_journal(const DumpContents& contents, const FoundJournal& found, const InspectOptions& options) {
  if (!found.status) throw Failure(EX_DATAERR, fmt::format("{}: {}", options.image, found.status.c_str()));
  if (found.flash->is_cut_short()) fmt::print(stderr, "larder: part of the journal lies outside the dump\n");
  const ReadingLines lines(contents, found, options.crystal ? crystal_tick() : rc_tick());
  const uint32_t skipped = options.all ? 0 : found.journal.delivered();
  found.for_each_item(skipped + 1, [&](const JournalItem& item) {
    if (item.gap == Gap::none) return fmt::print("{}\n", lines.line(item.reading));
    fmt::print(stderr, "larder: {}\n", describe_gap(item));
  });
  if (skipped != 0) fmt::print(stderr, "larder: seqs up to {} were delivered; --all includes them\n", skipped);
}

std::vector<const FoundJournal*> choose_journals(const DumpFile& dump, const InspectOptions& options) {
  std::vector<const FoundJournal*> chosen;
  for (const FoundJournal& found : dump.contents().journals) {
    if (options.lane.empty() ? !options.jsonl || holds_readings(found) : found.is_named(options.lane))
      chosen.push_back(&found);
  }
  if (chosen.empty()) throw dump.no_such_lane();
  const auto differs = [&](const FoundJournal* found) { return found->label != chosen.front()->label; };
  if (options.jsonl && std::any_of(chosen.begin(), chosen.end(), differs)) {
    throw Failure(EX_USAGE, fmt::format("{} has several lanes: choose one with --lane. Its journals are:{}",
                                        options.image, dump.journal_names()));
  }
  return chosen;
}

}  // namespace

int run_inspect(const InspectOptions& options) {
  const DumpFile dump(options.image);
  const DumpContents& contents = dump.contents();
  for (const FoundJournal* found : choose_journals(dump, options)) {
    (options.jsonl ? export_journal : show_journal)(contents, *found, options);
  }
  if (std::fflush(stdout) != 0) throw Failure(EX_IOERR, "cannot write to standard output");
  return EX_OK;
}

}  // namespace larder::cli
