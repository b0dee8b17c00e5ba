// SPDX-License-Identifier: MIT
#include "capture/host_name.h"

#include <fcntl.h>

#include "capture/capture.h"

struct name_search {
	struct capture *capture;
	struct lines lines;
	struct buf *name;
	uint64_t *time;
	bool in_name_fact,
		found; /* The current record, or any so far, is part of the name's fact. */
};

static struct json_object *parse_line(struct name_search *search)
{
	const char *reason;

	return capture_parse_line(search->capture, &search->lines, &reason);
}

static bool read_nonblank_line(struct name_search *search)
{
	while (lines_next(&search->lines) > 0)
		if (!capture_line_is_blank(&search->lines))
			return true;
	return false;
}

static void handle_record(struct name_search *search)
{
	AUTO_JSON struct json_object *record = parse_line(search);
	const char *key = capture_get_string(record, "fact"),
		   *text = capture_get_string(record, "text");
	const char *data = capture_get_string(record, "data");

	if (key || !record)
		search->in_name_fact = key && !strcmp(key, "file " HOST_NAME_PATH);
	if (key && search->in_name_fact) {
		search->found = true;
		search->name->length = 0;
	}
	if (search->in_name_fact && text)
		buf_add_string(search->name, text);
	else if (search->in_name_fact && data)
		base64_decode(search->name, data, strlen(data));
}

/* Only a capture that was built can have a key twice, and then the later fact counts. */
static enum capture_kind find_name(struct name_search *search)
{
	AUTO_JSON struct json_object *header =
		read_nonblank_line(search) ? parse_line(search) : nullptr;
	bool is_capture = json_object_object_get(header, "rdmatool-capture");
	bool built = json_object_object_get(header, "built");
	bool redacted = json_object_get_boolean(json_object_object_get(header, "redacted"));

	if (is_capture && search->time &&
	    !capture_parse_time(capture_get_string(header, "time"), search->time))
		*search->time = 0;
	while (is_capture && (built || !search->found || search->in_name_fact) &&
	       read_nonblank_line(search) && search->name->length <= CAPTURE_LINE_MAX)
		if (search->in_name_fact || strstr(search->lines.text, "/hostname\""))
			handle_record(search);
	if (!is_capture)
		return CAPTURE_KIND_NONE;
	return redacted ? CAPTURE_KIND_REDACTED : CAPTURE_KIND_PLAIN;
}

int capture_peek_host_name(const char *path, struct buf *name, uint64_t *time)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	int result = fd < 0 ? -errno : -ENOMEM;
	struct name_search search = { .capture = fd < 0 ? nullptr : capture_new(fd, path),
				      .lines = { .fd = fd, .limit = CAPTURE_LINE_MAX },
				      .name = name,
				      .time = time };

	name->length = 0;
	if (search.capture)
		result = (int)find_name(&search);
	if (name->length && name->data[name->length - 1] == '\n')
		name->length--;
	lines_free(&search.lines);
	capture_free(search.capture);
	return result;
}
