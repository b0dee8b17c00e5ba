// SPDX-License-Identifier: MIT
/* Folds a run into a matrix of hosts by rails. */
#include "views/probe/matrix.h"

#include <sys/param.h>

#include "analysis/findings/text.h"
#include "base/fold.h"

struct host_cells {
	enum probe_result cells[PROBE_PORTS_MAX];
};

struct matrix_builder {
	const struct probe_run *run;
	struct arena *arena;
	struct probe_matrix *matrix;
	struct host_cells *hosts; /* By index. */
};

static void raise_cell(struct matrix_builder *builder, const struct probe_host *host,
		       size_t rail_index, enum probe_result result)
{
	enum probe_result *cell = &builder->hosts[host->index].cells[rail_index];

	*cell = MAX(*cell, result);
}

/* A port is ok if a path proves it or a suspect explains all its failures. */
static void add_rows(struct matrix_builder *builder, const struct buf *rows)
{
	for (size_t i = 0; i < BUF_COUNT(rows, struct probe_row); i++) {
		const struct probe_row *row = &BUF_ITEMS(rows, struct probe_row)[i];

		builder->matrix->result_counts[row->result] += !!row->path;
		if (row->path && (row->result == PROBE_OK || row->result == PROBE_SLOW))
			raise_cell(builder, row->port->host, row->port->rail_index, PROBE_OK);
	}
	FOR_EACH_PROBE_HOST(host, builder->run)
		FOR_EACH_PROBE_PORT(port, host)
			if (builder->hosts[host->index].cells[port->rail_index] != PROBE_OK)
				raise_cell(builder, host, port->rail_index, PROBE_UNKNOWN);
}

static void mark_end(struct matrix_builder *builder, struct path_end end, enum probe_result result)
{
	FOR_EACH_PROBE_HOST(host, builder->run) {
		if (end.host ? end.host != host->topology : !end.rail)
			continue;
		for (size_t i = 0; i < builder->matrix->rail_count; i++)
			if ((!end.rail || end.rail == builder->run->rails[i].name) &&
			    (result == PROBE_ABSENT || probe_find_rail_port(host, i)))
				raise_cell(builder, host, i, result);
	}
}

static int add_faults(struct matrix_builder *builder, const struct buf *rows)
{
	CLEANUP(buf_free) struct buf faults = {}, text = {};
	CLEANUP(findings_free) struct findings findings = {};
	int err = probe_locate_faults(builder->run, rows, &faults);
	size_t count = BUF_COUNT(&faults, struct probe_fault);
	const char **sentences = arena_alloc(builder->arena, (count + 1) * sizeof(*sentences));

	for (size_t i = 0; !err && sentences && i < count; i++) {
		const struct probe_fault *fault = &BUF_ITEMS(&faults, struct probe_fault)[i];

		mark_end(builder, fault->suspect.end, fault->example->result);
		mark_end(builder, fault->suspect.peer, fault->example->result);
		probe_add_finding(builder->run, fault, &findings);
		if (findings_has_failed(&findings))
			return -ENOMEM;
		text.length = 0;
		finding_format_summary(&text, findings_get(&findings, i));
		sentences[i] = arena_string(builder->arena, buf_get_string(&text));
	}
	builder->matrix->faults = sentences;
	builder->matrix->fault_count = count;
	return text.failed ? -ENOMEM : err;
}

static bool have_equal_cells(const struct host_cells *a, const struct host_cells *b)
{
	return !memcmp(a->cells, b->cells, sizeof(a->cells));
}

static int fold_hosts(struct matrix_builder *builder)
{
	const struct probe_run *run = builder->run;
	struct probe_matrix_row *rows =
		arena_alloc(builder->arena, run->host_count * sizeof(*rows));
	const char **names = arena_alloc(builder->arena, run->host_count * sizeof(*names));
	bool *folded = arena_alloc(builder->arena, run->host_count);
	CLEANUP(buf_free) struct buf text = {};

	if (!rows || !names || !folded)
		return -ENOMEM;
	FOR_EACH_PROBE_HOST(first, run) {
		const struct host_cells *cells = &builder->hosts[first->index];
		size_t name_count = 0;

		for (size_t i = first->index; !folded[first->index] && i < run->host_count; i++)
			if (run->hosts[i] && have_equal_cells(cells, &builder->hosts[i])) {
				names[name_count++] = run->hosts[i]->name;
				folded[i] = i != first->index;
			}
		if (!name_count)
			continue;
		text.length = 0;
		fold_names(&text, names, name_count);
		rows[builder->matrix->row_count++] =
			(struct probe_matrix_row){ arena_string(builder->arena,
								buf_get_string(&text)),
						   name_count, cells->cells };
	}
	builder->matrix->rows = rows;
	return text.failed ? -ENOMEM : 0;
}

int probe_build_matrix(const struct probe_survey *survey, struct arena *arena,
		       struct probe_matrix *matrix)
{
	const struct probe_run *run = survey->run;
	const char **rails = arena_alloc(arena, PROBE_PORTS_MAX * sizeof(*rails));
	struct matrix_builder builder = {
		run, arena, matrix, arena_alloc(arena, run->host_count * sizeof(struct host_cells))
	};

	if (!rails || !builder.hosts)
		return -ENOMEM;
	*matrix = (struct probe_matrix){ .rails = rails, .host_count = run->host_count };
	while (matrix->rail_count < PROBE_PORTS_MAX && run->rails[matrix->rail_count].name) {
		rails[matrix->rail_count] = run->rails[matrix->rail_count].name;
		matrix->rail_count++;
	}
	add_rows(&builder, &survey->rows);

	int err = add_faults(&builder, &survey->rows) ?: fold_hosts(&builder);
	return arena->failed ? -ENOMEM : err;
}
