// SPDX-License-Identifier: MIT
#include "source/net/lossless.h"

#include <strings.h>

#include "base/map.h"
#include "host/netns.h"
#include "source/net/physical.h"
#include "source/sysfs/driver.h"

#define ANY_PRIORITY UINT8_MAX
#define DSCP_DEFAULT 26
#define ECN_CAPABLE 2

static uint8_t get_possible_priorities(const struct dcb *dcb, const struct driver *driver,
				       unsigned int dscp)
{
	if (dcb->of_dscp[dscp])
		return dcb->of_dscp[dscp];
	if (dcb->trusts_dscp && driver->has_default_dscps)
		return (uint8_t)(1U << dscp / (DSCPS / PRIORITIES) | 1U);
	return ANY_PRIORITY;
}

static void add_interface(struct lossless *lossless, const struct dcb *dcb,
			  const struct driver *driver)
{
	lossless->pfc |= dcb->pfc;
	lossless->trusts_dscp &= dcb->trusts_dscp;
	for (unsigned int dscp = 0; dscp < DSCPS; dscp++) {
		uint8_t possible = get_possible_priorities(dcb, driver, dscp);

		lossless->of_dscp[dscp] |= possible;
		if (possible & ~dcb->pfc)
			lossless->reaching &= ~(1ULL << dscp);
		if (possible & dcb->pfc)
			lossless->missing &= ~(1ULL << dscp);
	}
}

static int read_lossless(struct host *host, const struct device *device, uint32_t port,
			 struct lossless *lossless)
{
	const char *const *netdevs;
	int err = host_read_physical_netdevs(host, device, port, &netdevs);

	*lossless = (struct lossless){ .trusts_dscp = true,
				       .reaching = UINT64_MAX,
				       .missing = UINT64_MAX };
	for (; !err && *netdevs; netdevs++) {
		const struct dcb *dcb;

		err = host_read_dcb(host, *netdevs, &dcb);
		if (!err && !dcb->has_pfc)
			err = diag_fail(host->diag, -EOPNOTSUPP, "the driver does not report PFC");
		if (!err)
			add_interface(lossless, dcb, device_get_driver_table(host, device));
	}
	return err;
}

int host_read_lossless(struct host *host, const struct device *device, uint32_t port,
		       const struct lossless **lossless)
{
	static const struct cache_kind by_port = MAP_CACHE;
	struct map *known = netns_get_cache(host, &by_port);
	uint32_t key[] = { device->index, port };
	struct {
		bool read;
		struct lossless lossless;
	} *entry = known ? map_add(known, key, sizeof(key), sizeof(*entry), nullptr) : nullptr;
	int err;

	if (!entry)
		return diag_result(host_fail_no_memory(host));
	/* The inputs are cached too, so repeating a failure sends no request. */
	err = entry->read ? 0 : read_lossless(host, device, port, &entry->lossless);
	entry->read = !err;
	*lossless = &entry->lossless;
	return err;
}

bool lossless_get_priority(const struct lossless *lossless, unsigned int dscp,
			   unsigned int *priority)
{
	uint8_t possible = lossless->of_dscp[dscp];

	*priority = (unsigned int)ffs(possible) - 1;
	return possible && !(possible & (possible - 1));
}

static bool is_lossless_dscp(const struct lossless *lossless, unsigned int dscp,
			     unsigned int *priority, unsigned int *traffic_class)
{
	*traffic_class = dscp << 2 | ECN_CAPABLE;
	return lossless->reaching >> dscp & 1 && lossless_get_priority(lossless, dscp, priority);
}

bool lossless_pick(const struct lossless *lossless, unsigned int *priority,
		   unsigned int *traffic_class)
{
	bool found = is_lossless_dscp(lossless, DSCP_DEFAULT, priority, traffic_class);

	for (unsigned int dscp = 0; !found && dscp < DSCPS; dscp++)
		found = is_lossless_dscp(lossless, dscp, priority, traffic_class);
	return found;
}
