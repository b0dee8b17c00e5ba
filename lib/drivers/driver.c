// SPDX-License-Identifier: MIT
/* The list of drivers, and the lookups in their tables. */
#include <string.h>

#include "base/util.h"
#include "drivers/tables.h"

static const struct driver *const drivers[] = {
	&bnxt_re_driver,
	&cxgb4_driver,
	&efa_driver,
	&erdma_driver,
	&hfi1_driver,
	&hns_driver,
	&ionic_driver,
	&irdma_driver,
	&mana_driver,
	&mlx4_driver,
	&mlx5_driver,
	&mthca_driver,
	&ocrdma_driver,
	&qedr_driver,
	&rxe_driver,
	&siw_driver,
	&usnic_driver,
	&vmw_pvrdma_driver,
	/* Linux 7.3 lacks these drivers. The entries only give their devices a driver name. */
	&(const struct driver){ "cxgb3", 3 },
	&(const struct driver){ "nes", 8 },
	&(const struct driver){ "qib", 16, .bus_drivers = { "ib_qib" } },
};

const struct driver *driver_find(const char *name)
{
	static const struct driver default_driver;

	for (size_t i = 0; name && i < ARRAY_SIZE(drivers); i++)
		if (!strcmp(drivers[i]->name, name))
			return drivers[i];
	return &default_driver;
}

const struct driver *driver_at(size_t index)
{
	return index < ARRAY_SIZE(drivers) ? drivers[index] : nullptr;
}

void driver_add_software_names(struct buf *out)
{
	for (size_t i = 0, name_count = 0; i < ARRAY_SIZE(drivers); i++)
		if (drivers[i]->software_protocol)
			buf_printf(out, "%s%s", name_count++ ? " and " : "", drivers[i]->name);
}

uint32_t query_qp_fills(const struct query_qp *query, unsigned int conditions)
{
	uint32_t attributes = query->fills;

	for (size_t i = 0; i < ARRAY_SIZE(query->gaps); i++)
		if (query->gaps[i].when & conditions)
			attributes &= ~query->gaps[i].attributes;
	return attributes;
}

bool query_qp_depends_on(const struct query_qp *query, enum qp_condition condition)
{
	return query_qp_fills(query, condition) != query->fills;
}
