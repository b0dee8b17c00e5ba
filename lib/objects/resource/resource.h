/* SPDX-License-Identifier: MIT */
/* Shared code of the objects that list the kernel's resource tables. */
#ifndef OBJECTS_RESOURCE_RESOURCE_H
#define OBJECTS_RESOURCE_RESOURCE_H

#include "listing/getters.h"
#include "listing/join/owner.h"
#include "source/nldev/restrack/table.h"

extern const struct name qp_types[], qp_states[], path_mig_states[], cm_id_states[];

/* An attrs_fn that emits a resource, with its port, as a row. @data is the listing. */
attrs_fn emit_resource;

/* The .list_device of an object that has a .table. */
[[nodiscard]] int list_device_resources(struct listing *listing);

/* An MR's contribution to a byte total: its length, or 0 if that is IMPLICIT_MR_LENGTH. */
uint64_t mr_get_bytes(const struct attrs *mr);

/* Iterates over the QPs of an SRQ or a counter set. Start with *@cursor NULL. */
bool qp_list_next(const struct attrs *row, const struct nlattr **cursor, struct range *qps);

/* Allocates in the row's arena one item of @size bytes for each attribute in the row's @nest. */
void *alloc_for_nest(struct row *row, enum nldev_attribute nest, size_t size);

/* The QPs of an SRQ or a counter set, as numbers or as ranges, according to field->item. */
get_fn get_qp_list;
get_fn get_driver_details, get_summary_count;

/* clang-format off */
#define DRIVER_FIELD \
	{ "drv", "The driver's own details, each of them a field drv_NAME", MAP_OF(TYPE_ANY), \
	  .get = get_driver_details, .level = LEVEL_DRIVER, .flags = FIELD_SPREAD | FIELD_WRAP, \
	  .keys = "drv_", .before = "\n    ", .between = "\n    ", .after = "" }
/* clang-format on */

#define MEMORY_KEY TYPE_NUMBER, .style = STYLE_HEX_STRING

/* The object that lists KIND_table with the file's fields[]. */
#define RESOURCE_OBJECT(kind, text)             \
	{ .name = #kind,                        \
	  .help = (text),                       \
	  .fields = fields,                     \
	  .list_device = list_device_resources, \
	  .table = &kind##_table,               \
	  .as_text = true,                      \
	  .captured = CAPTURED_ALWAYS }

#endif
