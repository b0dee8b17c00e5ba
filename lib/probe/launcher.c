// SPDX-License-Identifier: MIT
#include "probe/launcher.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"

/* mpirun comes first, since it may run within a larger allocation of Slurm. */
static const char *const count_variables[] = {
	"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",	"SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_NODES",
	"SLURM_JOB_NUM_NODES",	"SLURM_NNODES",
};

struct host_list_walk {
	struct probe_run *run;
	struct map arrived; /* By the name up to its first dot. */
	uint32_t name_count;
	char name[256];
};

int launcher_get_host_count(uint32_t *host_count, struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_SIZE(count_variables); i++) {
		const char *text = getenv(count_variables[i]);
		uint64_t count;

		if (!text || !*text)
			continue;
		if (number_parse(text, PROBE_HOSTS_MAX, &count) || !count)
			return diag_usage(diag,
					  "%s is '%s', not a number from 1 to %u; give --hosts N",
					  count_variables[i], text, PROBE_HOSTS_MAX);
		*host_count = (uint32_t)count;
		return 0;
	}
	return diag_usage(diag,
			  "neither srun nor mpirun has set the number of hosts; give --hosts N");
}

const char *launcher_get_host_list(void)
{
	return getenv("SLURM_STEP_NODELIST") ?: getenv("SLURM_JOB_NODELIST");
}

static bool add_name(struct host_list_walk *walk, size_t length)
{
	struct probe_run *run = walk->run;
	const char **name;

	walk->name[length] = '\0';
	if (++walk->name_count > run->expected_host_count)
		return false;
	if (map_find(&walk->arrived, walk->name, strcspn(walk->name, ".")))
		return true;
	name = map_add(&run->absent_names, walk->name, length, sizeof(*name), nullptr);
	return name && (*name = arena_string(&run->arena, walk->name));
}

/* Expands one entry from @text on, after the @length bytes that walk->name has so far. */
/* NOLINTNEXTLINE(misc-no-recursion): each level lengthens the name, which is bounded. */
static bool expand_entry(struct host_list_walk *walk, const char *text, size_t length)
{
	size_t literal_length = strcspn(text, "[,");
	const char *rest = strchr(text + literal_length, ']');

	if (length + literal_length >= sizeof(walk->name) - sizeof("18446744073709551615"))
		return false;
	memcpy(walk->name + length, text, literal_length);
	length += literal_length;
	text += literal_length;
	if (*text != '[')
		return add_name(walk, length);
	while (rest && text != rest) {
		int width = (int)strspn(++text, "0123456789");
		uint64_t first, last;

		if (width > 18 || number_scan_digits(&text, 10, &first))
			return false;
		last = first;
		if (*text == '-' && (text++, number_scan_digits(&text, 10, &last)))
			return false;
		if (*text != ',' && *text != ']')
			return false;
		for (uint64_t number = first; number <= last; number++)
			if (!expand_entry(walk, rest + 1,
					  length + sprintf(walk->name + length, "%0*" PRIu64, width,
							   number)))
				return false;
	}
	return rest;
}

static const char *skip_entry(const char *text)
{
	for (text += strcspn(text, "[,"); *text == '['; text += strcspn(text, "[,"))
		text = strchrnul(text, ']');
	return text + (*text == ',');
}

void launcher_name_absent_hosts(struct probe_run *run, const char *list)
{
	struct host_list_walk walk = { run };
	bool valid = list && run->host_count < run->expected_host_count;

	FOR_EACH_PROBE_HOST(host, run)
		valid = valid &&
			map_add(&walk.arrived, host->name, strcspn(host->name, "."), 1, nullptr);
	for (; valid && *list; list = skip_entry(list))
		valid = expand_entry(&walk, list, 0);
	if (!valid || run->host_count + run->absent_names.count != run->expected_host_count ||
	    walk.name_count != run->expected_host_count) {
		map_free(&run->absent_names);
		run->absent_names = (struct map){};
	}
	map_free(&walk.arrived);
}
