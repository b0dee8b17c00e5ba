#include <string.h>

#include "workload.h"

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_cq *cq;

static void open_device(const char *name)
{
	struct ibv_device **list = MUST(ibv_get_device_list(nullptr)), **device = list;

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	if (!*device)
		errx(1, "no device %s", name);
	context = MUST(ibv_open_device(*device));
	pd = nullptr;
	cq = nullptr;
	ibv_free_device_list(list);
}

struct ibv_context *get_context(void)
{
	if (!context)
		open_device("rxe0");
	return context;
}

struct ibv_pd *get_pd(void)
{
	if (!pd)
		pd = MUST(ibv_alloc_pd(get_context()));
	return pd;
}

struct ibv_cq *get_cq(void)
{
	if (!cq)
		cq = MUST(ibv_create_cq(get_context(), 256, nullptr, nullptr, 0));
	return cq;
}

static struct ibv_ah_attr find_path(struct ibv_context *device)
{
	struct ibv_ah_attr path = { .port_num = 1 };
	struct ibv_port_attr port;
	struct ibv_gid_entry entry;

	if (ibv_query_port(device, 1, &port))
		err(1, "ibv_query_port");
	path.dlid = port.lid;
	if (port.link_layer != IBV_LINK_LAYER_ETHERNET ||
	    device->device->transport_type != IBV_TRANSPORT_IB)
		return path;
	for (int index = 0; index < port.gid_tbl_len; index++) {
		if (ibv_query_gid_ex(device, 1, index, &entry, 0) || entry.gid.global.subnet_prefix)
			continue;
		path.is_global = 1;
		path.grh = (struct ibv_global_route){ entry.gid, .sgid_index = index,
						      .hop_limit = 64 };
		if (entry.gid_type == IBV_GID_TYPE_ROCE_V2)
			break;
	}
	if (!path.is_global)
		errx(1, "%s has no IPv4 GID", ibv_get_device_name(device->device));
	return path;
}

struct ibv_ah_attr path_to_itself(struct ibv_context *device)
{
	static _Thread_local struct ibv_context *known;
	static _Thread_local struct ibv_ah_attr path;

	if (known != device)
		path = find_path(device);
	known = device;
	return path;
}

JOB(dev, "name=rxe0: open a new context, for the jobs that follow")
{
	open_device(arg_text(args, "name", "rxe0"));
}
