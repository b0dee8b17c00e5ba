// SPDX-License-Identifier: MIT
/* The public functions that read the fields of a row. */
#include "api/handle.h"
#include "base/cleanup.h"

/* NULL, and a usage error, if there is no such field. */
static const struct value *find_value(struct rdmatool_row *row, const char *name)
{
	if (row->item) {
		if (!strcmp(name, "key"))
			return &row->key;
		if (!strcmp(name, "value"))
			return row->item;
		diag_set(&row->handle->session.diag, true,
			 "an item has the fields 'key' and 'value', and not '%s'", name);
		return nullptr;
	}

	const struct value *value = row_find(row->row, name);
	const struct field *aliased = value ? nullptr : query_find_field(row->query, name);
	return aliased ? row_get_value(row->row, aliased) : value;
}

static int read_field(struct rdmatool_row *row, const char *name, const struct value **value)
{
	*value = find_value(row, name);
	if (!*value)
		return api_record_failure(row->handle, -EINVAL);
	if ((*value)->type)
		return 0;
	diag_set(&row->handle->session.diag, false, "this row has no %s", name);
	return api_record_failure(row->handle, -ENODATA);
}

static int fail_wrong_type(struct rdmatool_row *row, const char *name, const char *expected)
{
	diag_set(&row->handle->session.diag, false, "%s is not %s; read it as text", name,
		 expected);
	return api_record_failure(row->handle, -EDOM);
}

static enum rdmatool_type get_public_type(const struct value *value)
{
	switch (value->type) {
	case TYPE_NUMBER:
	case TYPE_BOOL:
	case TYPE_GUID:
	case TYPE_TIME:
		return RDMATOOL_TYPE_UNSIGNED;
	case TYPE_ENUM:
	case TYPE_FLAGS:
		return RDMATOOL_TYPE_NAMED;
	case TYPE_SIGNED:
		return RDMATOOL_TYPE_SIGNED;
	case TYPE_REAL:
		return RDMATOOL_TYPE_REAL;
	case TYPE_LIST:
		return RDMATOOL_TYPE_LIST;
	case TYPE_MAP:
		return RDMATOOL_TYPE_MAP;
	default:
		return RDMATOOL_TYPE_TEXT;
	}
}

static bool is_unsigned(const struct value *value)
{
	enum rdmatool_type type = get_public_type(value);

	return type == RDMATOOL_TYPE_UNSIGNED || type == RDMATOOL_TYPE_NAMED;
}

int rdmatool_get_type(struct rdmatool_row *row, const char *field, enum rdmatool_type *type)
{
	const struct value *value;
	int err = read_field(row, field, &value);

	if (!err)
		*type = get_public_type(value);
	return err;
}

int rdmatool_number(struct rdmatool_row *row, const char *field, uint64_t *number)
{
	const struct value *value;
	int err = read_field(row, field, &value);

	if (err)
		return err;
	if (value->type == TYPE_SIGNED ? value->integer < 0 : !is_unsigned(value))
		return fail_wrong_type(row, field, "an unsigned integer");
	*number = value->number;
	return 0;
}

int rdmatool_get_signed(struct rdmatool_row *row, const char *field, int64_t *integer)
{
	const struct value *value;
	int err = read_field(row, field, &value);

	if (err)
		return err;
	if (is_unsigned(value) ? value->number > INT64_MAX : value->type != TYPE_SIGNED)
		return fail_wrong_type(row, field, "an integer that fits int64_t");
	*integer = value->integer;
	return 0;
}

int rdmatool_get_real(struct rdmatool_row *row, const char *field, double *real)
{
	const struct value *value;
	int err = read_field(row, field, &value);

	if (err)
		return err;
	if (value->type == TYPE_REAL)
		*real = value->real;
	else if (value->type == TYPE_SIGNED)
		*real = (double)value->integer;
	else if (is_unsigned(value))
		*real = (double)value->number;
	else
		return fail_wrong_type(row, field, "a number");
	return 0;
}

int rdmatool_text(struct rdmatool_row *row, const char *field, const char **text)
{
	CLEANUP(buf_free) struct buf formatted = {};
	const struct value *value;
	int err = read_field(row, field, &value);

	if (err)
		return err;
	value_format(&formatted, value);
	*text = arena_string(&row->row->arena, buf_get_string(&formatted));
	if (*text && !formatted.failed)
		return 0;
	return api_record_failure(row->handle, diag_no_memory(&row->handle->session.diag));
}

int rdmatool_visit_items(struct rdmatool_row *row, const char *field, rdmatool_row_fn *visit,
			 void *data)
{
	struct rdmatool *handle = row->handle;
	struct rdmatool_row item = *row;
	const struct value *value;
	int result = read_field(row, field, &value);

	if (result)
		return result;
	if (value->type != TYPE_LIST && value->type != TYPE_MAP)
		return fail_wrong_type(row, field, "a list or a map");
	for (uint32_t i = 0; !result && i < value->length; i++) {
		bool is_map = value->type == TYPE_MAP;

		item.item = is_map ? &value->entries[i].value : &value->items[i];
		item.key = value_from_text(is_map ? value->entries[i].key : nullptr);
		handle->failure = 0;
		result = item.item->type ? visit(&item, data) : 0;
	}
	if (result >= 0)
		return 0;
	diag_add_context(&handle->session.diag, "%s", api_get_visitor_error(handle, result));
	return api_record_failure(handle, result);
}
