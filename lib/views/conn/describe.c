// SPDX-License-Identifier: MIT
/* What surrounds a QP on its own host: its owner, its addresses, its interface and its route. */
#include "analysis/mtu.h"
#include "host/netns.h"
#include "listing/join/resource_index.h"
#include "model/address.h"
#include "objects/device/gid.h"
#include "objects/device/link.h"
#include "source/nldev/port.h"
#include "source/proc/rank.h"
#include "source/proc/run_state.h"
#include "source/sysfs/nvme.h"
#include "views/conn/internal.h"

/* The record under sampler->key, which is zeroed if *@added. */
static void *intern_record(struct conn_sampler *sampler, struct map *map, size_t size, bool *added)
{
	void **record = sampler->key.failed ? nullptr :
					      map_add(map, sampler->key.data, sampler->key.length,
						      sizeof(*record), added);

	sampler->key.length = 0;
	if (record && !*record)
		*record = arena_alloc(sampler->arena, size);
	if (!record || !*record)
		host_fail_no_memory(sampler->host);
	return record ? *record : nullptr;
}

const struct conn_owner *describe_owner(struct conn_sampler *sampler, const struct attrs *qp)
{
	struct owner owner = owner_find(sampler->host, sampler->live, qp);
	struct arena *arena = sampler->arena;
	struct conn_owner *record;
	bool added;

	owner_build_key(&sampler->key, &owner);
	record = intern_record(sampler, &sampler->owners, sizeof(*record), &added);
	if (!record || !added)
		return record;
	record->kind = owner.kind;
	if (!owner.process) {
		record->name = arena_string(arena, owner.module ?: "unknown");
		return record;
	}
	record->process = process_get_id(owner.process);
	record->name = arena_string(arena, process_get_text(owner.process, PROCESS_NAME));
	record->user = arena_string(arena, process_get_text(owner.process, PROCESS_USER));
	record->job = arena_string(arena, process_get_text(owner.process, PROCESS_JOB));
	record->pod = arena_string(arena, process_get_text(owner.process, PROCESS_POD));
	record->cgroup = arena_string(arena, process_get_text(owner.process, PROCESS_CGROUP));
	record->has_rank = !host_read_rank(sampler->host, record->process, &record->rank);
	record->stopped = process_is_stopped(sampler->host, record->process);
	return record;
}

static struct gid_table *read_gid_table(struct conn_sampler *sampler, uint32_t port)
{
	struct gid_table *table;

	return port && !host_read_gids(sampler->host, sampler->live, port, &table) ? table :
										     nullptr;
}

static bool is_infiniband_port(struct conn_sampler *sampler, uint32_t port)
{
	return port && port_find_link_layer(sampler->host, sampler->live, port) == LAYER_INFINIBAND;
}

static void use_source_gid(struct conn_sampler *sampler, struct conn_path *path, struct gid *gid)
{
	const struct netdev *netdev;

	path->local = gid->value;
	path->has_local = true;
	path->netns = gid_get_netns(gid, &netdev);
	if (!gid->table->roce || !netdev)
		return;
	path->gid_version = gid_read_version(gid);
	if (path->gid_version == GID_V2)
		path->netdev = arena_string(sampler->arena, gid_read_netdev(gid));
	path->payload_limit = mtu_get_payload_limit(
		device_get_driver_table(sampler->host, sampler->live), false, netdev->mtu);
}

/* The source GID is at @index or, if that is negative, it is the path's local address. */
static void find_source_gid(struct conn_sampler *sampler, struct conn_path *path, uint32_t port,
			    int64_t index)
{
	struct gid_table *table = read_gid_table(sampler, port);

	for (size_t i = 0; table && i < table->count; i++) {
		struct gid *gid = &table->gids[i];

		if (gid->readable && (index < 0 ? !memcmp(gid->value.bytes, path->local.bytes,
							  sizeof(path->local.bytes)) :
						  gid->index == index)) {
			use_source_gid(sampler, path, gid);
			return;
		}
	}
	/* Another network namespace's GIDs cannot be read, and the QP may use one of them. */
	for (size_t i = 0; table && i < table->count; i++)
		if (!table->gids[i].readable && (index < 0 || table->gids[i].index == index))
			return;
	path->gid_removed = table && table->roce && table->count;
}

/* Gives the shared copy of @requested. */
static struct conn_path *intern_path(struct conn_sampler *sampler, const struct conn_end *end,
				     const struct conn_path *requested, int64_t gid_index)
{
	int64_t numbers[] = { sampler->live->index, end->port, gid_index, requested->peer_lid };
	struct conn_path *path;
	bool added;

	buf_add(&sampler->key, numbers, sizeof(numbers));
	buf_add(&sampler->key, requested->local.bytes, sizeof(requested->local.bytes));
	buf_add(&sampler->key, requested->peer.bytes, sizeof(requested->peer.bytes));
	path = intern_record(sampler, &sampler->paths, sizeof(*path), &added);
	if (!path || !added)
		return path;
	*path = *requested;
	if (gid_index >= 0 || (path->has_local && !is_infiniband_port(sampler, end->port)))
		find_source_gid(sampler, path, end->port, gid_index);
	/* The port's table need not have the address of the cm_id. */
	if (requested->has_local && conn_get_port(end))
		topology_add_address(conn_get_port(end), &requested->local);
	return path;
}

static struct address strip_port(const struct address *address)
{
	struct address bare = { .ipv4 = address_is_mapped_ipv4(address) };

	memcpy(bare.bytes, address->bytes, sizeof(bare.bytes));
	return bare;
}

void describe_cm_id(struct conn_sampler *sampler, struct conn_end *end, struct row *qp)
{
	const struct value *local = row_get(qp, "local-addr"), *peer = row_get(qp, "peer-addr");
	const struct connection *connection =
		connection_find(sampler->host, sampler->live, end->lqpn);
	struct conn_path path = { .has_local = true, .has_peer = true, .is_ip = true };
	struct address *addresses;

	if (!local->type || !peer->type || !connection)
		return;
	/* Before RTR, a cm_id in any other state may be left from an earlier QP of this number. */
	end->samples.connecting = !qp_is_connected(&end->samples) && connection->connected;
	if (!qp_is_connected(&end->samples) && !end->samples.connecting)
		return;
	addresses = arena_alloc(sampler->arena, 2 * sizeof(*addresses));
	if (!addresses)
		return;
	addresses[0] = *local->address;
	addresses[1] = *peer->address;
	end->cm = addresses;
	end->samples.disconnected = connection->disconnected;
	path.local = strip_port(&addresses[0]);
	path.peer = strip_port(&addresses[1]);
	end->path = intern_path(sampler, end, &path, -1);
	if (connection->module && !strcmp(connection->module, NVME_INITIATOR_MODULE))
		end->controller = arena_string(
			sampler->arena,
			nvme_find_controller(sampler->host, &addresses[0], &addresses[1]));
}

static uint8_t get_setting(struct row *reply, const char *name)
{
	uint64_t number;

	return row_get_number(reply, name, &number) ? (uint8_t)number : SETTING_UNKNOWN;
}

void describe_reply(struct conn_sampler *sampler, struct conn_end *end, struct row *reply)
{
	const struct value *dgid = row_get(reply, "dgid"), *source = row_get(reply, "sgid-index");
	bool infiniband = is_infiniband_port(sampler, end->port);
	struct conn_path path = {};

	end->samples.timeout = get_setting(reply, "timeout");
	end->samples.retry_cnt = get_setting(reply, "retry-cnt");
	end->samples.rnr_retry = get_setting(reply, "rnr-retry");
	end->dscp = get_setting(reply, "dscp");
	end->path_mtu = (uint16_t)row_get(reply, "path-mtu")->number;
	if (infiniband) {
		end->sl = get_setting(reply, "sl");
		path.peer_lid = (uint16_t)row_get(reply, "dlid")->number;
	}
	/* A cm_id may be left from an earlier QP of this number. */
	if (end->cm && dgid->type && !infiniband &&
	    memcmp(dgid->address->bytes, end->cm[1].bytes, sizeof(path.peer.bytes)) != 0) {
		end->cm = nullptr;
		end->samples.disconnected = false;
	}
	if (end->cm) {
		path.local = strip_port(&end->cm[0]);
		path.peer = strip_port(&end->cm[1]);
		path.has_local = path.has_peer = path.is_ip = true;
	} else if (dgid->type) {
		path.peer = strip_port(dgid->address);
		path.has_peer = true;
		path.is_ip = !infiniband;
	}
	if (path.has_peer || path.peer_lid)
		end->path = intern_path(sampler, end, &path,
					source->type && !infiniband ? (int64_t)source->number : -1);
}

void describe_next_hops(struct conn_sampler *sampler)
{
	FOR_EACH_END(end, sampler->device) {
		struct conn_path *path = end->path;

		if (!path || !path->netdev || path->next_hop_read ||
		    end->samples.rq_psn[0] != end->samples.rq_psn[1])
			continue;
		path->next_hop_read = true;
		NETNS_SCOPE(sampler->host, path->netns);
		path->next_hop =
			host_read_next_hop(sampler->host, path->netdev, &path->local, &path->peer);
	}
}

/* rdma_cm stays in CONNECT from the request until the disconnect, so there the QP's state decides.
 */
static int add_connecting_id(const struct attrs *attrs, void *data)
{
	struct conn_sampler *sampler = data;
	uint64_t state = 0, lqpn = 0, port = 0;

	attrs_get_number(attrs, NLDEV_RES_STATE, &state);
	attrs_get_number(attrs, NLDEV_RES_LQPN, &lqpn);
	attrs_get_number(attrs, NLDEV_PORT_INDEX, &port);

	const struct conn_end *end =
		lqpn ? conn_find_end(sampler->device, (uint32_t)lqpn) : nullptr;
	bool has_unready_qp =
		end && !end->gone && end->samples.connecting && !qp_is_connected(&end->samples);
	if (!state || state > CM_ID_CONNECT || (state == CM_ID_CONNECT && !has_unready_qp))
		return 0;

	struct conn_cm_id id = { sampler->device->connecting, describe_owner(sampler, attrs),
				 .port = (uint32_t)port, .lqpn = (uint32_t)lqpn };
	cm_id_get_address(attrs, NLDEV_RES_SRC_ADDR, &id.local);
	cm_id_get_address(attrs, NLDEV_RES_DST_ADDR, &id.peer);
	sampler->device->connecting = arena_copy(sampler->arena, &id, sizeof(id));
	return id.owner && sampler->device->connecting ? 0 : host_fail_no_memory(sampler->host);
}

void describe_connecting_ids(struct conn_sampler *sampler)
{
	struct table_read read = { &cm_id_table, sampler->live, .driver_qps = true };
	struct diag_scope scope;

	sampler->device->connecting = nullptr;
	if (!sampler->device->sampled)
		return;
	diag_enter(&scope, sampler->host->diag, nullptr, nullptr);
	int err = host_read_rows(sampler->host, &read, add_connecting_id, sampler);
	diag_leave(&scope);
	if (host_is_fatal(sampler->host, err))
		host_set_fatal(sampler->host, err);
}

static int add_lids(const struct attrs *attrs, void *data)
{
	struct topology_port *port = data;
	uint64_t lid = 0, lmc = 0, sm_lid = 0;

	attrs_get_number(attrs, NLDEV_LID, &lid);
	attrs_get_number(attrs, NLDEV_LMC, &lmc);
	attrs_get_number(attrs, NLDEV_SM_LID, &sm_lid);
	attrs_get_number(attrs, NLDEV_SUBNET_PREFIX, &port->subnet_prefix);
	port->sm_lid = (uint32_t)sm_lid;
	port->lid = (uint32_t)lid;
	port->lmc = (uint8_t)lmc;
	topology_add_lids(port);
	return 0;
}

/* topology_load() would query every port, which costs firmware commands that RoCE does not need. */
void add_port_addresses(struct conn_sampler *sampler)
{
	const struct device *live = sampler->live;

	for (uint32_t number = live->first_port; number <= live->last_port; number++) {
		struct topology_port *port = topology_find_port(sampler->device->topology, number);
		struct gid_table *table = read_gid_table(sampler, number);

		for (size_t i = 0; table && i < table->count; i++)
			if (table->gids[i].readable)
				topology_add_address(port, &table->gids[i].value);
		if (is_infiniband_port(sampler, number))
			(void)query_port_info(sampler->host, live, number, add_lids, port);
	}
}
