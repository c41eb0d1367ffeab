// What a build can leave out. docs/firmware/size.md says what each setting gives up.
#pragma once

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

}  // namespace detail
}  // namespace larder
