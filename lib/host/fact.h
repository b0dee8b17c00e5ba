/* SPDX-License-Identifier: MIT */
/*
 * Everything that is read from a host is a fact: bytes, or an error, under a key. A live host calls
 * the fact's producer, a replay finds the key in the capture, and a host that is being captured
 * does both in turn. Keys and their bytes are part of the capture format, and never change meaning.
 */
#ifndef HOST_FACT_H
#define HOST_FACT_H

#include "host/host.h"

/* What redaction does with a fact's bytes. */
enum fact_form : uint8_t {
	FORM_LINES,	 /* A line stays if it matches one of the type's line patterns. */
	FORM_SOME_LINES, /* As FORM_LINES, without a warning about the other lines. */
	FORM_NETLINK,
	FORM_REQUEST, /* As FORM_NETLINK, if the request in the key may stay. */
	FORM_QP_REPLIES,
	FORM_DEVX_QPS,
	FORM_STAT,
	FORM_DROPPED,
};

enum fact_scope : uint8_t {
	FACT_SCOPE_HOST,
	FACT_SCOPE_NETNS,	 /* Each network namespace has its own value. */
	FACT_SCOPE_SHARED_NETNS, /* FACT_SCOPE_NETNS in shared mode, FACT_SCOPE_HOST in exclusive
				    mode. */
};

/* A type is defined beside its producer and listed in source/fact_types.def. */
struct fact_type {
	const char *key;   /* A pattern of redact/pattern.h. Each <...> is a part of FACT(). */
	const char *lines; /* Patterns of the lines that redaction keeps, separated by newlines. */
	enum fact_form form;
	enum fact_scope scope;
	bool cached;   /* Costs firmware commands, so a snapshot reuses the first success. */
	bool expected; /* A replay warns if the capture lacks it; see OPTIONAL_FACTS_SCOPE(). */
	bool counter;  /* SAMPLE_SCOPE() selects its sample. */
	produce_fn *produce;

	/* The last word of a sample's key. The defaults are none and SECOND_SUFFIX_DEFAULT. */
	const char *first_suffix, *second_suffix;

	/* Only for a family of files; see host/file_types.c. */
	const char *path;
	const char *target;
	const struct fact_type *files;
};

#define SECOND_SUFFIX_DEFAULT "later"

/* A part of a key: @text, or @number if @text is nullptr. */
struct key_part {
	const char *text;
	uint64_t number;
};

struct fact {
	const struct fact_type *type;
	const void *argument; /* For the producer. */
	struct key_part parts[3];
	struct fact_sample sample;
	produce_fn *produce; /* Optional. Replaces the type's producer. */
};

static inline struct key_part key_part_from_text(const char *text)
{
	return (struct key_part){ .text = text };
}

static inline struct key_part key_part_from_number(uint64_t number)
{
	return (struct key_part){ .number = number };
}

/* clang-format off */
#define KEY_PART(part) _Generic((part), char *: key_part_from_text, const char *: key_part_from_text, \
				default: key_part_from_number)(part)
#define KEY_PARTS_1(part) KEY_PART(part)
#define KEY_PARTS_2(part, ...) KEY_PART(part) __VA_OPT__(, KEY_PARTS_1(__VA_ARGS__))
#define KEY_PARTS_3(part, ...) KEY_PART(part) __VA_OPT__(, KEY_PARTS_2(__VA_ARGS__))

/* A pointer to a fact, valid in the enclosing block. The parts of its key are strings or numbers. */
#define FACT(type, argument, ...) \
	(&(struct fact){ &(type), (argument), { __VA_OPT__(KEY_PARTS_3(__VA_ARGS__)) } })
/* clang-format on */

/* Appends the key under which a capture stores @fact, as read from the current namespace. */
void fact_format_key(const struct host *host, const struct fact *fact, struct buf *key);

/* Whether the capture that is replayed or recorded has @fact. */
bool host_has_fact(struct host *host, const struct fact *fact);

/*
 * Passes @fact to @sink. Pieces of up to 64 KiB may be joined but are never split. The producer's
 * DIAG_INCOMPLETE diagnostics are part of the fact. If a capture lacks the fact, the result is
 * -ENODATA for a first sample and NO_SECOND_SAMPLE for a second.
 */
[[nodiscard]] int host_stream_fact(struct host *host, const struct fact *fact,
				   const struct sink *sink);

/* As host_stream_fact(), but replaces the content of @out with the whole fact. */
[[nodiscard]] int host_read_fact(struct host *host, const struct fact *fact, struct buf *out);

/* Puts @fact into the capture that is being recorded. Does nothing on any other host. */
[[nodiscard]] int host_record_fact(struct host *host, const struct fact *fact);

/* Produces the bytes of the struct buf that is its argument, or no bytes for nullptr. */
produce_fn produce_bytes;

#endif
