// SPDX-License-Identifier: MIT
/* Makes a capture: every object is listed with every field, and what that reads is recorded. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/capture_directory.h"
#include "api/capture_file.h"
#include "api/capture_network.h"
#include "api/catalog.h"
#include "base/atomic_file.h"
#include "base/diag_dedup.h"
#include "capture/capture.h"
#include "host/netns.h"
#include "host/sample.h"
#include "listing/hosts/host_list.h"
#include "listing/query/for_each_row.h"
#include "listing/query/query.h"
#include "objects/device/gid.h"
#include "objects/objects.h"
#include "redact/redact.h"
#include "source/fact_types.h"
#include "source/nldev/devices.h"
#include "source/proc/rdma_cgroup.h"
#include "views/conn/conn.h"
#include "views/fabric/fabric.h"
#include "views/views.h"

struct capture_job {
	struct host *host;
	const struct capture_request *request;
	struct pseudonym_map pseudonyms;
};

static int read_all_fields(struct row *row, void *data)
{
	for (size_t i = 0; i < row->count; i++)
		row_get_value(row, &row->fields[i]);
	return 0;
}

static int record_object(struct host *host, const struct object *object, enum level level)
{
	struct query *query;
	int err = query_new(&query, host, object);

	if (!err) {
		query_set_level(query, level);
		err = query_each(query, read_all_fields, nullptr);
	}
	query_free(query);
	/* What this kernel cannot do at all is recorded as that, and is not missing. */
	return host_tolerate(host,
			     err == -EOPNOTSUPP && object->captured == CAPTURED_ALWAYS ? 0 : err);
}

static int add_netns_name(struct row *row, void *names)
{
	const char *name = row_get_text(row, "netns");

	if (name && !map_add(names, name, strlen(name), 0, nullptr))
		return host_fail_no_memory(row->listing->host);
	return 0;
}

static int add_netns_names(struct host *host, const struct object *object, struct map *names)
{
	return query_for_each_row(host, (struct row_request){ object, .errors = ERRORS_REPORTED },
				  add_netns_name, names);
}

/*
 * In shared mode each namespace sees other interfaces on the same ports. This records that for
 * each, so that --netns and "doctor pid" replay. Only those that have a GID or an owner of
 * resources query the ports again, which costs firmware commands; query_port_info() serves the
 * others.
 */
static int record_shared_views(struct host *host)
{
	static const struct object *const objects[] = { &gid_object, &port_object, &pkey_object,
							&doctor_object };
	struct namespaces *all = host->namespaces;
	CLEANUP(map_free) struct map names = {};
	int err = add_netns_names(host, &gid_object, &names) ?:
			  add_netns_names(host, &ps_object, &names);

	for (struct netns *netns = all->first; !err && netns < all->end; netns++) {
		bool uses_rdma =
			netns == all->first || map_find(&names, netns->name, strlen(netns->name));

		host->netns = all->chosen = netns;
		for (size_t i = 0; !err && i < (uses_rdma ? ARRAY_SIZE(objects) : 1); i++)
			err = record_object(host, objects[i], LEVEL_DRIVER);
		/* A replayed InfiniBand port needs this in a namespace that has no GID too. */
		if (!err && host_record_fact(host, FACT(ipoib_fact, nullptr)))
			err = host_get_fatal_error(host);
	}
	all->chosen = nullptr;
	host->netns = all->first;
	return err;
}

/* Reading a limit is what records it. */
static int ignore_limit(const struct cgroup_limit *limit, void *data)
{
	return 0;
}

static int record_objects(struct host *host, unsigned int requested)
{
	struct device_list devices;
	struct buf name = {};
	int err;

	/* The name comes first, so that a list of hosts finds it without reading on. */
	host_read_name(host, &name);
	buf_free(&name);
	err = namespaces_record(host) ?: host_read_devices(host, &devices);
	host->records_second_samples = requested >> CAPTURED_QUERY & 1;
	/*
	 * The windows of several hosts overlap best if they start at once. The counters' first
	 * sample precedes the QPs', so that both share one wait.
	 */
	if (!err && host->records_second_samples)
		err = record_object(host, &counters_object, LEVEL_DRIVER)	      ?:
			      record_cm_counters(host, (struct fact_sample){})	      ?:
			      host_record_fact(host, FACT(sample_time_fact, nullptr)) ?:
			      record_object(host, &conn_object, LEVEL_ALWAYS)	      ?:
			      record_network_state(host)			      ?:
			      host_read_refusing_cgroups(host, ignore_limit, nullptr);
	for (size_t i = 0; !err && catalog[i]; i++) {
		if (!(requested >> catalog[i]->captured & 1))
			continue;
		err = record_object(host, catalog[i], LEVEL_DRIVER);
		if (!err && catalog[i]->details_read_more)
			err = record_object(host, catalog[i], LEVEL_ALWAYS);
	}
	/* doctor has waited for the second sample of the other counters. */
	if (!err && host->records_second_samples)
		err = record_cm_counters(host, (struct fact_sample){ .second = true });
	if (!err && host_has_all_netns(host) && !host->namespaces->exclusive)
		err = record_shared_views(host);
	/* This comes last, so that it covers what happened during the capture. */
	if (!err && host_record_fact(host, FACT(kernel_log_fact, nullptr)))
		err = host_get_fatal_error(host);
	return err;
}

static int record_host(struct capture_job *job, int fd, const char *name)
{
	struct diag_dedup dedup = { .without_warnings = true }; /* A replay gives them. */
	struct host *host = job->host;
	int err;

	diag_dedup_begin(&dedup, host->diag);
	err = record_start(host, fd, name) ?:
		      record_objects(host, job->request->optional | 1U << CAPTURED_ALWAYS);
	if (!err && job->request->probe_results)
		err = host_record_fact(host, FACT(probe_fact, job->request->probe_results));
	if (!err && job->request->fabric)
		err = fabric_record(host);
	diag_dedup_end(&dedup);
	return err;
}

/* The original stays in memory, so that no failure can leave any of it on a disk. */
static int record_redacted(struct capture_job *job, int fd, const char *name)
{
	struct host *host = job->host;
	AUTO_CLOSE int memory_fd = memfd_create("capture", MFD_CLOEXEC);
	int err = memory_fd < 0 ? -errno : 0;

	if (err)
		return diag_fail(host->diag, err, "memfd_create() for the capture failed: %s",
				 strerror(-err));
	err = record_host(job, memory_fd, "the capture in memory") ?:
		      redact_capture(host, &job->pseudonyms, fd, name);
	return record_finish(host, err);
}

static int write_capture(struct capture_job *job, int fd, const char *name)
{
	struct host *host = job->host;

	if (!job->request->redact)
		return record_finish(host, record_host(job, fd, name));
	if (host_is_replay(host))
		return redact_capture(host, &job->pseudonyms, fd, name);
	return record_redacted(job, fd, name);
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return other && !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* Records to an unlinked file, because saving depends on the boot ID and GUIDs in the capture. */
static int write_to_file(struct capture_job *job, const char *path)
{
	CLEANUP(buf_free) struct buf name = {};
	struct diag *diag = job->host->diag;

	if (is_same_file(path, job->host->capture_path) || is_same_file(path, job->request->key))
		return diag_usage(diag, "%s is also an input, and would be lost; name another file",
				  path);
	host_read_name(job->host, &name);

	const struct capture_file file = { .path = path,
					   .host_name = buf_get_string(&name),
					   .force = job->request->force };
	int err = capture_file_check(&file, diag);
	if (err)
		return err;
	AUTO_CLOSE int fd = scratch_open_beside(path, diag);
	if (fd < 0)
		return fd;
	return write_capture(job, fd, path) ?: capture_file_save(&file, fd, diag);
}

/* Appends the name that the host has in the capture, which is a pseudonym if that is redacted. */
static int read_captured_name(struct capture_job *job, struct buf *name)
{
	CLEANUP(buf_free) struct buf original = {};
	struct host *host = job->host;

	host_read_name(host, &original);
	if (job->request->redact && original.length)
		pseudonymize_label(&job->pseudonyms, "host", buf_get_string(&original), name);
	else
		buf_add_string(name, buf_get_string(&original));

	int err = host_get_fatal_error(host);
	if (err || name->length)
		return err;
	return diag_fail(host->diag, -ENODATA,
			 "this host has no name for its capture; name a file, not a directory");
}

static int write_to_directory(struct capture_job *job, const char *directory)
{
	CLEANUP(buf_free) struct buf name = {}, path = {};
	struct diag *diag = job->host->diag;
	int err = read_captured_name(job, &name);

	if (err)
		return err;
	if (mkdir(directory, 0777) && errno != EEXIST) {
		err = -errno;
		return diag_fail(diag, err, "cannot make the directory %s: %s", directory,
				 strerror(-err));
	}
	capture_directory_path(&path, directory, buf_get_string(&name), 1);
	if (path.failed || name.failed)
		return diag_no_memory(diag);

	AUTO_CLOSE int fd = scratch_open_beside(path.data, diag);
	if (fd < 0)
		return fd;
	return write_capture(job, fd, path.data) ?:
		       capture_directory_add(directory, name.data, fd, diag);
}

static int write_to_stream(struct capture_job *job, int fd)
{
	struct diag *diag = job->host->diag;
	AUTO_CLOSE int scratch_fd = scratch_open(diag);
	int err = scratch_fd < 0 ? scratch_fd :
				   write_capture(job, scratch_fd, "the capture in $TMPDIR");

	if (err)
		return err;
	err = scratch_copy(scratch_fd, fd);
	return err ? diag_fail(diag, err, "cannot write the capture: %s", strerror(-err)) : 0;
}

static int write_to_path(struct capture_job *job, const char *path)
{
	int err = snapshot_begin(job->host);

	if (err)
		return err;
	if (!strcmp(path, "-"))
		err = write_to_stream(job, STDOUT_FILENO);
	else if (path[strlen(path) - 1] == '/')
		err = write_to_directory(job, path);
	else
		err = write_to_file(job, path);
	snapshot_end(job->host);
	return err;
}

/* A capture that cannot be read is reported, and the others are still redacted. */
static int redact_all_hosts(struct capture_job *job, const char *directory)
{
	struct host *outer = job->host;
	struct host_list *list = host_get_list(outer);
	size_t redacted_count = 0;
	int err = host_list_prepare(list);

	for (size_t i = 0; !err && i < HOST_COUNT(list); i++) {
		const struct host_entry *entry = &HOST_ENTRIES(list)[i];

		if (host_entry_open(list, entry, &job->host)) {
			diag_report_error(outer->diag,
					  entry->ignored ? DIAG_WARNING : DIAG_INCOMPLETE, "%s",
					  outer->diag->error);
			continue;
		}
		err = write_to_directory(job, directory);
		host_entry_close(entry, job->host);
		redacted_count++;
	}
	if (!err && !redacted_count)
		return diag_fail(outer->diag, -EBADMSG, "no capture could be read");
	return err;
}

int capture_all(struct host *host, const char *path, const struct capture_request *request)
{
	struct capture_job job = { host, request };
	const struct host_list *list = host_get_list(host);
	bool is_directory = path[strlen(path) - 1] == '/';
	int err = 0;

	if (!list)
		return diag_no_memory(host->diag);
	if (list->several && !is_directory)
		return diag_usage(
			host->diag,
			"the file '%s' is about one host; to redact several, name a DIRECTORY/",
			path);
	/* Hosts that are redacted by one command share its key without a file. */
	if (request->redact && is_directory && !request->key)
		err = pseudonym_map_init_for_directory(&job.pseudonyms, path, !list->several,
						       host->diag);
	else if (request->redact)
		err = pseudonym_map_init(&job.pseudonyms, request->key, host->diag);
	if (err)
		return err;
	return list->several ? redact_all_hosts(&job, path) : write_to_path(&job, path);
}
