// SPDX-License-Identifier: MIT
#include "listing/device_identity.h"

#include "listing/listing.h"

struct value row_get_distinguishing_index(const struct row *row)
{
	if (!row->device || !device_needs_index(row->listing->host, row->device))
		return (struct value){};
	return value_from_number(row->device->index);
}

const char *device_get_target_name(const struct device *device)
{
	return device_get_unique_name(device);
}
