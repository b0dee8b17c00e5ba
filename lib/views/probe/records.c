// SPDX-License-Identifier: MIT
#include "views/probe/records.h"

#include <inttypes.h>

#include "analysis/probe/plan.h"
#include "base/number.h"

static constexpr size_t NAME_LENGTH_MAX = 255;

/* Its value is the number of indexes that identify one, but for a rail. */
enum record_subject : uint8_t {
	SUBJECT_RUN = 0,
	SUBJECT_HOST = 1,
	SUBJECT_PORT = 2,
	SUBJECT_RAIL = 3,
	SUBJECT_PATH = 4,
};

struct record_column {
	size_t offset, size;
	uint64_t max;
};

/* clang-format off */
#define BOUNDED(type, member, max) \
	{ offsetof(struct type, member), sizeof(((struct type *)nullptr)->member), max }
#define COLUMN(type, member) \
	BOUNDED(type, member, UINT64_MAX >> (64 - 8 * sizeof(((struct type *)nullptr)->member)))
#define PACKET_COUNT(member) BOUNDED(probe_path, member, PROBE_PACKETS_MAX)
#define NAMED_BY(type, member) .named = true, .name_offset = offsetof(struct type, member)

/* A subject's first type creates it, so that each has a name before another line refers to it. */
static const struct record_type {
	const char *word;
	enum probe_record record;
	enum record_subject subject;
	struct record_column columns[10];
	bool named;
	size_t name_offset;
} record_types[] = {
	{ "rail", RECORD_RAIL, SUBJECT_RAIL,
	  { BOUNDED(probe_rail, host_count, PROBE_HOSTS_MAX), COLUMN(probe_rail, port_number) },
	  NAMED_BY(probe_rail, device_name) },
	{ "host", RECORD_HOST, SUBJECT_HOST, NAMED_BY(probe_host, name) },
	{ "member", RECORD_MEMBER, SUBJECT_HOST, { COLUMN(probe_host, nonce) } },
	{ "reported", RECORD_REPORTED, SUBJECT_HOST },
	{ "lost", RECORD_LOST, SUBJECT_HOST },
	{ "port", RECORD_PORT, SUBJECT_PORT,
	  { BOUNDED(probe_port, rail_index, PROBE_PORTS_MAX - 1), COLUMN(probe_port, obstacle),
	    COLUMN(probe_port, device_index), COLUMN(probe_port, number) },
	  NAMED_BY(probe_port, device_name) },
	{ "endpoint", RECORD_ENDPOINT, SUBJECT_PORT,
	  { BOUNDED(probe_port, endpoint.transport, PROBE_IWARP),
	    BOUNDED(probe_port, endpoint.prefix_length, 128), BOUNDED(probe_port, endpoint.mtu, 4096),
	    COLUMN(probe_port, endpoint.lid), COLUMN(probe_port, endpoint.sm_lid),
	    BOUNDED(probe_port, endpoint.qpn, 0xfffffe), BOUNDED(probe_port, endpoint.qkey, INT32_MAX),
	    COLUMN(probe_port, endpoint.gid_high), COLUMN(probe_port, endpoint.gid_low) } },
	{ "lid", RECORD_LID, SUBJECT_PORT, { COLUMN(probe_port, endpoint.lid) } },
	{ "sent", RECORD_SENT, SUBJECT_PATH,
	  { PACKET_COUNT(sent[0]), PACKET_COUNT(sent[1]), COLUMN(probe_path, full_size),
	    COLUMN(probe_path, round_trip), COLUMN(probe_path, cause), BOUNDED(probe_path, expected, 1) } },
	{ "received", RECORD_RECEIVED, SUBJECT_PATH,
	  { PACKET_COUNT(received[0]), PACKET_COUNT(received[1]), COLUMN(probe_path, largest_size),
	    BOUNDED(probe_path, flow_count, PROBE_FLOW_COUNT) } },
	{ "rate", RECORD_RATE, SUBJECT_PATH,
	  { COLUMN(probe_path, rate), COLUMN(probe_path, reference_rate) } },
	{ "target", RECORD_TARGET, SUBJECT_PATH,
	  { BOUNDED(probe_path, target_qpn, 0xfffffe), COLUMN(probe_path, target_rkey),
	    COLUMN(probe_path, target_address) } },
	{ "absent", RECORD_ABSENT, SUBJECT_RUN, .named = true },
};
/* clang-format on */

static uint64_t load_column(const void *subject, const struct record_column *column)
{
	const void *member = (const char *)subject + column->offset;

	return column->size == 1 ? *(const uint8_t *)member :
	       column->size == 2 ? *(const uint16_t *)member :
	       column->size == 4 ? *(const uint32_t *)member :
				   *(const uint64_t *)member;
}

static void store_column(void *subject, const struct record_column *column, uint64_t number)
{
	void *member = (char *)subject + column->offset;

	if (column->size == 1)
		*(uint8_t *)member = (uint8_t)number;
	else if (column->size == 2)
		*(uint16_t *)member = (uint16_t)number;
	else if (column->size == 4)
		*(uint32_t *)member = (uint32_t)number;
	else
		*(uint64_t *)member = number;
}

static size_t count_indexes(enum record_subject subject)
{
	return subject == SUBJECT_RAIL ? 1 : subject;
}

static void add_number(struct buf *out, uint64_t number)
{
	buf_add_char(out, ' ');
	buf_add_decimal(out, number);
}

static void format_subject(struct buf *out, enum record_subject kind, const void *subject,
			   unsigned int records, const uint32_t indexes[4])
{
	for (size_t i = 0; records && i < ARRAY_SIZE(record_types); i++) {
		const struct record_type *type = &record_types[i];

		if (type->subject != kind || !(records & type->record))
			continue;
		buf_add_string(out, type->word);
		for (size_t j = 0; j < count_indexes(kind); j++)
			add_number(out, indexes[j]);
		for (const struct record_column *column = type->columns; column->size; column++)
			add_number(out, load_column(subject, column));
		if (type->named) {
			const char *name =
				*(const char *const *)((const char *)subject + type->name_offset);

			buf_add_char(out, ' ');
			for (; *name; name++)
				buf_add(out, *name == '\n' ? "?" : name, 1);
		}
		buf_add_char(out, '\n');
	}
}

void probe_format_host(const struct probe_host *host, unsigned int records, struct buf *out)
{
	format_subject(out, SUBJECT_HOST, host, host->records & records,
		       (uint32_t[4]){ host->index });
	FOR_EACH_PROBE_PORT(port, host)
		format_subject(out, SUBJECT_PORT, port, port->records & records,
			       (uint32_t[4]){ host->index, port->index });
}

static void format_paths(const struct probe_port *port, unsigned int records,
			 const struct probe_host *focus, struct buf *out)
{
	FOR_EACH_PROBE_PATH(path, port) {
		const struct probe_port *peer = path->destination;

		if (!focus || port->host == focus || peer->host == focus)
			format_subject(out, SUBJECT_PATH, path, path->records & records,
				       (uint32_t[4]){ port->host->index, port->index,
						      peer->host->index, peer->index });
	}
}

void probe_format_records(const struct probe_run *run, unsigned int records,
			  const struct probe_host *focus, struct buf *out)
{
	size_t cursor = 0;

	buf_printf(out, "run %" PRIu64 " %" PRIu64 " %u %u\n", run->id, run->time,
		   run->expected_host_count, run->host_count);
	for (uint32_t i = 0; i < PROBE_PORTS_MAX; i++)
		format_subject(out, SUBJECT_RAIL, &run->rails[i], run->rails[i].records & records,
			       (uint32_t[4]){ i });
	for (const char **name; (name = map_next(&run->absent_names, &cursor));)
		format_subject(out, SUBJECT_RUN, name, records, (uint32_t[4]){});
	FOR_EACH_PROBE_HOST(host, run) {
		if (!focus || host == focus)
			probe_format_host(host, records, out);
		else if (host->is_peer || host->records & RECORD_LOST)
			probe_format_host(host, records & ~RECORD_REPORTED, out);
	}
	FOR_EACH_PROBE_HOST(host, run)
		FOR_EACH_PROBE_PORT(port, host)
			format_paths(port, records, focus, out);
}

static bool scan_number(const char **text, uint64_t max, uint64_t *number)
{
	if (**text != ' ')
		return false;
	++*text;
	return !number_scan_digits(text, 10, number) && *number <= max;
}

bool probe_peek_run_id(const char *text, uint64_t *id)
{
	if (strncmp(text, "run", strlen("run")) != 0)
		return false;
	text += strlen("run");
	return scan_number(&text, UINT64_MAX, id);
}

static int parse_first_line(struct probe_run *run, const char *text)
{
	uint64_t id, time, expected_count, host_count;

	if (!probe_peek_run_id(text, &id))
		return -EINVAL;
	text = strchrnul(text + strlen("run "), ' ');
	if (!scan_number(&text, UINT64_MAX, &time) ||
	    !scan_number(&text, PROBE_HOSTS_MAX, &expected_count) ||
	    !scan_number(&text, PROBE_HOSTS_MAX, &host_count) || !host_count || *text != '\n')
		return -EINVAL;
	if (run->hosts)
		return run->id != id ? -ESTALE : run->host_count != host_count ? -EINVAL : 0;
	if (probe_run_init(run, id, (uint32_t)host_count))
		return -ENOMEM;
	run->time = time;
	run->expected_host_count = (uint32_t)expected_count;
	return 0;
}

/* Returns nullptr if the indexes refer to nothing. */
static void *find_subject(struct probe_run *run, const struct record_type *type,
			  const uint64_t indexes[4], uint16_t **records)
{
	struct probe_host *host = indexes[0] < run->host_count ? run->hosts[indexes[0]] : nullptr;
	struct probe_port *port = probe_find_port(run, indexes[0], indexes[1]);
	struct probe_port *peer = probe_find_port(run, indexes[2], indexes[3]);
	struct probe_path *path;

	switch (type->subject) {
	case SUBJECT_RAIL:
		if (indexes[0] >= PROBE_PORTS_MAX)
			return nullptr;
		*records = &run->rails[indexes[0]].records;
		return &run->rails[indexes[0]];
	case SUBJECT_HOST:
		host = type->named ? probe_add_host(run, indexes[0]) : host;
		*records = host ? &host->records : nullptr;
		return host;
	case SUBJECT_PORT:
		port = type->named && host ? probe_add_port(run, host, indexes[1]) : port;
		*records = port ? &port->records : nullptr;
		return port;
	default:
		path = port && peer ? probe_add_path(run, port, peer) : nullptr;
		*records = path ? &path->records : nullptr;
		return path;
	}
}

/* @text follows the line's word. A line is checked whole before it changes @run. */
static void *parse_line(struct probe_run *run, const struct record_type *type, const char *text)
{
	uint64_t indexes[4] = {}, numbers[ARRAY_SIZE(type->columns)] = {};
	uint16_t *records = &(uint16_t){};
	size_t name_length;
	const char **name;
	void *subject;

	for (size_t i = 0; i < count_indexes(type->subject); i++)
		if (!scan_number(&text, UINT32_MAX, &indexes[i]))
			return nullptr;
	for (size_t i = 0; type->columns[i].size; i++)
		if (!scan_number(&text, type->columns[i].max, &numbers[i]))
			return nullptr;
	if (type->named && *text++ != ' ')
		return nullptr;
	name_length = strcspn(text, "\n");
	if (!text[name_length] || name_length > (type->named ? NAME_LENGTH_MAX : 0))
		return nullptr;
	if (type->subject == SUBJECT_RUN) {
		subject = map_add(&run->absent_names, text, name_length, sizeof(*name), nullptr);
		run->arena.failed |= !subject;
	} else {
		subject = find_subject(run, type, indexes, &records);
	}
	if (!subject)
		return nullptr;
	*records |= type->record;
	for (size_t i = 0; type->columns[i].size; i++)
		store_column(subject, &type->columns[i], numbers[i]);
	name = (const char **)((char *)subject + type->name_offset);
	if (type->named && !*name)
		*name = arena_copy(&run->arena, text, name_length);
	return subject;
}

static const struct record_type *find_record_type(const char *line)
{
	size_t length = strcspn(line, " \n");

	for (size_t i = 0; i < ARRAY_SIZE(record_types); i++)
		if (!strncmp(line, record_types[i].word, length) && !record_types[i].word[length])
			return &record_types[i];
	return nullptr;
}

int probe_parse_records(struct probe_run *run, const char *text, unsigned int records,
			struct probe_host **ret_reporter, struct diag *diag)
{
	int err = parse_first_line(run, text);
	size_t line_number = 1;

	while (!err && (text = strchr(text, '\n')) && *++text) {
		const struct record_type *type = find_record_type(text);
		void *subject;

		line_number++;
		if (!type || !(type->record & records))
			continue;
		subject = parse_line(run, type, text + strlen(type->word));
		err = run->arena.failed ? -ENOMEM : subject ? 0 : -EINVAL;
		if (ret_reporter && type->record == RECORD_REPORTED)
			*ret_reporter = subject;
	}
	if (err == -ENOMEM)
		return diag_no_memory(diag);
	if (err == -ESTALE)
		return diag_fail(diag, err, "it belongs to another run");
	return err ? diag_fail(diag, err, "line %zu is malformed", line_number) : 0;
}
