/* SPDX-License-Identifier: MIT */
/* The tables in a driver's contexts.c, which describe the hardware contexts in its raw dumps. */
#ifndef DRIVERS_RAW_LAYOUT_H
#define DRIVERS_RAW_LAYOUT_H

#include "drivers/raw/decode.h"

/* Every table here ends with a row of zeros. */

enum bit_field_form {
	AS_NUMBER,
	AS_HEX,
	AS_MAC, /* MACs and GIDs are whole bytes in network order, on any adapter. */
	AS_GID,
};

struct bit_field {
	const char *name;
	uint16_t offset, width;
	enum bit_field_form form;
	const struct name *names;
};

/* Holds if the field's value is one whose bit is set in @values, or if no field is named. */
struct layout_condition {
	const char *field;
	uint32_t values;
};

#define IS(value) (1U << (value))
#define CONDITIONS_MAX 2

enum operation {
	POWER_OF_TWO, /* 2 ^ a */
	DISTANCE,     /* a - b - bias, modulo 2 ^ width */
	JOINED,	      /* a << width | b */
};

/* A field that is computed from others. */
struct derived {
	const char *name;
	enum operation operation;
	const char *a, *b;
	unsigned int width, bias;
	const struct name *names;
	struct layout_condition when[CONDITIONS_MAX];
};

/* A field of the context that must agree with a field of the object's ordinary row. */
struct cross_check {
	const char *field, *listed;
	const struct name *pairs; /* What may be listed for each value. Without it, the number. */
	unsigned int delta;	  /* By how much the field exceeds the listed number. */
	struct layout_condition when[CONDITIONS_MAX];
};

/* A subtype with another layout. The row's subtype or a field of the context shows it. */
struct exception {
	const char *subtype;
	struct layout_condition when;
};

struct layout {
	enum context_kind kind;
	size_t size; /* In bytes. */
	const struct bit_field *fields;
	const struct derived *derived;
	const char *const *key_fields; /* The default fields, in display order. */
	const struct cross_check *checks;
	struct exception exception;
	const char *caveat;
};

/* The fields of a QP's context that indicate whether it has work outstanding. */
struct progress_fields {
	const char *next_psn, *acked_psn;
	bool acked_is_next;		 /* .acked_psn names the first unacknowledged PSN. */
	const char *produced, *consumed; /* Counters of the send queue, of 16 bits. */
};

#define WRAPPING_FIELDS_MAX 4

struct decoder {
	const char *name;
	bool big_endian; /* Bit 0 is the top bit of byte 0, not the lowest. */
	const struct layout *layouts;
	/* The driver dumps QP 0 and QP 1 by those numbers, but the firmware uses others. */
	bool misses_special_qps;
	struct progress_fields progress; /* Optional. */

	/* The rest is for firmware that wraps its contexts. Otherwise a dump is a bare context. */
	const char *signature;
	size_t signature_length;
	const char *wrapping_fields[WRAPPING_FIELDS_MAX];
	/* The context, of the length in @layout; NULL after decoded_refuse() or decoded_fail(). */
	const uint8_t *(*unwrap)(const struct dump *dump, const struct layout *layout,
				 struct decoded *decoded);
	bool (*qp_number)(const uint8_t *bytes, size_t length, uint32_t *number);
};

/* A context of which the driver's source defines the size and nothing else. */
struct opaque_context {
	enum context_kind kind;
	size_t size;	      /* In bytes. */
	const char *adapters; /* The generations of adapters that have this size. */
};

extern const struct decoder mlx5_decoder, hns_decoder;

/* For .unwrap. Only the first reason and the first error are kept. */
void decoded_refuse(struct decoded *decoded, const char *format, ...) PRINTF(2, 3);
void decoded_fail(struct decoded *decoded, const char *format, ...) PRINTF(2, 3);
void decoded_warn(struct decoded *decoded, const char *format, ...) PRINTF(2, 3);

/* Adds one of the decoder's .wrapping_fields to the context's. Each may be added once. */
void decoded_add(struct decoded *decoded, const char *name, uint64_t number);

#endif
