// SPDX-License-Identifier: MIT
#include "source/sysfs/cm_counters.h"

#include "base/number.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "source/fact_types.h"

static const char *const message_names[] = { "req", "rep", "rej", "rtu" };
static const char *const directories[] = { "cm_tx_msgs", "cm_tx_retries", "cm_rx_msgs" };

struct cm_port {
	const struct device *device;
	uint32_t number;
};

static int add_message(struct host *host, const struct cm_port *port, const char *message,
		       struct buf *text)
{
	CLEANUP(buf_free) struct buf file = {};

	buf_add_string(text, message);
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		int err = host_read(host, &file, SYSFS_DEVICES "/%s/ports/%u/%s/%s",
				    device_get_unique_name(port->device), port->number,
				    directories[i], message);

		if (err)
			return err;
		buf_printf(text, " %s", file.data);
	}
	buf_add_char(text, '\n');
	return 0;
}

static int produce_cm_counters(struct host *host, const void *port, const struct sink *sink)
{
	struct buf text = {};
	int err = 0;

	for (size_t i = 0; !err && i < CM_MESSAGE_COUNT; i++)
		err = add_message(host, port, message_names[i], &text);
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type cm_counters_fact = {
	.key = "cm-counters <number> <number>",
	.lines = "<req|rep|rej|rtu> <number> <number> <number>",
	.counter = true,
	.produce = produce_cm_counters,
};

static bool parse_next_number(char **text, uint64_t *number)
{
	return *text && !number_parse(strsep(text, " "), UINT64_MAX, number);
}

int host_read_cm_counters(struct host *host, const struct device *device, uint32_t port,
			  struct cm_counters *counters)
{
	CLEANUP(buf_free) struct buf content = {};
	const struct cm_port argument = { device, port };
	unsigned int parsed_mask = 0;
	char *message, *numbers;
	int err = host_read_fact(host, FACT(cm_counters_fact, &argument, device->index, port),
				 &content);

	if (err)
		return err;
	for (char *text = content.data; text_fact_next(&text, &message, &numbers);)
		for (size_t i = 0; i < CM_MESSAGE_COUNT; i++)
			if (!strcmp(message, message_names[i]) &&
			    parse_next_number(&numbers, &counters->sent[i]) &&
			    parse_next_number(&numbers, &counters->retries[i]) &&
			    parse_next_number(&numbers, &counters->received[i]))
				parsed_mask |= 1U << i;
	if (parsed_mask != (1U << CM_MESSAGE_COUNT) - 1)
		return diag_fail(host->diag, -EBADMSG, "the fact 'cm-counters %u %u' is incomplete",
				 device->index, port);
	return 0;
}
