/* SPDX-License-Identifier: MIT */
/* Strict number parsing: no blanks, signs or octal. The errors are -EINVAL and -ERANGE. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdint.h>

/* The digit's value, or -1. */
int parse_hex_digit(char digit);

/* Reads the digits at *@text and moves past them. */
[[nodiscard]] int number_scan_digits(const char **text, unsigned int base, uint64_t *number);

/* Scans a decimal number, or a hex number after 0x. */
[[nodiscard]] int number_scan(const char **text, uint64_t *number);

/*
 * Scans a size, with an optional K, M, G, T, P or E for a power of 1024, and an optional B or iB. A
 * fraction needs such a unit. Gives the size rounded down and up, which differ for 1.1K.
 */
[[nodiscard]] int number_scan_size(const char **text, uint64_t *below, uint64_t *above);

/* As number_scan_size(), but a fraction needs no unit. */
[[nodiscard]] int number_scan_real(const char **text, double *real);

/* Reads a point and the digits after it, as a fraction of a second in nanoseconds. Else 0. */
uint64_t number_scan_nanoseconds(const char **text);

/* All of @text, decimal or hex, and at most @max. */
int number_parse(const char *text, uint64_t max, uint64_t *number);

#endif
