// SPDX-License-Identifier: MIT
/* Selects the files for the fact "devx-qps", and turns the fact into rows and diagnostics. */
#include "base/map.h"
#include "source/fact_types.h"
#include "source/nldev/restrack/table.h"
#include "source/proc/process.h"
#include "source/uverbs/devx.h"
#include "source/uverbs/watch.h"

struct devx_reader {
	struct host *host;
	struct devx_read *read;
	attrs_fn *visit;
	void *data;
	struct buf targets; /* Of struct devx_target. */
	struct map holders; /* The processes that are known to have the device open. */
	uint64_t object_count, other_count;
};

static void free_reader(struct devx_reader *reader)
{
	buf_free(&reader->targets);
	map_free(&reader->holders);
}

static const struct cache_kind limit_kind = { sizeof(bool) };

int host_limit_qp_queries(struct host *host)
{
	bool *limited = cache_get(&host->persistent, &limit_kind);

	if (!limited)
		return diag_no_memory(host->diag);
	*limited = true;
	return 0;
}

bool host_limits_qp_queries(struct host *host)
{
	const bool *limited = cache_get(&host->persistent, &limit_kind);

	return !limited || *limited;
}

static bool admits_process(const struct devx_reader *reader, uint32_t process)
{
	return !reader->read->admits_process || reader->read->admits_process(process, reader->data);
}

/* A capture holds every owner, since it cannot know which filters will be used on it. */
static void add_target(struct devx_reader *reader, struct devx_target target)
{
	if (!host_is_direct(reader->host) || admits_process(reader, target.pid))
		buf_add(&reader->targets, &target, sizeof(target));
}

/* Netlink shows the contexts of the processes whose descriptors we may not list. */
static int add_hidden_holder(const struct attrs *context, void *data)
{
	struct devx_reader *reader = data;
	struct process *process = nullptr;
	uint64_t thread;
	bool added = false;

	if (attrs_get_number(context, NLDEV_RES_PID, &thread))
		process = host_read_process(reader->host, (uint32_t)thread);

	uint32_t id = process ? process_get_id(process) : 0;
	if (!map_add(&reader->holders, &id, sizeof(id), 0, &added))
		return host_fail_no_memory(reader->host);
	if (added)
		add_target(reader, (struct devx_target){ id, UINT32_MAX, -EPERM });
	return 0;
}

static int select_targets(struct devx_reader *reader)
{
	const struct device *device = reader->read->device;
	struct host *host = reader->host;
	struct uverbs_file_list list;
	int err = device_read_uverbs_files(host, device, 0, &reader->holders.arena, &list);

	for (size_t i = 0; !err && i < list.count; i++) {
		const struct uverbs_file *file = &list.files[i];
		size_t owner = uverbs_file_find_owner(host, file);

		add_target(reader, (struct devx_target){ file->processes[owner],
							 file->descriptors[owner] });
		for (size_t j = 0; j < file->count; j++)
			reader->targets.failed |= !map_add(&reader->holders, &file->processes[j],
							   sizeof(uint32_t), 0, nullptr);
	}
	if (!err && list.incomplete)
		err = host_read_rows(host, &(struct table_read){ &ctx_table, device },
				     add_hidden_holder, reader);
	if (err == TABLE_ABSENT) {
		add_target(reader, (struct devx_target){ 0, UINT32_MAX, -EPERM });
		err = 0;
	}
	return reader->targets.failed ? host_fail_no_memory(host) : err;
}

const struct devx_qp *devx_row_get_qp(const struct attrs *row)
{
	const struct nlattr *raw = attrs_get(row, NLDEV_RES_RAW);

	if (!raw || mnl_attr_get_payload_len(raw) != sizeof(struct devx_qp) ||
	    (uintptr_t)mnl_attr_get_payload(raw) % alignof(struct devx_qp))
		return nullptr;
	return mnl_attr_get_payload(raw);
}

/* Builds the attributes that the kernel's fill_res_qp_entry() gives a QP of the same type. */
static int visit_qp(struct devx_reader *reader, uint32_t process, const struct devx_qp *qp)
{
	const struct ib_uverbs_query_qp_resp *response = &qp->reply.response;
	const struct device *device = reader->read->device;
	uint32_t type = qp->details.type;
	bool connected = type == QP_TYPE_RC || type == QP_TYPE_UC;
	alignas(struct devx_qp) char buffer[2 * sizeof(*qp)];
	/* This offset aligns the payload of the first attribute. */
	struct nlmsghdr *row = mnl_nlmsg_put_header(buffer + MNL_ATTR_HDRLEN);
	struct attrs attrs;

	mnl_attr_put(row, NLDEV_RES_RAW, sizeof(*qp), qp);
	if (response->port_num && response->port_num <= device->last_port)
		mnl_attr_put_u32(row, NLDEV_PORT_INDEX, response->port_num);
	mnl_attr_put_u32(row, NLDEV_RES_LQPN, qp_reply_get_lqpn(&qp->reply));
	mnl_attr_put_u32(row, NLDEV_RES_PID, process);
	mnl_attr_put_u32(row, NLDEV_RES_SQ_PSN, response->sq_psn);
	mnl_attr_put_u8(row, NLDEV_RES_STATE, response->qp_state);
	if (type <= QP_TYPE_DRIVER)
		mnl_attr_put_u8(row, NLDEV_RES_TYPE, (uint8_t)type);
	if (type == QP_TYPE_DRIVER)
		mnl_attr_put_strz(row, NLDEV_RES_SUBTYPE,
				  device_get_query_qp_table(reader->host, device)->devx->subtype);
	if (connected) {
		mnl_attr_put_u32(row, NLDEV_RES_RQPN, response->dest_qp_num);
		mnl_attr_put_u32(row, NLDEV_RES_RQ_PSN, response->rq_psn);
	}
	if (connected || type == QP_TYPE_XRC_INI || type == QP_TYPE_XRC_TGT)
		mnl_attr_put_u8(row, NLDEV_RES_PATH_MIG_STATE, response->path_mig_state);
	return attrs_parse_message(&attrs, row, 0, reader->host->diag) ?:
		       reader->visit(&attrs, reader->data);
}

static const char *describe_error(int error)
{
	switch (-error) {
	case OWNER_UNSTABLE:
		return OWNER_UNSTABLE_TEXT;
	case -EPERM:
	case -EACCES:
		return PTRACE_REFUSED;
	case -ENOSYS:
		return "that needs pidfd_getfd(), which came with Linux 5.6";
	default:
		return strerror(error);
	}
}

/* Whether this is the snapshot's first failure of that process on the device. */
static bool is_first_failure(struct devx_reader *reader, uint32_t process)
{
	static const struct cache_kind kind = MAP_CACHE;
	const uint32_t key[] = { reader->read->device->index, process };
	struct map *failures = snapshot_get_cache(reader->host, &kind);
	bool added = false;

	if (failures)
		map_add(failures, key, sizeof(key), 0, &added);
	return added;
}

static void report_file(struct devx_reader *reader, const struct devx_file *file)
{
	uint64_t identified = (uint64_t)file->qp_count + file->other_count;
	bool has_unidentified = !reader->read->one && identified < file->object_count;
	const char *device = reader->read->device->name;
	struct diag *diag = reader->host->diag;

	if (!file->error) {
		reader->object_count += file->object_count;
		reader->other_count += file->other_count;
	}
	if (!file->error && !has_unidentified && file->object_count < QP_HANDLES_MAX)
		return;
	reader->read->incomplete = true;
	if (!is_first_failure(reader, file->process) && reader->read->sample)
		return;
	if (file->error && !file->process)
		diag_report(diag, DIAG_INCOMPLETE,
			    "%s: cannot list the DEVX objects of an unknown process: %s", device,
			    describe_error((int)file->error));
	else if (file->error && !file->object_count)
		diag_report(diag, DIAG_INCOMPLETE,
			    "%s: cannot list the DEVX objects of process %u: %s", device,
			    file->process, describe_error((int)file->error));
	else if (file->error)
		diag_report(diag, DIAG_INCOMPLETE,
			    "%s: left out %s DEVX QPs of process %u, which has %u DEVX objects: %s",
			    device, file->qp_count ? "some" : "the", file->process,
			    file->object_count, describe_error((int)file->error));
	else if (has_unidentified)
		diag_report(
			diag, DIAG_INCOMPLETE,
			"%s: %u of the %u DEVX objects of process %u stayed unidentified, and may be QPs: no record of them was found in its resident memory",
			device, file->object_count - (uint32_t)identified, file->object_count,
			file->process);
	if (file->object_count >= QP_HANDLES_MAX)
		diag_report(
			diag, DIAG_INCOMPLETE,
			"%s: process %u may have more DEVX QPs: the kernel lists only the newest %d handles of a context",
			device, file->process, QP_HANDLES_MAX);
}

static int visit_fact(struct devx_reader *reader, const struct buf *fact)
{
	const struct devx_read *read = reader->read;
	size_t offset = 0;

	for (struct devx_file *file; (file = devx_fact_next(fact, &offset));) {
		if (!admits_process(reader, file->process))
			continue;
		for (uint32_t i = 0; i < file->qp_count; i++) {
			int err = visit_qp(reader, file->process, devx_file_get_qps(file) + i);

			if (err)
				return err;
		}
		report_file(reader, file);
	}
	if (offset != fact->length)
		return diag_fail(reader->host->diag, -EBADMSG,
				 "the fact 'devx-qps %u %u' ends in the middle of a record",
				 read->device->index, read->sample);
	if (reader->other_count && !read->sample && !read->one)
		diag_report(
			reader->host->diag, DIAG_WARNING,
			"%s: %llu of %llu DEVX objects stayed unidentified; they are not QPs, but may be DCTs",
			read->device->name, (unsigned long long)reader->other_count,
			(unsigned long long)reader->object_count);
	return 0;
}

static void report_unqueried(struct devx_reader *reader)
{
	const struct devx_target *targets = BUF_ITEMS(&reader->targets, struct devx_target);
	const struct device *device = reader->read->device;
	uint64_t count;

	for (size_t i = 0; i < BUF_COUNT(&reader->targets, struct devx_target); i++) {
		if (!host_count_devx_objects(reader->host, device, targets[i].pid, &count) ||
		    !count)
			continue;
		reader->read->incomplete = true;
		if (is_first_failure(reader, targets[i].pid))
			diag_report(
				reader->host->diag, DIAG_INCOMPLETE,
				"%s: the DEVX QPs of process %u are not shown; 'rdmatool conn' queries them",
				device->name, targets[i].pid);
	}
}

int host_read_devx_rows(struct host *host, struct devx_read *read, attrs_fn *visit, void *data)
{
	CLEANUP(free_reader) struct devx_reader reader = { host, read, visit, data };
	struct devx_request request = { read->device,
					.devx = device_get_query_qp_table(host, read->device)->devx,
					.later_sample = read->sample,
					.force = read->force,
					.one = read->one && host_is_direct(host),
					.lqpn = read->lqpn };
	const struct fact *fact = FACT(devx_qps_fact, &request, read->device->index, read->sample);
	CLEANUP(buf_free) struct buf bytes = {};
	int err = 0;

	if (!request.devx)
		return 0;
	if (host_is_replay(host) && !host_has_fact(host, fact)) {
		read->incomplete = true;
		return !read->required ?
			       0 :
			       diag_fail_as(
				       host->diag, -ENODATA, ERROR_NOT_CAPTURED,
				       "DEVX QPs were not captured; make the capture with 'rdmatool capture --query FILE'");
	}
	if (!host_is_replay(host))
		err = select_targets(&reader);
	request.targets = BUF_ITEMS(&reader.targets, struct devx_target);
	request.target_count = BUF_COUNT(&reader.targets, struct devx_target);
	if (!err && request.target_count)
		err = device_read_uverbs(host, read->device, &request.node);
	if (err)
		return err;
	if (host_limits_qp_queries(host)) {
		report_unqueried(&reader);
		return 0;
	}
	return host_read_fact(host, fact, &bytes) ?: visit_fact(&reader, &bytes);
}
