/* SPDX-License-Identifier: MIT */
/* Small macros that every directory uses. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))

#define LARGEST_ERRNO 4095

/* Negative, zero or positive, as for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
