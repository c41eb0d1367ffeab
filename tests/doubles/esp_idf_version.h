// Which ESP-IDF the doubles stand for. Define ESP_IDF_VERSION_MAJOR as 4 for the shapes of 4.4.
#pragma once

#ifndef ESP_IDF_VERSION_MAJOR
#define ESP_IDF_VERSION_MAJOR 5
#endif
