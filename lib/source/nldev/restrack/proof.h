/* SPDX-License-Identifier: MIT */
/*
 * Reading a table from the live kernel, with a proof that no row is missing. A key is proved once
 * its row was forwarded to the sink, or was absent at some moment. The argument is in
 * docs/development/complete-listings.md.
 */
#ifndef SOURCE_NLDEV_RESTRACK_PROOF_H
#define SOURCE_NLDEV_RESTRACK_PROOF_H

#include "source/nldev/restrack/table.h"
#include "source/nldev/socket.h"

static constexpr unsigned int PASSES_MAX = 8;
/* The gets for one exchange with the I/O worker. */
static constexpr uint32_t BATCH_KEYS_MAX = 1024;

struct proof_pass {
	uint64_t count, qps; /* From the device's summary, before any row was read. */
	uint64_t rows;	     /* The rows found since then, each counted once. */
	uint64_t above;	     /* The key after the highest of them. */
	bool unordered;	     /* The keys in a datagram did not rise, so its span proves nothing. */
	bool stuck;	     /* The dump cannot get past a row that fits in no datagram. */
};

struct proof {
	struct host *host;
	const struct table_read *read;
	const struct sink *sink;
	int result; /* What the sink returned, as distinct from the kernel's error. */
	struct range_set proved;
	struct range_set listed; /* The keys of the QPs that were forwarded. */
	unsigned int passes;	 /* How many passes came before this one. */
	struct proof_pass pass;
	uint64_t earlier_digest; /* The digest of the last dump that ended without repeating a row.
				  */
};

#define proof_trace(proof, format, ...)                                \
	diag_trace((proof)->host->diag, TRACE_PROOF, "%s %s: " format, \
		   (proof)->read->device->name, (proof)->read->table->name, __VA_ARGS__)

/*
 * The producer of a table; its argument is a struct table_read. Each piece is one of the kernel's
 * messages, unchanged: a part of a dump, or the response to a get. They may overlap. Together they
 * hold every row that lives from the call to its return, or a diagnostic names those that may be
 * missing.
 */
produce_fn produce_complete_dump;

/* Marks the keys as proved. The trace gives the @reason, unless that is NULL. */
[[nodiscard]] int proof_add(struct proof *proof, uint64_t first, uint64_t last, const char *reason);
bool proof_is_complete(const struct proof *proof);
[[nodiscard]] int proof_mark_listed(struct proof *proof, uint32_t key);
[[nodiscard]] int proof_forward(struct proof *proof, const struct nlmsghdr *message);

/* Calls proof_forward() unless all of @keys are proved, so that the message has nothing new. */
[[nodiscard]] int proof_forward_new(struct proof *proof, const struct nlmsghdr *message,
				    struct range keys);

/* A sink for the device's summary. @data is the proof, whose current pass gets the counts. */
[[nodiscard]] int proof_parse_summary(const void *bytes, size_t length, void *data);

/* Proves the keys above the highest row, if the pass has found as many rows as were counted. */
[[nodiscard]] int proof_add_tail_by_count(struct proof *proof);

/* These close one gap, or each gap that is short enough for this pass, with gets. */
[[nodiscard]] int proof_get_gap(struct proof *proof, struct range gap);
[[nodiscard]] int proof_get_small_gaps(struct proof *proof);

/* Gets the keys above the highest row, until the count is reached or too many were absent. */
[[nodiscard]] int proof_get_upward(struct proof *proof);

/* Starts a pass: reads the count, dumps the table, and proves what the datagrams show. */
[[nodiscard]] int proof_dump(struct proof *proof);

/*
 * After @err ended a dump or a get. If it is a driver's failure to query one QP, this forwards the
 * other QPs and reports what is missing. Any other @err is returned as it is.
 */
[[nodiscard]] int proof_recover(struct proof *proof, int err);

/*
 * @row is the kernel's message if @status is 0. Else @status is -ENOENT, -EMSGSIZE for a row that
 * is too large for a get, -EAGAIN for one that has no port where a get needs one, or the driver's
 * error, which is then in the host's diag. Returns 0 to continue.
 */
typedef int response_fn(uint32_t key, int status, const struct nlmsghdr *row, void *data);

/* Calls @response once for each of @keys, except those whose reply the kernel keeps dropping. */
[[nodiscard]] int batch_get(const struct proof *proof, struct range keys, response_fn *response,
			    void *data);

#endif
