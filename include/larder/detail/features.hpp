// What a build can leave out. docs/firmware/size.md says what each setting gives up.
//
// A part that a call or a setting turns on needs no entry here: it is linked only if it is used.
#pragma once

// LARDER_BUILD_TAG makes it a link error for two files to share a node if only one of them is lean.
// LARDER_NOT_IF_LEAN makes it a compile error, which names the macro, to call what a lean build lacks.
#ifdef LARDER_LEAN
#define LARDER_BUILD_TAG [[gnu::abi_tag("LARDER_LEAN")]]
#define LARDER_NOT_IF_LEAN [[gnu::noinline, gnu::error("LARDER_LEAN leaves this call out")]]
#else
#define LARDER_BUILD_TAG
#define LARDER_NOT_IF_LEAN
#endif

namespace larder {
namespace detail {

#ifdef LARDER_LEAN
constexpr bool is_lean = true;
#else
constexpr bool is_lean = false;
#endif

#ifdef LARDER_NO_FORMAT_1
constexpr bool reads_format_1 = false;
#else
constexpr bool reads_format_1 = !is_lean;
#endif

constexpr bool has_format = !is_lean;
constexpr bool has_more_lanes = !is_lean;  // than the main one, be they added or left by earlier firmware
constexpr bool has_own_backend = !is_lean;
constexpr bool has_window = !is_lean;        // several batches of a backlog may be in flight
constexpr bool packs_on_flash = !is_lean;    // every build reads what has been packed
constexpr bool saves_flash_time = !is_lean;  // by erasing ahead, and by reading less at a mount

// Holds a part that only some builds have. In the others it takes no room, and nothing may use it.
template <class Part, bool IsBuilt>
class IfBuilt {
 public:
  template <class Argument>
  explicit IfBuilt(Argument argument) : part_(argument) {}

  Part* get() { return &part_; }
  const Part* get() const { return &part_; }

 private:
  Part part_;
};

template <class Part>
class IfBuilt<Part, false> {
 public:
  template <class Argument>
  explicit IfBuilt(Argument /*argument*/) {}

  Part* get() const { return nullptr; }
};

}  // namespace detail
}  // namespace larder
