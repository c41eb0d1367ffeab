// A double of the Pico SDK's lock around lwIP.
#pragma once

void cyw43_arch_lwip_begin();
void cyw43_arch_lwip_end();
