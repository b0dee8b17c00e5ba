// SPDX-License-Identifier: MIT
#include "drivers/models.h"

#include <fnmatch.h>

static bool matches_pattern(const char *pattern, const char *text)
{
	return pattern && text && !fnmatch(pattern, text, 0);
}

struct adapter_model driver_find_model(const struct driver *driver, struct adapter_identity adapter)
{
	for (const struct adapter_model *row = driver->models; row && (row->model || row->board);
	     row++)
		if ((adapter.ethernet || !row->ethernet_only) &&
		    (matches_pattern(row->model, adapter.model) ||
		     matches_pattern(row->firmware, adapter.firmware) ||
		     matches_pattern(row->board, adapter.board)))
			return *row;
	return (struct adapter_model){ .speed = driver->default_speed };
}
