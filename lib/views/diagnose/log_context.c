// SPDX-License-Identifier: MIT
#include "views/diagnose/log_context.h"

#include <stdio.h>

#include "base/number.h"
#include "model/address.h"

static constexpr size_t CONTEXTS_MAX = 100'000;
static constexpr size_t WORD_MAX = 80;

enum context_side {
	SIDE_LOCAL,
	SIDE_REMOTE
};

/* The options of rping and nvme-cli. */
static const struct {
	const char *text;
	enum context_side side;
} address_options[] = {
	{ " -a ", SIDE_REMOTE }, { " --traddr", SIDE_REMOTE },	   { " -I ", SIDE_LOCAL },
	{ " -w ", SIDE_LOCAL },	 { " --host-traddr", SIDE_LOCAL },
};

/* perftest prints a GID as 16 decimal bytes. */
static bool parse_decimal_gid(struct address *address, const char *text)
{
	uint8_t bytes[sizeof(address->bytes)];

	for (size_t i = 0; i < sizeof(bytes); i++) {
		uint64_t byte;

		if ((i && *text++ != ':') || number_scan_digits(&text, 10, &byte) ||
		    byte > UINT8_MAX)
			return false;
		bytes[i] = (uint8_t)byte;
	}
	*address = (struct address){};
	address_set(address, bytes, sizeof(bytes));
	return true;
}

static void set_address(struct log_context *context, enum context_side side, const char *text)
{
	static const uint8_t unspecified[sizeof(context->addresses->bytes)];
	char word[WORD_MAX] = "";
	struct address address;
	size_t length;

	text += strspn(text, "= ");
	length = strcspn(text, " ,");
	if (length < sizeof(word))
		memcpy(word, text, length);
	if ((!parse_decimal_gid(&address, word) && !address_parse(&address, word)) ||
	    !memcmp(address.bytes, unspecified, sizeof(unspecified)))
		return;
	address.ipv4 = address_is_mapped_ipv4(&address);
	context->addresses[side] = address;
	context->has_address[side] = true;
}

static struct log_context *get_last(const struct log_contexts *contexts)
{
	size_t count = BUF_COUNT(&contexts->items, struct log_context);

	return count ? &BUF_ITEMS(&contexts->items, struct log_context)[count - 1] : nullptr;
}

static void add_command(struct log_contexts *contexts, const char *text, struct log_context context)
{
	for (size_t i = 0; i < ARRAY_SIZE(address_options); i++) {
		const char *option = strstr(text, address_options[i].text);

		if (option)
			set_address(&context, address_options[i].side,
				    option + strlen(address_options[i].text));
	}
	if (context.has_address[SIDE_REMOTE])
		buf_add(&contexts->items, &context, sizeof(context));
}

/* The text after the colon that follows @label in @text, or nullptr. */
static const char *find_header_value(const char *text, const char *label)
{
	const char *value = strstr(text, label);

	if (!value)
		return nullptr;
	value += strlen(label);
	value += strspn(value, " \t");
	return *value == ':' ? value + 1 + strspn(value + 1, " \t") : nullptr;
}

static void add_device_line(struct log_contexts *contexts, const char *text, size_t file_index)
{
	const char *name = strstr(text, "Dual-port") ? find_header_value(text, "Device") : nullptr;
	struct log_device *device;
	uint64_t gid_index;
	bool added = false;

	device = name ? map_add(&contexts->devices, &file_index, sizeof(file_index),
				sizeof(*device), &added) :
			map_find(&contexts->devices, &file_index, sizeof(file_index));
	if (name && device) {
		device->is_ambiguous = !added;
		snprintf(device->name, sizeof(device->name), "%.*s", (int)strcspn(name, " \t\r"),
			 name);
	} else if (name) {
		contexts->items.failed = true;
	} else if (device && (text = find_header_value(text, "GID index")) &&
		   !number_scan_digits(&text, 10, &gid_index) && gid_index <= UINT32_MAX) {
		device->gid_index = (uint32_t)gid_index;
		device->has_gid_index = true;
	}
}

void log_contexts_add_line(struct log_contexts *contexts, const char *text, const char *file,
			   size_t file_index, uint64_t line)
{
	struct log_context context = { file_index, line, file };
	int side = contexts->next_side;
	struct log_context *last;
	const char *gid;

	if (BUF_COUNT(&contexts->items, struct log_context) >= CONTEXTS_MAX)
		return;
	if ((*text == '+' || *text == '$') && text[1] == ' ') {
		context.from_command = true;
		add_command(contexts, text, context);
		return;
	}
	add_device_line(contexts, text, file_index);
	contexts->next_side = 0;
	if (strstr(text, "NET/IB : Using"))
		contexts->mixes_link_layers |= strstr(text, "/IB ") && strstr(text, "/RoCE");
	if (strstr(text, "local address:")) {
		buf_add(&contexts->items, &context, sizeof(context));
		side = contexts->next_side = 1 + SIDE_LOCAL;
	} else if (get_last(contexts) && strstr(text, "remote address:")) {
		side = contexts->next_side = 1 + SIDE_REMOTE;
	}
	last = get_last(contexts);
	gid = side ? strstr(text, "GID") : nullptr;
	if (gid && last && last->file_index == file_index)
		set_address(last, side - 1, gid + strlen("GID") + (gid[strlen("GID")] == ':'));
}

const struct log_context *log_contexts_find(const struct log_contexts *contexts, size_t file_index,
					    uint64_t line)
{
	const struct log_context *items = BUF_ITEMS(&contexts->items, struct log_context);
	size_t low = 0, high = BUF_COUNT(&contexts->items, struct log_context);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if ((COMPARE(items[middle].file_index, file_index) ?:
			     COMPARE(items[middle].line, line)) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && items[low - 1].file_index == file_index ? &items[low - 1] : nullptr;
}
