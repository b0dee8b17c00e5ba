// SPDX-License-Identifier: MIT
/* testib0: a two-port InfiniBand adapter whose ports follow the module's parameters. */
#include <linux/delay.h>

#include "testhca.h"

#define PORTS 2
#define PKEYS 4
#define GIDS 4
#define SPARES_MAX 256

struct adapter {
	struct ib_device dev;
};

/* Changed under the module's parameter lock. */
static struct ib_device *registered;

static struct ib_device *spare[SPARES_MAX];
static unsigned int spares;
module_param(spares, uint, 0444);

static unsigned int states[PORTS] = { IB_PORT_ACTIVE, IB_PORT_DOWN };
static unsigned int sm_lid = 1;
static u16 pkeys[PORTS][PKEYS] = { { 0x7fff, 0x8123, 0, 0x0456 }, { 0xffff } };

/* The core serves port states and P_Keys from a cache that only an event refreshes. */
static void announce(port_number port, enum ib_event_type type)
{
	struct ib_event event = { .device = registered, .element.port_num = port, .event = type };

	if (!registered)
		return;
	ib_dispatch_event(&event);
	flush_workqueue(ib_wq);
}

static int set_state(const char *text, const struct kernel_param *param)
{
	unsigned int *state = param->arg;
	unsigned int value;

	if (kstrtouint(text, 0, &value) || value < IB_PORT_DOWN || value > IB_PORT_ACTIVE)
		return -EINVAL;
	*state = value;
	announce(state - states + 1,
		 value == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	return 0;
}

static int set_pkeys(const char *text, const struct kernel_param *param)
{
	u16 table[PKEYS] = { 0 };

	if (sscanf(text, "%hx,%hx,%hx,%hx", &table[0], &table[1], &table[2], &table[3]) < 1)
		return -EINVAL;
	memcpy(param->arg, table, sizeof(table));
	announce(param->arg == pkeys[0] ? 1 : 2, IB_EVENT_PKEY_CHANGE);
	return 0;
}

static const struct kernel_param_ops state_param = { .set = set_state, .get = param_get_uint };
static const struct kernel_param_ops pkeys_param = { .set = set_pkeys };

module_param_cb(state1, &state_param, &states[0], 0644);
module_param_cb(state2, &state_param, &states[1], 0644);
module_param_cb(pkeys1, &pkeys_param, pkeys[0], 0200);
module_param_cb(pkeys2, &pkeys_param, pkeys[1], 0200);
module_param(sm_lid, uint, 0644);

static int query_device(struct ib_device *dev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	attr->sys_image_guid = dev->node_guid;
	attr->device_cap_flags = IB_DEVICE_XRC | IB_DEVICE_RAW_SCATTER_FCS;
	return 0;
}

static bool hang_list;
module_param(hang_list, bool, 0644);

/* The kernel asks for this while it dumps the list of devices. */
static void firmware_version(struct ib_device *dev, char *version)
{
	while (READ_ONCE(hang_list))
		msleep(200);
	strscpy(version, "1.2.3", IB_FW_VERSION_NAME_MAX);
}

static int query_port(struct ib_device *dev, port_number port, struct ib_port_attr *attr)
{
	unsigned int state = states[port - 1];
	bool configured = state > IB_PORT_INIT;

	attr->state = state;
	attr->phys_state =
		state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING : IB_PORT_PHYS_STATE_LINK_UP;
	attr->lid = configured ? 12 + port : 0xffff;
	attr->sm_lid = configured ? sm_lid : 0;
	attr->port_cap_flags = 0x2651e848;
	attr->max_mtu = attr->active_mtu = IB_MTU_4096;
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = IB_SPEED_HDR;
	attr->gid_tbl_len = GIDS;
	attr->pkey_tbl_len = PKEYS;
	return 0;
}

static int port_immutable(struct ib_device *dev, port_number port, struct ib_port_immutable *fixed)
{
	fixed->core_cap_flags = RDMA_CORE_CAP_PROT_IB;
	fixed->gid_tbl_len = GIDS;
	fixed->pkey_tbl_len = PKEYS;
	return 0;
}

static int query_pkey(struct ib_device *dev, port_number port, u16 index, u16 *pkey)
{
	if (index >= PKEYS)
		return -EINVAL;
	*pkey = pkeys[port - 1][index];
	return 0;
}

static int query_gid(struct ib_device *dev, port_number port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(0xfe80ULL << 48);
	gid->global.interface_id = index ? 0 : cpu_to_be64(be64_to_cpu(dev->node_guid) + port);
	return 0;
}

static const struct ib_device_ops adapter_ops = {
	.owner = THIS_MODULE,
	.query_device = query_device,
	.get_dev_fw_str = firmware_version,
	.query_port = query_port,
	.get_port_immutable = port_immutable,
	.query_pkey = query_pkey,
	.query_gid = query_gid,
};

static struct adapter *new_adapter(void)
{
	struct adapter *adapter = ib_alloc_device(adapter, dev);

	if (!adapter)
		return NULL;
	adapter->dev.node_type = RDMA_NODE_IB_CA;
	adapter->dev.node_guid = cpu_to_be64(0x0200000000abcd00ULL);
	adapter->dev.phys_port_cnt = PORTS;
	ib_set_device_ops(&adapter->dev, &adapter_ops);
	return adapter;
}

static void remove_adapter(struct ib_device *dev)
{
	ib_unregister_device(dev);
	ib_dealloc_device(dev);
}

#if KERNEL_AT_LEAST(6, 11)
/* Like a real SMI device, it has no counters. */
static struct ib_device *add_sub_device(struct ib_device *parent, enum rdma_nl_dev_type type,
					const char *name)
{
	struct adapter *adapter = new_adapter();
	int err;

	if (!adapter)
		return ERR_PTR(-ENOMEM);
	err = ib_register_device(&adapter->dev, name, NULL);
	if (err)
		ib_dealloc_device(&adapter->dev);
	return err ? ERR_PTR(err) : &adapter->dev;
}
#endif

/* Only a driver that has this can move to another network namespace. */
static void disassociate(struct ib_ucontext *context)
{
}

static const struct ib_device_ops parent_ops = {
	.disassociate_ucontext = disassociate,
#if KERNEL_AT_LEAST(6, 11)
	.add_sub_dev = add_sub_device,
	.del_sub_dev = remove_adapter,
#endif
};

static struct ib_device *add_adapter(const char *name)
{
	struct adapter *adapter = new_adapter();
	int err;

	if (!adapter)
		return ERR_PTR(-ENOMEM);
	ib_set_device_ops(&adapter->dev, &parent_ops);
	ib_set_device_ops(&adapter->dev, &counter_ops);
	err = ib_register_device(&adapter->dev, name, NULL);
	if (err)
		ib_dealloc_device(&adapter->dev);
	return err ? ERR_PTR(err) : &adapter->dev;
}

/* A test that asks for spares counts them, so one that cannot be added is just left out. */
int adapter_start(void)
{
	struct ib_device *dev = add_adapter("testib%d");

	if (IS_ERR(dev))
		return PTR_ERR(dev);
	kernel_param_lock(THIS_MODULE);
	registered = dev;
	kernel_param_unlock(THIS_MODULE);
	for (unsigned int i = 0; i < spares && i < SPARES_MAX; i++)
		spare[i] = add_adapter("spare%d");
	return 0;
}

void adapter_stop(void)
{
	struct ib_device *dev = registered;

	kernel_param_lock(THIS_MODULE);
	registered = NULL;
	kernel_param_unlock(THIS_MODULE);
	remove_adapter(dev);
	for (unsigned int i = 0; i < SPARES_MAX; i++)
		if (!IS_ERR_OR_NULL(spare[i]))
			remove_adapter(spare[i]);
}
