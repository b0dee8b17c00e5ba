// SPDX-License-Identifier: MIT
/* The memory of a comparison. Most hosts have the same values, so each text is stored once. */
#include "analysis/fleet/fleet.h"

const char *fleet_intern(struct fleet *fleet, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	bool added = false;
	char *copy = text ? map_add(&fleet->texts, text, length, length + 1, &added) : nullptr;

	if (text && !copy) {
		fleet->failed = true;
		return "";
	}
	return added ? memcpy(copy, text, length + 1) : copy;
}

const char *fleet_intern_scratch(struct fleet *fleet)
{
	const char *text = fleet_intern(fleet, buf_get_string(&fleet->scratch));

	fleet->scratch.length = 0;
	return text;
}

bool fleet_has_failed(const struct fleet *fleet)
{
	return fleet->failed || fleet->observations.failed || fleet->outliers.failed ||
	       fleet->topology.arena.failed || fleet->scratch.failed;
}

void fleet_free(struct fleet *fleet)
{
	topology_free(&fleet->topology);
	buf_free(&fleet->observations);
	buf_free(&fleet->outliers);
	buf_free(&fleet->scratch);
	map_free(&fleet->texts);
	*fleet = (struct fleet){};
}

int compare_texts_naturally(const void *first, const void *second)
{
	return strverscmp(*(const char *const *)first, *(const char *const *)second);
}

const char *fleet_format_pair(struct fleet *fleet, const struct topology_host *first,
			      const char *first_value, const struct topology_host *second,
			      const char *second_value)
{
	if (first->index > second->index)
		buf_printf(&fleet->scratch, "%s: %s, %s: %s", second->name, second_value,
			   first->name, first_value);
	else
		buf_printf(&fleet->scratch, "%s: %s, %s: %s", first->name, first_value,
			   second->name, second_value);
	return fleet_intern_scratch(fleet);
}
