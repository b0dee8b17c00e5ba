// SPDX-License-Identifier: MIT
#include "source/proc/rank.h"

#include "base/number.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/proc/environment.h"

/* The innermost launcher comes first: torchrun may run under mpirun, and either under Slurm. */
static const struct rank_variable {
	const char *name;
	const char *companion; /* If set, @name counts only together with this variable. */
} rank_variables[] = {
	{ "RANK", "WORLD_SIZE" },  { "OMPI_COMM_WORLD_RANK" },
	{ "MV2_COMM_WORLD_RANK" }, { "PMI_RANK" },
	{ "PMIX_RANK" },	   { "PALS_RANKID" },
	{ "SLURM_PROCID" },
};

/* Only a number leaves the environment, which holds secrets. */
static int produce_rank(struct host *host, const void *process, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf environment = {};
	struct buf text = {};
	int err = host_read(host, &environment, "/proc/%u/environ", *(const uint32_t *)process);

	for (size_t i = 0; !err && !text.length && i < ARRAY_SIZE(rank_variables); i++) {
		const struct rank_variable *variable = &rank_variables[i];
		const char *value = environment_find(&environment, variable->name);
		uint64_t rank;

		if (value && !number_parse(value, INT32_MAX, &rank) &&
		    (!variable->companion || environment_find(&environment, variable->companion)))
			buf_add_decimal(&text, rank);
	}
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type rank_fact = {
	.key = "rank <number>",
	.lines = "<number>",
	.produce = produce_rank,
};

int host_read_rank(struct host *host, uint32_t process, uint32_t *rank)
{
	CLEANUP(buf_free) struct buf text = {};
	uint64_t number;
	int err = host_read_fact(host, FACT(rank_fact, &process, process), &text);

	if (err)
		return err;
	if (number_parse(text.data, INT32_MAX, &number))
		return -ENOKEY;
	*rank = (uint32_t)number;
	return 0;
}
