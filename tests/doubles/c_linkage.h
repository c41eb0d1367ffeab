// Brackets what a double declares for C and C++ alike.
#pragma once

#ifdef __cplusplus
#define DOUBLE_C_BEGIN extern "C" {
#define DOUBLE_C_END }
#else
#define DOUBLE_C_BEGIN
#define DOUBLE_C_END
#endif
