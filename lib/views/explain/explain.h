/* SPDX-License-Identifier: MIT */
/* What the files of 'explain' share. */
#ifndef VIEWS_EXPLAIN_EXPLAIN_H
#define VIEWS_EXPLAIN_EXPLAIN_H

#include "listing/listing.h"
#include "parse/log/set.h"

/* LIDs from here on name no port. UCX shows a RoCE path's UDP port as one of them. */
static constexpr uint32_t LID_MULTICAST = 0xc000;

enum suspect_side {
	SUSPECT_UNKNOWN,
	SUSPECT_LOCAL,
	SUSPECT_PEER,
	SUSPECT_PEER_OR_NETWORK,
	SUSPECT_EITHER_END,
	SUSPECT_EARLIER_ERROR,
};

/* What the command to run next is narrowed to. */
enum command_scope {
	SCOPE_HOST,
	SCOPE_LINK,
};

struct explanation {
	const char *meaning;
	enum suspect_side suspect;
	const char *command; /* Optional. */
	enum command_scope scope;
};

/* Never NULL. */
const struct explanation *find_explanation(const struct log_record *record);

/* One end of the failed connection, as a capture has it. */
struct captured_end {
	const char *host, *link; /* Either is nullptr if it is unknown or ambiguous. */
	struct value findings;	 /* A list of texts. */
};

/* One row: an error and its repeats. */
struct explained_error {
	const struct log_entry *entry;
	struct captured_end local, peer;
	unsigned int host_matches; /* How many captures have the name of the host that logged it. */
	uint64_t process;
	const char *process_name, *job;
};

struct explained_errors {
	struct buf rows; /* Of struct explained_error. */
	struct arena arena;
};

#define ERROR_ROWS(errors) BUF_ITEMS(&(errors)->rows, struct explained_error)
#define ERROR_COUNT(errors) BUF_COUNT(&(errors)->rows, struct explained_error)

/* Fills in the ends and the owner of each row from the listing's captures. */
int explain_from_captures(struct listing *listing, struct explained_errors *errors);

extern const struct field explain_fields[];

#endif
