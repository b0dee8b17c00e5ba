// SPDX-License-Identifier: MIT
#include "listing/getters.h"

#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "model/address.h"

static bool decode_address(struct row *row, const struct nlattr *attr, struct value *value)
{
	struct address address;

	return address_from_socket(&address, mnl_attr_get_payload(attr),
				   mnl_attr_get_payload_len(attr)) &&
	       value_set_address(value, row, &address);
}

static bool decode_bytes(struct row *row, const struct nlattr *attr, struct value *value)
{
	if (type_is_text(value->type))
		return value_set_text(value, mnl_attr_get_str(attr));
	if (value->type == TYPE_ADDRESS)
		return decode_address(row, attr, value);
	value->bytes = mnl_attr_get_payload(attr);
	value->length = mnl_attr_get_payload_len(attr);
	return true;
}

static inline bool decode_attr(struct row *row, const struct nlattr *attr, struct value *value)
{
	if (!attr)
		return false;
	if (type_is_text(value->type) || value->type == TYPE_BYTES || value->type == TYPE_ADDRESS)
		return decode_bytes(row, attr, value);
	value->number = attr_get_number(attr);
	return true;
}

bool get_attr(struct row *row, const struct field *field, struct value *value)
{
	return decode_attr(row, attrs_get(row->attrs, field->at), value);
}

bool get_device_attr(struct row *row, const struct field *field, struct value *value)
{
	return row->device && decode_attr(row, attrs_get(&row->device->attrs, field->at), value);
}

static bool decode_file(struct row *row, struct buf *content, struct value *value)
{
	if (type_is_text(value->type))
		return value_set_text(value, arena_string(&row->arena, buf_get_string(content)));
	return !number_parse(buf_get_string(content), UINT64_MAX, &value->number);
}

bool get_device_file(struct row *row, const struct field *field, struct value *value)
{
	CLEANUP(buf_free) struct buf content = {};
	int err = host_read(row->listing->host, &content, SYSFS_DEVICES "/%s/%s",
			    device_get_unique_name(row->device), field->path);

	return !err && decode_file(row, &content, value);
}

bool get_port_file(struct row *row, const struct field *field, struct value *value)
{
	CLEANUP(buf_free) struct buf content = {};
	int err = host_read(row->listing->host, &content, SYSFS_DEVICES "/%s/ports/%u/%s",
			    device_get_unique_name(row->device), row->port, field->path);

	return !err && decode_file(row, &content, value);
}

bool get_device_name(struct row *row, const struct field *field, struct value *value)
{
	return row->device && value_set_text(value, row->device->name);
}

bool get_device_index(struct row *row, const struct field *field, struct value *value)
{
	if (row->device)
		value->number = row->device->index;
	return row->device;
}

bool get_port(struct row *row, const struct field *field, struct value *value)
{
	value->number = row->port;
	return row->has_port;
}

/* Formats DEV/PORT or DEV/- for every row, so it avoids printf() and malloc(). */
bool get_link(struct row *row, const struct field *field, struct value *value)
{
	if (!row->device)
		return false;

	size_t name_length = strlen(row->device->name);
	/* The capacity holds any number, so @text never reallocates the arena's memory. */
	struct buf text = { .capacity = name_length + sizeof("/18446744073709551615") };

	value->text = text.data = arena_alloc(&row->arena, text.capacity);
	if (!text.data)
		return false;
	buf_add(&text, row->device->name, name_length);
	buf_add_char(&text, '/');
	if (row->has_port)
		buf_add_decimal(&text, row->port);
	else
		buf_add_char(&text, '-');
	value->length = (uint32_t)text.length;
	return true;
}

bool get_link_of_port(struct row *row, const struct field *field, struct value *value)
{
	return row->has_port && get_link(row, field, value);
}
