// SPDX-License-Identifier: MIT
#include "base/gzip.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

/* A window of any size, with the header and the trailer of gzip. */
constexpr int GZIP_WINDOW_BITS = MAX_WBITS + 16;

struct gzip_reader {
	struct input_file *source;
	z_stream stream;
	int status; /* The last result of inflate(). */
	unsigned char block[64 << 10];
};

bool gzip_is_next(struct input_file *file)
{
	static const char magic[] = { 0x1f, (char)0x8b, Z_DEFLATED };
	const struct buf *start = input_peek(file, sizeof(magic));

	return start->length >= sizeof(magic) && !memcmp(start->data, magic, sizeof(magic));
}

struct gzip_reader *gzip_new(struct input_file *source)
{
	struct gzip_reader *reader = calloc(1, sizeof(*reader));

	if (!reader || inflateInit2(&reader->stream, GZIP_WINDOW_BITS) != Z_OK) {
		free(reader);
		return nullptr;
	}
	reader->source = source;
	return reader;
}

void gzip_free(struct gzip_reader *reader)
{
	inflateEnd(&reader->stream);
	free(reader);
}

static int fail_inflate(const struct gzip_reader *reader)
{
	struct diag *diag = reader->source->walk->diag;

	if (reader->status == Z_MEM_ERROR)
		return diag_no_memory(diag);
	return diag_fail(diag, -EBADMSG, "cannot unpack %s: the gzip data is %s%s",
			 reader->source->name, reader->stream.msg ? "damaged: " : "truncated",
			 reader->stream.msg ?: "");
}

ssize_t gzip_read(struct gzip_reader *reader, void *buffer, size_t size)
{
	z_stream *stream = &reader->stream;

	stream->next_out = buffer;
	stream->avail_out = (uInt)MIN(size, UINT_MAX);
	/* An error is returned by the call after the one that returns the data before it. */
	while (size && stream->next_out == buffer) {
		if (reader->status != Z_OK && reader->status != Z_STREAM_END)
			return fail_inflate(reader);
		if (!stream->avail_in) {
			ssize_t length =
				input_read(reader->source, reader->block, sizeof(reader->block));

			if (length < 0)
				return length;
			stream->next_in = reader->block;
			stream->avail_in = (uInt)length;
		}
		if (reader->status == Z_STREAM_END) {
			if (!stream->avail_in || !*stream->next_in)
				return 0;
			inflateReset(stream);
		}
		reader->status = inflate(stream, Z_NO_FLUSH);
	}
	return stream->next_out - (Bytef *)buffer;
}
