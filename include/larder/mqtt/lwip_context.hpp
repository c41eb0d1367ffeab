// Runs a function where lwIP may be called, which is never at the same time as lwIP's own callbacks.
#pragma once

#include <lwip/opt.h>

#if !NO_SYS
#include <lwip/priv/tcpip_priv.h>
#elif defined(PICO_CYW43_ARCH_THREADSAFE_BACKGROUND) && PICO_CYW43_ARCH_THREADSAFE_BACKGROUND
#include <pico/cyw43_arch.h>
#endif

namespace larder {

// Under NO_SYS, an object of this class lives around each call into lwIP. A Pico W that runs lwIP from an interrupt is
// locked. Elsewhere lwIP is taken to run in the node's own loop; if it runs in an interrupt, give the adapter a class
// whose constructor masks that and whose destructor lets it in again.
struct LwipGuard {
#if NO_SYS && defined(PICO_CYW43_ARCH_THREADSAFE_BACKGROUND) && PICO_CYW43_ARCH_THREADSAFE_BACKGROUND
  LwipGuard() { cyw43_arch_lwip_begin(); }
  LwipGuard(const LwipGuard&) = delete;
  LwipGuard& operator=(const LwipGuard&) = delete;
  ~LwipGuard() { cyw43_arch_lwip_end(); }
#endif
};

namespace detail {

// With a tcpip thread, lwIP takes its core lock, or passes the function to that thread and waits. It does not run the
// function if it has no semaphore to wait on.
template <class Guard, class Function>
void in_lwip(const Function& function) {
#if NO_SYS
  const Guard guard{};
  static_cast<void>(guard);
  function();
#else
  struct Call : tcpip_api_call_data {
    explicit Call(const Function& its_function) : tcpip_api_call_data(), body(its_function) {}
    static err_t run(tcpip_api_call_data* call) {
      static_cast<Call*>(call)->body();
      return ERR_OK;
    }
    const Function& body;
  } call(function);
  static_cast<void>(tcpip_api_call(&Call::run, &call));
#endif
}

}  // namespace detail
}  // namespace larder
