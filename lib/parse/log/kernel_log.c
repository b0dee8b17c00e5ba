// SPDX-License-Identifier: MIT
/* The fact holds parsed values and no text, so that redaction can keep it. */
#include "parse/log/kernel_log.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/number.h"
#include "host/text_fact.h"
#include "parse/log/read.h"
#include "source/fact_types.h"
#include "source/proc/kmsg.h"

/* Only the latest records of each kind are stored, so that a flood of one displaces no other. */
constexpr size_t RECORDS_PER_KIND_MAX = 200;

/* clang-format off */
static const struct name number_names[] = {
	{ LOG_STATUS, "status" }, { LOG_VENDOR_ERROR, "vendor-err" }, { LOG_EVENT, "event" },
	{ LOG_CM_EVENT, "cm-event" }, { LOG_REJECT_REASON, "reject-reason" },
	{ LOG_COMMAND_STATUS, "command-status" }, { LOG_SYNDROME, "syndrome" }, { LOG_ERRNO, "errno" },
	{ LOG_TOPIC, "topic" }, { LOG_OPERATION, "operation" }, { LOG_SIGNAL, "signal" }, { LOG_PID, "pid" },
	{ LOG_PORT, "port" }, { LOG_LQPN, "lqpn" }, { LOG_RQPN, "rqpn" },
	{},
};

static const struct name text_names[] = {
	{ LOG_DEVICE, "device" }, { LOG_NETDEV, "netdev" }, { LOG_PCI, "pci" }, { LOG_CONTROLLER, "controller" },
	{ LOG_CALL, "call" }, { LOG_COMMAND, "command" }, { LOG_OPCODE, "opcode" },
	{ LOG_PEER, "peer" }, { LOG_PEER_GID, "peer-gid" },
	{},
};
/* clang-format on */

struct kernel_log {
	struct log_reader *reader;
	uint64_t boot_time;
	struct buf line;
	struct buf
		records; /* For each a byte with its group, and its lines with a NUL after them. */
	size_t counts[LOG_KIND_PROCESS_EXIT + 1]; /* By group: the kind, or 0 for flushes. */
};

static int format_record(const struct log_record *record, void *data)
{
	struct kernel_log *log = data;
	const struct name *kind = name_find_by_value(log_kinds, record->kind) ?:
					  name_find_by_value(log_evidence_kinds, record->kind);
	uint8_t group = record->numbers[LOG_STATUS] == WC_FLUSHED ? 0 : record->kind;

	log->counts[group]++;
	buf_add_char(&log->records, (char)group);
	buf_printf(&log->records, "record %s\ntime %" PRIu64 "\n", kind->name,
		   log->boot_time + record->uptime);
	for (const struct name *name = number_names; name->name; name++)
		if (log_has(record, name->value))
			buf_printf(&log->records, "%s %u\n", name->name,
				   record->numbers[name->value]);
	for (const struct name *name = text_names; name->name; name++)
		if (*record->texts[name->value])
			buf_printf(&log->records, "%s %s\n", name->name,
				   record->texts[name->value]);
	buf_add_char(&log->records, '\0');
	return log->records.failed ? -ENOMEM : 0;
}

static int parse_message(const char *text, uint64_t sequence, uint64_t uptime, void *data)
{
	struct kernel_log *log = data;

	log->line.length = 0;
	buf_printf(&log->line, "[%" PRIu64 ".%09" PRIu64 "] %s", uptime / SECOND, uptime % SECOND,
		   text);
	buf_get_string(&log->line);
	return log->line.failed ?
		       -ENOMEM :
		       log_reader_add_line(log->reader, log->line.data, log->line.length, sequence);
}

static int produce_kernel_log(struct host *host, const void *unused, const struct sink *sink)
{
	struct kernel_log log = { log_reader_new(format_record, &log), kmsg_get_boot_time() };
	struct buf text = {};
	int err = log.reader ? kmsg_read(parse_message, &log, host->diag) :
			       diag_no_memory(host->diag);

	if (!err && log_reader_flush(log.reader))
		err = diag_no_memory(host->diag);
	for (size_t at = 0; !err && at < log.records.length;
	     at += strlen(log.records.data + at + 1) + 2)
		if (log.counts[(uint8_t)log.records.data[at]]-- <= RECORDS_PER_KIND_MAX)
			buf_add_string(&text, log.records.data + at + 1);
	log_reader_free(log.reader);
	buf_free(&log.line);
	buf_free(&log.records);
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type kernel_log_fact = {
	.key = "kernel-log",
	.lines =
		"<device|netdev> <name>\n<peer|peer-gid> <address>\npci <pci>\ncontroller nvme<number>\n"
		"<record|call|command|opcode> <word>\n<word> <number>",
	.produce = produce_kernel_log,
};

static void parse_value(struct log_record *record, const char *word, const char *value)
{
	const struct name *text = name_find(text_names, word),
			  *number = name_find(number_names, word);
	uint64_t parsed;

	if (text)
		record->texts[text->value] = value;
	else if (number && !number_parse(value, UINT32_MAX, &parsed))
		log_set(record, number->value, (uint32_t)parsed);
	else if (!strcmp(word, "time") && !number_parse(value, UINT64_MAX, &parsed))
		record->time = parsed;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct log_record *)a)->time, ((const struct log_record *)b)->time);
}

int host_read_kernel_log(struct host *host, struct arena *arena, struct buf *records)
{
	size_t first = BUF_COUNT(records, struct log_record);
	struct log_record *record = nullptr;
	char *text, *word, *value;
	int err = host_read_text_fact(host, FACT(kernel_log_fact, nullptr), arena, &text);

	while (text_fact_next(&text, &word, &value)) {
		const struct name *kind;

		if (strcmp(word, "record") != 0) {
			if (record)
				parse_value(record, word, value);
			continue;
		}
		/* A later release may have more kinds. */
		kind = name_find(log_kinds, value) ?: name_find(log_evidence_kinds, value);
		record = kind ? (void *)buf_reserve(records, sizeof(*record)) : nullptr;
		if (record) {
			*record = log_record_init(kind->value);
			record->from_kernel = true;
			records->length += sizeof(*record);
		}
	}
	if (records->failed)
		return host_fail_no_memory(host);
	if (BUF_COUNT(records, struct log_record) > first)
		qsort(BUF_ITEMS(records, struct log_record) + first,
		      BUF_COUNT(records, struct log_record) - first, sizeof(*record),
		      compare_times);
	return err;
}
