// SPDX-License-Identifier: MIT
/* The "mr" listing: memory regions. */
#include "objects/resource/resource.h"

static bool get_bytes(struct row *row, const struct field *field, struct value *value)
{
	value->number = mr_get_bytes(row->attrs);
	return attrs_get(row->attrs, NLDEV_RES_MRLEN);
}

static const struct field fields[] = {
	DEVICE_FIELDS(),
	{ "mrn", "Id of the MR", NUMBER, ATTR(RES_MRN) },
	{ "rkey", "Key for remote access; needs CAP_NET_ADMIN", MEMORY_KEY, ATTR(RES_RKEY) },
	{ "lkey", "Key for local access; needs CAP_NET_ADMIN", MEMORY_KEY, ATTR(RES_LKEY) },
	{ "iova", "Address by which the adapter knows it", MEMORY_KEY, ATTR(RES_IOVA) },
	{ "mrlen", "Length", SIZE, ATTR(RES_MRLEN) },
	{ "mr-bytes", "What it adds to a total: its length, or 0 for an implicit ODP MR", SIZE,
	  .get = get_bytes, EXTRA },
	{ "pdn", "Id of its protection domain", NUMBER, ATTR(RES_PDN) },
	OWNER_FIELDS,
	DRIVER_FIELD,
	{},
};

const struct object mr_object = RESOURCE_OBJECT(mr, "Memory regions");
