/* SPDX-License-Identifier: MIT */
/* Turns a raw dump into named hardware fields. Any bytes are safe. */
#ifndef DRIVERS_RAW_DECODE_H
#define DRIVERS_RAW_DECODE_H

#include "base/diag.h"
#include "model/row.h"

#define DECODED_WARNINGS_MAX 8

enum context_kind {
	CONTEXT_QP,
	CONTEXT_CQ,
	CONTEXT_MR,
	CONTEXT_SRQ,
};

struct decoder;

struct dump {
	enum context_kind kind;
	bool kind_assumed; /* The kind comes from the user, not from the kernel. */
	bool errors_only;  /* Check for a firmware error only; decode no fields. */
	const uint8_t *bytes;
	size_t length;
	const char *driver;	       /* The device's, or NULL if unknown. */
	const struct decoder *decoder; /* Optional. Overrides @driver and what the bytes suggest. */
	struct row *row;	       /* Optional. The object's ordinary row, to check against. */
};

/* Whatever does not apply is NULL or zero. */
struct decoded {
	struct arena *arena;
	const char *decoder; /* The name of the selected decoder. */
	const char *firmware;

	struct map_item *entries; /* The first @key_count are the key fields. */
	uint32_t count, key_count;
	const char *caveat; /* What the layout leaves open. */

	const char *refusal; /* Why there are no entries. */
	const char *error;   /* A failure that the firmware reports inside the dump. */
	const char *warnings[DECODED_WARNINGS_MAX];
	size_t warning_count;
};

/* The result lives in @arena. Fails only with -ENOMEM: a dump that makes no sense is a refusal. */
[[nodiscard]] int dump_decode(const struct dump *dump, struct decoded *decoded,
			      struct arena *arena);

/* The decoder that applies, or NULL. */
const struct decoder *dump_find_decoder(const struct dump *dump);

/* Whether this driver's dumps can hold their QP's number. @dump->bytes may be unset. */
bool dump_may_name_qp(const struct dump *dump);

/* Gives the QP number that is stored in the dump. False if there is none. */
bool dump_get_qp_number(const struct dump *dump, uint32_t *number);

/* Whether the dump's driver is one that is known to send dumps of its kind. */
bool dump_is_expected(const struct dump *dump);

/* The name of each decoder, from index 0, and then NULL. */
const char *decoder_name_at(size_t index);

/* Fails with a usage error that lists the decoders if none is called @name. */
[[nodiscard]] int decoder_find(const char *name, const struct decoder **decoder, struct diag *diag);

/* Fails with a usage error and the nearest name unless a layout of @kind has the field @name. */
[[nodiscard]] int context_check_name(enum context_kind kind, const char *name, struct diag *diag);

/* "QP", "CQ" and so on. */
const char *context_get_noun(enum context_kind kind);

/* For an unidentified dump: the name of a decoder with a bare context of its length, or NULL. */
const char *decoder_find_by_length(const struct dump *dump);

#endif
