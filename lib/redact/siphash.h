/* SPDX-License-Identifier: MIT */
/* SipHash-2-4, the keyed hash of Aumasson and Bernstein. */
#ifndef REDACT_SIPHASH_H
#define REDACT_SIPHASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t siphash(const uint64_t key[2], const void *bytes, size_t length);

#endif
