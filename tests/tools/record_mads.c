// SPDX-License-Identifier: MIT
/*
 * record_mads BASE FILE WHAT: copies the capture BASE to FILE, and adds the replies to real MADs.
 * This lets a host without RDMA netlink run the product's own walk under ibsim's library. WHAT is:
 *
 *   capture      what 'capture --fabric' records; BASE has the facts "fabric-paths"
 *   neighbours   what 'fabric' reads
 *   LID          what 'fabric path ... to LID' reads
 *
 * With $BETWEEN_SAMPLES, that shell command runs before the second sample of the counters.
 */
#include <err.h>
#include <fcntl.h>

#include "base/clock.h"
#include "capture/capture.h"
#include "listing/query/query.h"
#include "views/fabric/fabric.h"

struct base_fact {
	struct host *base;
	const char *key;
};

static const struct fact_store *recording_store;

static int produce_copy(struct host *host, const void *argument, const struct sink *sink)
{
	const struct base_fact *fact = argument;

	return capture_replay(fact->base, fact->key, sink);
}

static int copy_facts(struct host *host, struct host *base)
{
	CLEANUP(buf_free) struct buf key = {};
	int result = 0;

	for (size_t cursor = 0, length; !result && map_next(&base->capture->facts, &cursor);) {
		const char *bytes = map_current_key(&base->capture->facts, cursor, &length);

		key.length = 0;
		buf_add(&key, bytes, length);
		result = record_fact(host, buf_get_string(&key), produce_copy,
				     &(struct base_fact){ base, buf_get_string(&key) });
	}
	return result;
}

/* Nothing but MADs is read from this machine. */
static int read_mads_only(struct host *host, const char *key, produce_fn *produce,
			  const void *argument, const struct sink *sink)
{
	static bool is_second_sample;
	const char *command = getenv("BETWEEN_SAMPLES");

	if (strncmp(key, "mad-", strlen("mad-")) != 0 && !strstr(key, "fabric-paths"))
		return capture_replay(host, key, sink);
	/* NOLINTNEXTLINE(cert-env33-c, bugprone-command-processor): the test's own command. */
	if (strstr(key, " later") && !MOVE(is_second_sample, true) && command && system(command))
		errx(1, "$BETWEEN_SAMPLES failed");
	return recording_store->read(host, key, produce, argument, sink);
}

static int read_all_fields(struct row *row, void *data)
{
	for (size_t i = 0; i < row->count; i++)
		row_get_value(row, &row->fields[i]);
	return 0;
}

static int send_mads(struct host *host, const char *what)
{
	bool is_path = strcmp(what, "neighbours") != 0;
	struct query *query;
	int result;

	if (!strcmp(what, "capture")) {
		host->sample_interval = MILLISECOND;
		return fabric_record(host);
	}
	result = query_new(&query, host, is_path ? &fabric_path_object : &fabric_object);
	if (!result && is_path)
		result = query_set(query, FABRIC_PATH_LID, what);
	result = result ?: query_each(query, read_all_fields, nullptr);
	query_free(query);
	return result;
}

static int record_capture(struct host *host, struct host *base, int fd, const char *what)
{
	static struct fact_store store;
	const struct capture_header header = { RDMATOOL_VERSION, "none", base->time,
					       .built = true };
	int result = record_start_as(host, fd, "the capture", &header) ?:
			     copy_facts(host, base)		       ?:
									 snapshot_begin(host);

	if (result)
		return result;
	recording_store = host->store;
	store = *host->store;
	store.read = read_mads_only;
	host->store = &store;
	result = send_mads(host, what);
	snapshot_end(host);
	return result;
}

int main(int argc, char **argv)
{
	struct diag diag = {};
	struct host *host = host_new(&diag), *base = host_new(&diag);
	int fd = argc == 4 ? open(argv[2], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;

	if (fd < 0 || !getenv("SIM_HOST"))
		errx(2, "usage: simulator run NODE record_mads BASE FILE capture|neighbours|LID");
	if (host_use_capture(base, argv[1]) || host_open_store(base) ||
	    record_finish(host, record_capture(host, base, fd, argv[3])))
		errx(1, "%s", diag.error);
	host_free(host);
	host_free(base);
}
