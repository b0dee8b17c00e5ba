// SPDX-License-Identifier: MIT
/*
 * The decoder of MADs, the walk and the fields of its cables. An input is a LID,
 * and then for each reply a byte that selects its kind and the 64 bytes of its attribute.
 */
#include <time.h>

#include "base/clock.h"
#include "harness/harness.h"
#include "source/mad/mad_port.h"
#include "views/fabric/internal.h"

enum reply_kind : uint8_t {
	REPLY_VALID,
	REPLY_TIMEOUT,
	REPLY_BAD_HEADER, /* The bytes replace the header too. */
};

static constexpr size_t DATA_SIZE = 64;
static constexpr size_t METHOD_OFFSET = 3;
/* Ten for each hop of the longest directed route. */
static constexpr size_t REQUESTS_MAX = 10 * (ROUTE_HOPS_MAX + 1);

static const uint8_t *replies;
static size_t replies_length, offset, request_count;
static bool has_timed_out;

WRAP(enum mad_access, mad_port_open, struct mad_port **port, const char *device, uint32_t number)
{
	*port = (struct mad_port *)&offset;
	return MAD_ACCESS_USABLE;
}

WRAP(void, mad_port_close, struct mad_port *port)
{
}

WRAP(int, clock_nanosleep, clockid_t clock, int flags, const struct timespec *time,
     struct timespec *remaining)
{
	return confined ? 0 : __real_clock_nanosleep(clock, flags, time, remaining);
}

/* The replies repeat, so that a short input can be an endless fabric. */
WRAP(int, mad_port_exchange, struct mad_port *port, enum mad_class class, uint16_t lid,
     uint8_t mad[MAD_SIZE])
{
	const uint8_t *reply;

	REQUIRE(mad[METHOD_OFFSET] == 0x01 && ++request_count <= REQUESTS_MAX);
	REQUIRE(!has_timed_out || class == MAD_CLASS_PERFORMANCE);
	offset = offset + 1 + DATA_SIZE > replies_length ? 0 : offset;
	reply = replies + offset;
	offset += 1 + DATA_SIZE;
	if (*reply == REPLY_TIMEOUT) {
		has_timed_out |= class == MAD_CLASS_DIRECTED;
		return -ETIMEDOUT;
	}
	mad[METHOD_OFFSET] = 0x81;
	memcpy(mad + (*reply == REPLY_BAD_HEADER ? 0 : MAD_DATA_OFFSET), reply + 1, DATA_SIZE);
	return 0;
}

/* Every field of the reply has the value @fill, except for the type, the state and the GUID. */
static void add_reply(struct buf *seed, uint8_t fill, uint8_t guid)
{
	uint8_t reply[1 + DATA_SIZE];

	memset(reply, fill, sizeof(reply));
	reply[0] = REPLY_VALID;
	reply[1 + 2] = NODE_SWITCH;
	reply[1 + 19] = guid;
	reply[1 + 32] = 0x74;
	buf_add(seed, reply, sizeof(reply));
}

void make_seeds(void)
{
	for (uint8_t count = 1; count < 60; count += 6) {
		CLEANUP(buf_free) struct buf seed = {};

		buf_add(&seed, (uint8_t[]){ 0, count - 1 }, 2);
		for (uint8_t i = 0; i < count; i++)
			add_reply(&seed, 1 + count % 4, i);
		add_seed(seed.data, seed.length);
	}
}

static void read_fields(struct listing *listing, const struct field *fields)
{
	CLEANUP(buf_free) struct buf text = {};
	struct row *row = &listing->row;

	row->fields = fields;
	for (row->count = 0; fields[row->count].name;)
		row->count++;
	row_clear(row);
	for (size_t i = 0; i < row->count; i++)
		value_format(&text, row_get_value(row, &fields[i]));
}

static void read_cables(struct fabric_port *port)
{
	static struct listing listing;

	listing.row.listing = &listing;
	listing.host = port->host;
	FOR_EACH_CABLE(cable, port->paths) {
		listing.row.item = &(struct cable_row){ port, port->paths, cable };
		read_fields(&listing, port->paths->lid ? fabric_path_fields : fabric_fields);
	}
}

void fuzz(const uint8_t *bytes, size_t length)
{
	static const struct device device = { .name = "mlx5_0" };
	CLEANUP(arena_free) struct arena arena = {};
	struct session session;

	if (length < 2 + 1 + DATA_SIZE)
		return;
	replies = bytes + 2;
	replies_length = length - 2;
	offset = request_count = has_timed_out = 0;
	REQUIRE(!session_open(&session, nullptr, nullptr) && !session_snapshot_begin(&session));

	struct fabric_port port = { session.host, &device, &arena, .number = 1, .state = 4 };
	uint16_t lid = (uint16_t)((bytes[0] << 8 | bytes[1]) % (LID_UNICAST_MAX + 1));

	REQUIRE(!fabric_port_add_path(&port, lid, PATH_REQUESTED));
	REQUIRE(!fabric_port_sample_counters(&port, false, 0));
	REQUIRE(!fabric_port_sample_counters(&port, true, SECOND));
	read_cables(&port);
	session_snapshot_end(&session);
	session_close(&session);
}
