// SPDX-License-Identifier: MIT
#include "listing/join/owner.h"

#include "base/cleanup.h"
#include "host/files.h"
#include "listing/join/resource_index.h"
#include "source/proc/pidns.h"

const struct name owner_kinds[] = {
	{ OWNED_BY_PROCESS, "process" },
	{ OWNED_BY_KERNEL, "kernel" },
	{ OWNED_BY_UNKNOWN, "unknown" },
	{},
};

static struct process *find_thread_process(struct host *host, uint64_t thread)
{
	return thread ? host_read_process(host, (uint32_t)thread) : nullptr;
}

/* From a cm_id the chain leads to its QP, from there to the PD, and from there to the context. */
static struct process *find_process_via_parents(struct host *host, const struct device *device,
						const struct attrs *resource)
{
	static const struct table *const chain[] = { &qp_table, &pd_table, &ctx_table };
	struct process *process = nullptr;
	uint64_t id = NO_PARENT;
	size_t step;

	if (attrs_get(resource, NLDEV_RES_CM_IDN))
		step = cm_id_is_connected(resource) ? 0 : ARRAY_SIZE(chain);
	else
		step = attrs_get(resource, NLDEV_RES_CTXN) ? 2 : 1;
	if (step < ARRAY_SIZE(chain))
		attrs_get_number(resource, chain[step]->id, &id);
	for (; !process && id != NO_PARENT && step < ARRAY_SIZE(chain); step++) {
		const struct indexed_resource *parent =
			resource_index_find(host, device, chain[step], id);

		if (!parent)
			break;
		process = find_thread_process(host, parent->thread);
		id = parent->parent;
	}
	return process;
}

/* A cm_id with another owner than the QP is left from an earlier QP with the same number. */
static const struct connection *find_qp_connection(struct host *host, const struct device *device,
						   uint64_t lqpn, uint64_t thread,
						   bool kernel_owned)
{
	const struct connection *connection = connection_find(host, device, lqpn);
	const struct process *qp_process, *cm_id_process;

	if (!connection || !connection->module != !kernel_owned)
		return nullptr;
	if (thread == connection->thread)
		return connection;
	qp_process = find_thread_process(host, thread);
	cm_id_process = find_thread_process(host, connection->thread);
	return qp_process && cm_id_process && qp_process != cm_id_process ? nullptr : connection;
}

/* A row that is not a netlink message, such as a Query QP reply, has the number in a field. */
static bool get_row_attr(struct row *row, size_t type, const char *field, uint64_t *number)
{
	return row->attrs ? attrs_get_number(row->attrs, type, number) :
			    row_get_number(row, field, number);
}

static const struct connection *find_row_connection(struct row *row)
{
	uint64_t lqpn, thread = 0;

	if (!get_row_attr(row, NLDEV_RES_LQPN, "lqpn", &lqpn))
		return nullptr;
	get_row_attr(row, NLDEV_RES_PID, "pid", &thread);
	return find_qp_connection(row->listing->host, row->device, lqpn, thread,
				  attrs_get(row->attrs, NLDEV_RES_KERN_NAME));
}

static void warn_of_pid_namespace(struct host *host)
{
	static const struct cache_kind kind = { sizeof(bool) };
	bool *checked = snapshot_get_cache(host, &kind);

	if (!checked || *checked)
		return;
	*checked = true;
	if (host_can_name_pids(host) && host_read_pid_view(host) == PIDS_CHILD)
		diag_report(
			host->diag, DIAG_WARNING,
			"owners outside this pid namespace are unknown; run on the host to see them");
}

/* A thread that cannot be found may just have exited, so this tests pid 1, which never exits. */
static void warn_of_hidepid(struct host *host)
{
	static const struct cache_kind kind = { sizeof(bool) };
	bool *checked = snapshot_get_cache(host, &kind);
	CLEANUP(buf_free) struct buf name = {};
	int err;

	if (!checked || *checked || host_read_pid_view(host) == PIDS_FOREIGN)
		return;
	*checked = true;
	err = host_read(host, &name, "/proc/1/comm");
	if (err == -ENOENT || err == -EPERM)
		diag_report(
			host->diag, DIAG_WARNING,
			"/proc hides other users' processes, so those owners are unknown; run as root");
}

/* @resource may be NULL. */
static struct owner find_owner(struct host *host, const struct device *device,
			       const struct attrs *resource, uint64_t thread)
{
	struct owner owner = { OWNED_BY_KERNEL, nullptr,
			       attrs_get_string(resource, NLDEV_RES_KERN_NAME) };
	const struct connection *connection;
	uint64_t lqpn;

	if (owner.module) {
		/* rdma_cm makes QPs for other modules, and only their cm_id says for which. */
		if (!strcmp(owner.module, "rdma_cm") && !attrs_get(resource, NLDEV_RES_CM_IDN) &&
		    attrs_get_number(resource, NLDEV_RES_LQPN, &lqpn) &&
		    (connection = find_qp_connection(host, device, lqpn, thread, true)))
			owner.module = connection->module;
		return owner;
	}
	owner.process = find_thread_process(host, thread);
	if (!owner.process)
		owner.process = find_process_via_parents(host, device, resource);
	if (!owner.process && !thread)
		warn_of_pid_namespace(host);
	else if (!owner.process)
		warn_of_hidepid(host);
	owner.kind = owner.process ? OWNED_BY_PROCESS : OWNED_BY_UNKNOWN;
	return owner;
}

struct owner owner_find(struct host *host, const struct device *device,
			const struct attrs *resource)
{
	uint64_t thread = 0;

	attrs_get_number(resource, NLDEV_RES_PID, &thread);
	return find_owner(host, device, resource, thread);
}

void owner_build_key(struct buf *key, const struct owner *owner)
{
	uint32_t id = owner->process ? process_get_id(owner->process) : 0;

	buf_add_char(key, (char)owner->kind);
	buf_add(key, &id, sizeof(id));
	if (owner->module)
		buf_add(key, owner->module, strlen(owner->module) + 1);
}

int owner_compare(const struct owner *a, const struct owner *b)
{
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->kind == OWNED_BY_PROCESS)
		return COMPARE(process_get_id(a->process), process_get_id(b->process));
	return a->kind == OWNED_BY_KERNEL ? strcmp(a->module, b->module) : 0;
}

static bool find_row_owner(struct row *row, const struct field *field, struct owner *owner)
{
	uint64_t thread = 0;

	if (field->at & OWNER_IN_ITEM) {
		if (row->item)
			*owner = *(const struct owner *)row->item;
		return row->item;
	}
	get_row_attr(row, NLDEV_RES_PID, "pid", &thread);
	*owner = find_owner(row->listing->host, row->device, row->attrs, thread);
	return true;
}

bool get_comm(struct row *row, const struct field *field, struct value *value)
{
	uint64_t thread;

	if (get_row_attr(row, NLDEV_RES_PID, "pid", &thread))
		return value_set_text(value,
				      host_read_thread_name(row->listing->host, (uint32_t)thread));
	value->style = STYLE_KERNEL;
	return value_set_text(value, attrs_get_string(row->attrs, NLDEV_RES_KERN_NAME));
}

bool get_owner_kind(struct row *row, const struct field *field, struct value *value)
{
	struct owner owner;

	if (!find_row_owner(row, field, &owner))
		return false;
	value->number = owner.kind;
	return true;
}

bool get_owner_name(struct row *row, const struct field *field, struct value *value)
{
	struct owner owner;

	if (!find_row_owner(row, field, &owner))
		return false;
	if (owner.process)
		return value_set_text(value, process_get_text(owner.process, PROCESS_NAME));
	if (owner.module)
		value->style = STYLE_KERNEL;
	return value_set_text(value, owner.module ? owner.module : "unknown");
}

bool get_process_text(struct row *row, const struct field *field, struct value *value)
{
	struct owner owner;

	return find_row_owner(row, field, &owner) && owner.process &&
	       value_set_text(value, process_get_text(owner.process, field->at & ~OWNER_IN_ITEM));
}

bool get_process_number(struct row *row, const struct field *field, struct value *value)
{
	struct owner owner;

	return find_row_owner(row, field, &owner) && owner.process &&
	       process_get_number(owner.process, field->at & ~OWNER_IN_ITEM, &value->number);
}

bool get_cm_id(struct row *row, const struct field *field, struct value *value)
{
	const struct connection *connection = find_row_connection(row);

	if (connection)
		value->number = connection->id;
	return connection;
}

bool get_cm_address(struct row *row, const struct field *field, struct value *value)
{
	bool peer = field->at == NLDEV_RES_DST_ADDR;
	const struct connection *connection;

	/* A listener's peer is the wildcard address with port 0. */
	if (attrs_get(row->attrs, NLDEV_RES_CM_IDN))
		return get_attr(row, field, value) && (!peer || value->address->port);
	connection = find_row_connection(row);
	if (!connection)
		return false;
	value->address = peer ? &connection->peer : &connection->local;
	return peer ? connection->has_peer && connection->peer.port : connection->has_local;
}
