// SPDX-License-Identifier: MIT
/* The "ctx" listing: user contexts. */
#include "objects/resource/resource.h"

static const struct field fields[] = {
	DEVICE_FIELDS(),
	{ "ctxn", "Id of the context", NUMBER, ATTR(RES_CTXN) },
	OWNER_FIELDS,
	DRIVER_FIELD,
	{},
};

const struct object ctx_object =
	RESOURCE_OBJECT(ctx, "User contexts: one for each opening of a device");
