/* SPDX-License-Identifier: MIT */
/* The kernel's tables of resources. All reading of them goes through host_read_rows(). */
#ifndef SOURCE_NLDEV_RESTRACK_TABLE_H
#define SOURCE_NLDEV_RESTRACK_TABLE_H

#include "base/range_set.h"
#include "source/nldev/devices.h"
#include "source/nldev/request.h"
#include "source/nldev/summary.h"

struct table {
	const char *name;	/* The table's name in a fact's key and in a trace. */
	const char *noun;	/* What a message calls one row. */
	const char *counted_as; /* Its name in the device's summary, if it is counted. */
	enum nldev_command command;
	uint32_t statistic; /* The STAT_RES that goes with the command, if any. */
	enum nldev_attribute nest, entry, id;
	bool per_port;	   /* A get needs the row's own port. */
	bool cyclic;	   /* A new row's id is above all others, until ids wrap at 2^32. */
	bool lists_qps;	   /* A row lists QPs, so it can be of any size. */
	const char *since; /* The first Linux to have it, if kernels in use are older. */
};

extern const struct table qp_table, cm_id_table, cq_table, mr_table, pd_table, ctx_table, srq_table;
extern const struct table counter_table, mr_counter_table;

struct table_read {
	const struct table *table;
	const struct device *device;
	bool driver_qps; /* Include the QPs that the kernel shows only on request. */
	bool one;	 /* Only @id is requested. Other rows may still be visited. */
	uint32_t id;
	const char *occasion; /* Optional: "before-query" or "after-query", for Query QP. */
	struct fact_sample sample;
};

/* host_read_rows() returns this if the kernel has no such table. */
#define TABLE_ABSENT (-ENOPKG)

/*
 * Calls @visit once for each row. The row that .one requests is visited even if it is a driver QP.
 */
[[nodiscard]] int host_read_rows(struct host *host, const struct table_read *read, attrs_fn *visit,
				 void *data);

/* Whether the capture that is replayed or recorded has the Query QP of @device. */
bool host_has_queried_qps(struct host *host, const struct device *device);

static constexpr uint32_t QP_NUMBER_MAX = 0xffffffU;

static inline uint32_t make_port_key(uint32_t port, uint32_t lqpn)
{
	return port << 24 | lqpn;
}

/*
 * The kernel orders a dump, and resolves a get, by a row's key, which is its id. The exception is a
 * QP of type SMI or GSI. Since Linux 5.11 its key has the port above the 24 bits of its number, but
 * not if it is one of mlx5's own QPs, which can show these types too. So the row alone shows only
 * that the key is either @keys->first or @keys->last. False if it has no id.
 */
static inline bool table_get_keys(const struct table *table, const struct attrs *row,
				  struct range *keys)
{
	uint64_t id, type, port;

	if (!attrs_get_number(row, table->id, &id))
		return false;
	keys->first = keys->last = (uint32_t)id;
	if (table == &qp_table && attrs_get_number(row, NLDEV_RES_TYPE, &type) &&
	    type <= QP_TYPE_GSI && attrs_get_number(row, NLDEV_PORT_INDEX, &port))
		keys->last = make_port_key((uint32_t)port, keys->first);
	return true;
}

/* Returns the likelier of the two keys: with the port for QP 0 and QP 1, and else without. */
bool table_get_key(const struct table *table, const struct attrs *row, uint32_t *key);

/* The highest port that a key can have. */
static inline uint32_t get_last_keyed_port(const struct device *device)
{
	return device->last_port < UINT8_MAX ? device->last_port : UINT8_MAX;
}

/* Builds the request for a dump of the table, or with @flags 0 the start of a get. */
struct nlmsghdr *table_build_request(union request *request, const struct table_read *read,
				     uint16_t flags);

/* Calls @visit for each row in messages of a dump, repeated rows included. */
[[nodiscard]] int table_each_row(struct host *host, const struct table *table, const void *bytes,
				 size_t length, attrs_fn *visit, void *data);

/* Whether a plain dump omits driver QPs. False unless @device has one that proves it. */
bool kernel_hides_driver_qps(struct host *host, const struct device *device);

#endif
