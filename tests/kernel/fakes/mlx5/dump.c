// SPDX-License-Identifier: MIT
/*
 * The resource dump register, which is where raw dumps come from. The driver passes a dump on
 * without reading it, so the wrapping made here is rdmatool's own belief about real firmware. Only
 * the context inside it is the driver's work.
 */
#include "fakemlx5.h"

enum segment_type {
	/* Firmware chooses the types of resources, and lists them in the menu. */
	SEGMENT_FIRST_RESOURCE = 0x1030,
	SEGMENT_COMMAND = 0xfffa,
	SEGMENT_TERMINATE = 0xfffb,
	SEGMENT_INFO = 0xfffe,
	SEGMENT_MENU = 0xffff,
};

static const char *const menu[] = {
	[KIND_QP] = "PRM_QUERY_QP",
	[KIND_CQ] = "PRM_QUERY_CQ",
	[KIND_MKEY] = "PRM_QUERY_MKEY",
};

/* Returns an empty segment at *end, and moves *end past it. */
static void *add_segment(void **end, unsigned int type, size_t size)
{
	void *segment = memset(*end, 0, size);

	MLX5_SET(resource_dump_segment_header, segment, length_dw, size / sizeof(u32));
	MLX5_SET(resource_dump_segment_header, segment, segment_type, type);
	*end += size;
	return segment;
}

static void add_menu(void **end)
{
	size_t record_size = MLX5_ST_SZ_BYTES(resource_dump_menu_record);
	size_t size = MLX5_ST_SZ_BYTES(resource_dump_menu_segment) + ARRAY_SIZE(menu) * record_size;
	void *segment = add_segment(end, SEGMENT_MENU, size);
	void *record = MLX5_ADDR_OF(resource_dump_menu_segment, segment, record);

	MLX5_SET(resource_dump_menu_segment, segment, num_of_records, ARRAY_SIZE(menu));
	for (int kind = 0; kind < ARRAY_SIZE(menu); kind++, record += record_size) {
		MLX5_SET(resource_dump_menu_record, record, segment_type,
			 SEGMENT_FIRST_RESOURCE + kind);
		memcpy(MLX5_ADDR_OF(resource_dump_menu_record, record, segment_name), menu[kind],
		       strlen(menu[kind]));
	}
}

/* The payload is the whole reply to the resource's query command. */
static int add_resource(void **end, unsigned int type, u32 id)
{
	unsigned int kind = type - SEGMENT_FIRST_RESOURCE;
	void *segment;

	if (kind >= ARRAY_SIZE(menu))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	segment = add_segment(end, type,
			      MLX5_ST_SZ_BYTES(resource_dump_resource_segment) +
				      context_reply_size(kind));
	MLX5_SET(resource_dump_resource_segment, segment, index1, id);
	return context_query(kind, id,
			     MLX5_ADDR_OF(resource_dump_resource_segment, segment, payload));
}

int resource_dump(void *reg)
{
	unsigned int type = MLX5_GET(resource_dump, reg, segment_type);
	u32 id = MLX5_GET(resource_dump, reg, index1);
	void *start = phys_to_virt(MLX5_GET64(resource_dump, reg, address));
	void *end = start, *command;
	int status = 0;

	add_segment(&end, SEGMENT_INFO, MLX5_ST_SZ_BYTES(resource_dump_info_segment));
	command =
		add_segment(&end, SEGMENT_COMMAND, MLX5_ST_SZ_BYTES(resource_dump_command_segment));
	MLX5_SET(resource_dump_command_segment, command, segment_called, type);
	MLX5_SET(resource_dump_command_segment, command, index1, id);
	if (type == SEGMENT_MENU)
		add_menu(&end);
	else
		status = add_resource(&end, type, id);
	add_segment(&end, SEGMENT_TERMINATE, MLX5_ST_SZ_BYTES(resource_dump_terminate_segment));
	MLX5_SET(resource_dump, reg, size, end - start);
	return status;
}
