// How a struct describes itself: a function that names each field and gives its value.
//
//   static void describe_soil(larder_fields_t* fields, const void* reading) {
//     const soil_t* soil = reading;
//     larder_field_fixed(fields, "temp_c", soil->temp_c, 1);
//   }
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-use-using): this is C

typedef struct larder_fields larder_fields_t;
typedef void (*larder_describe_t)(larder_fields_t* fields, const void* reading);

void larder_field_int(larder_fields_t* fields, const char* name, int64_t value);
void larder_field_uint(larder_fields_t* fields, const char* name, uint64_t value);

// Adds an integer that counts tenths, hundredths and so on: 117 with one decimal is sent as 11.7.
void larder_field_fixed(larder_fields_t* fields, const char* name, int64_t value, uint8_t decimals);

// These add a number with enough digits to read back as the same value. NaN and infinity are sent as null.
void larder_field_float(larder_fields_t* fields, const char* name, float value);
void larder_field_double(larder_fields_t* fields, const char* name, double value);

void larder_field_flag(larder_fields_t* fields, const char* name, bool value);
void larder_field_null(larder_fields_t* fields, const char* name);

// Adds text that ends at a NUL or after `size` bytes. A byte that is not valid UTF-8 is sent as U+FFFD.
void larder_field_text(larder_fields_t* fields, const char* name, const char* text, size_t size);

// The fields between these two have NULL for a name, and are sent as an array.
void larder_field_array(larder_fields_t* fields, const char* name);
void larder_field_array_end(larder_fields_t* fields);

// NOLINTEND(modernize-use-using)
