// The ESP8266's Arduino core in simulated time: a sketch on a stack of its own, the system that it yields to, and buses
// that take as long as a chip's do. One source file includes this.
#pragma once

#include <Arduino.h>
#include <SPI.h>
#include <cont.h>
#include <flash_hal.h>
#include <ucontext.h>
#include <user_interface.h>

#include <functional>
#include <map>
#include <vector>

#include "drivers/nor_chip.hpp"

namespace esp8266 {

struct Thread {
  ucontext_t own{};
  ucontext_t caller{};
  bool is_running = false;
  bool is_suspended = false;
};

struct Chip {
  uint64_t now_us = 0;
  uint64_t resumed_us = 0;
  uint64_t fed_us = 0;
  uint64_t longest_unyielded_us = 0;
  uint64_t longest_unfed_us = 0;
  std::vector<uint8_t> flash = std::vector<uint8_t>(size_t{1} << 20, 0xFF);
  larder::test::NorChip spi_chip{2U << 20, 0x15};
  std::vector<uint8_t> spi_command;
  std::vector<uint8_t> spi_answer;
  size_t spi_answered = 0;
  std::map<cont_t*, Thread> threads;
  cont_t sketch{};
};

inline Chip* chip = nullptr;

inline void spend(uint64_t us) {
  chip->now_us += us;
  chip->longest_unyielded_us = std::max(chip->longest_unyielded_us, chip->now_us - chip->resumed_us);
  chip->longest_unfed_us = std::max(chip->longest_unfed_us, chip->now_us - chip->fed_us);
}

inline bool is_on_sketch_stack() {
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here - reinterpret_cast<uintptr_t>(&chip->sketch) < sizeof(cont_t);
}

// Runs `work` as setup(). The system has a turn at each yield.
inline void run_sketch(const std::function<void()>& work) {
  static const std::function<void()>* setup;
  setup = &work;
  g_pcont = &chip->sketch;
  cont_init(g_pcont);
  do {
    chip->resumed_us = chip->fed_us = chip->now_us;
    cont_run(&chip->sketch, [] { (*setup)(); });
  } while (chip->threads.at(&chip->sketch).is_suspended);
  setup = nullptr;
}

// Runs `work` as a timer's callback, which cannot yield.
inline void run_in_system(const std::function<void()>& work) {
  g_pcont = &chip->sketch;
  cont_init(g_pcont);
  work();
}

// How many bytes a command sends before the chip answers, and how many it may then answer.
inline std::pair<size_t, size_t> sizes_of(uint8_t opcode) {
  if (opcode == 0x03) return {4, 64};
  if (opcode == 0x5A) return {5, 16};
  if (opcode == 0x9F) return {1, 3};
  return opcode == 0x05 || opcode == 0x35 ? std::pair<size_t, size_t>{1, 1} : std::pair<size_t, size_t>{SIZE_MAX, 0};
}

inline void pass_to_spi_chip(size_t answer_size) {
  chip->spi_answer.resize(answer_size);
  larder::test::NorChip::transfer(&chip->spi_chip, chip->spi_command.data(), chip->spi_command.size(),
                                  chip->spi_answer.data(), answer_size);
}

}  // namespace esp8266

// NOLINTBEGIN(misc-definitions-in-headers, readability-identifier-naming)
cont_t* g_pcont = nullptr;
EspClass ESP;
SPIClass SPI;

void cont_init(cont_t* cont) { esp8266::chip->threads[cont] = {}; }

void cont_run(cont_t* cont, void (*function)()) {
  esp8266::Thread& thread = esp8266::chip->threads.at(cont);
  if (!thread.is_suspended) {
    getcontext(&thread.own);
    thread.own.uc_stack = {cont->stack, 0, sizeof cont->stack};
    thread.own.uc_link = &thread.caller;
    makecontext(&thread.own, function, 0);
  }
  thread.is_suspended = false;
  thread.is_running = true;
  swapcontext(&thread.caller, &thread.own);
  thread.is_running = false;
}

void optimistic_yield(uint32_t interval_us) {
  if (esp8266::chip->now_us - esp8266::chip->resumed_us <= interval_us) return;
  esp8266::Thread& thread = esp8266::chip->threads.at(g_pcont);
  if (!thread.is_running) return;
  thread.is_suspended = true;
  swapcontext(&thread.own, &thread.caller);
}

unsigned long millis() { return esp8266::chip->now_us / 1000; }
void digitalWrite(uint8_t /*pin*/, uint8_t /*level*/) {}
uint32_t system_get_rtc_time() { return 1; }
uint32_t file_system_address() { return 0; }
uint32_t file_system_size() { return 1U << 20; }

uint32_t EspClass::getFlashChipRealSize() { return 1U << 20; }
uint32_t EspClass::getChipId() { return 2; }
uint32_t EspClass::getCycleCount() { return static_cast<uint32_t>(esp8266::chip->now_us * 80); }
uint32_t EspClass::random() { return 3; }
void EspClass::wdtFeed() { esp8266::chip->fed_us = esp8266::chip->now_us; }

bool EspClass::flashRead(uint32_t address, uint32_t* data, size_t size) {
  esp8266::spend(10);
  memcpy(data, &esp8266::chip->flash.at(address), size);
  return true;
}

bool EspClass::flashWrite(uint32_t address, const uint32_t* data, size_t size) {
  esp8266::spend(400);
  for (size_t i = 0; i < size; ++i) esp8266::chip->flash.at(address + i) &= reinterpret_cast<const uint8_t*>(data)[i];
  return true;
}

bool EspClass::flashEraseSector(uint32_t sector) {
  esp8266::spend(45000);
  memset(&esp8266::chip->flash.at(size_t{sector} * 4096), 0xFF, 4096);
  return true;
}

SPISettings::SPISettings(uint32_t /*clock*/, uint8_t /*bit_order*/, uint8_t /*mode*/) {}

void SPIClass::beginTransaction(SPISettings /*settings*/) {
  esp8266::chip->spi_command.clear();
  esp8266::chip->spi_answer.clear();
  esp8266::chip->spi_answered = 0;
}

uint8_t SPIClass::transfer(uint8_t byte) {
  esp8266::Chip& chip = *esp8266::chip;
  if (!chip.spi_answer.empty()) return chip.spi_answer.at(chip.spi_answered++);
  chip.spi_command.push_back(byte);
  const auto [command_size, answer_size] = esp8266::sizes_of(chip.spi_command.front());
  if (chip.spi_command.size() == command_size) esp8266::pass_to_spi_chip(answer_size);
  return 0xFF;
}

void SPIClass::endTransaction() {
  if (esp8266::chip->spi_answer.empty()) esp8266::pass_to_spi_chip(0);
  esp8266::spend(2 * (esp8266::chip->spi_command.size() + esp8266::chip->spi_answered));
}
// NOLINTEND(misc-definitions-in-headers, readability-identifier-naming)
