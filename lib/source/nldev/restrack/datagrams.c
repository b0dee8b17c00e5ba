// SPDX-License-Identifier: MIT
/* Runs the dump of one pass, and determines which keys its datagrams and its end prove. */
#include "source/nldev/restrack/proof.h"

#include <sys/param.h>

static constexpr unsigned int IDLE_DATAGRAMS_MAX = 8;

/* The minimum that remains of SOCKET_BUFFER after the kernel's overhead. */
static constexpr size_t DATAGRAM_SIZE = 31 << 10;
/*
 * Where pages are larger than 4 KiB, the buffer of a kernel that is short of memory holds less than
 * 8 KiB and is charged a little more. Any size that we offer is charged at least 16 KiB.
 */
static constexpr size_t OFFERED_MEMORY_MIN = 9 << 10;
/* A row, with any driver's details, has to fit the response to a get where pages are 4 KiB. */
static constexpr size_t ROW_SIZE_MAX = 4096;
/* SMI and GSI QPs belong to the kernel, and no driver's details make their rows this large. */
static constexpr size_t MANAGEMENT_QP_SIZE_MAX = 512;
static constexpr size_t BYTES_PER_LISTED_QP = 20;

/* From this many rows on, even gets that prove nothing cost less than the dump after them. */
static constexpr uint64_t MANY_ROWS = 40000;

/* More QPs than this may fill a datagram, so the sizes of their datagrams are planned. */
static constexpr uint64_t PLANNED_QPS_MIN = 250;
/* The two datagrams that the kernel makes before any row has been seen hold fewer than that. */
static constexpr size_t PLANNED_SIZE_MIN = SOCKET_REPLY_MAX;
/* This leaves space to round up to a whole row. */
static constexpr size_t PLANNED_SIZE_MAX = DATAGRAM_SIZE - 512;

static constexpr int END_OF_DUMP = 1;

struct running_dump {
	struct proof *proof;
	struct netlink_socket *sock;
	size_t size;		      /* The next datagram's, if the kernel has the memory. */
	size_t spare_bytes;	      /* The bytes that the latest datagram left unused. */
	unsigned int datagrams, idle; /* An idle datagram did not advance the dump. */
	unsigned int rows;	      /* In the latest datagram. */
	struct range keys;	      /* The keys that those rows are sure to span. */
	uint64_t sent;		      /* The rows of all datagrams, with repeats. */
	uint64_t digest;	      /* A hash of all their keys, in order. */
	bool planned;		      /* plan_size() chooses the sizes of the datagrams. */
	bool irregular;		      /* A row was repeated, or a datagram had none. */
};

/*
 * A row has one of two keys (table_get_keys()). Keys rise within a datagram, so it has the higher
 * one if the lower would be out of order. Otherwise it counts as whichever makes the span smaller.
 */
static int handle_row(const struct attrs *row, void *data)
{
	struct running_dump *dump = data;
	struct proof_pass *pass = &dump->proof->pass;
	struct range keys;
	uint32_t key;

	/* rows.c reports a row without an id when the message reaches it. */
	if (!table_get_keys(dump->proof->read->table, row, &keys))
		return 0;
	key = dump->rows && keys.first <= dump->keys.last ? keys.last : keys.first;
	pass->unordered |= dump->rows && key <= dump->keys.last;
	if (!dump->rows || keys.last < dump->keys.first)
		dump->keys.first = dump->datagrams ? keys.last : 0;
	dump->keys.last = key;
	dump->rows++;
	dump->sent++;
	dump->digest = (dump->digest + keys.last + 1) * 0x9e3779b97f4a7c15;
	if (keys.last < pass->above) {
		dump->irregular = true;
	} else if (key >= pass->above) {
		pass->rows++;
		pass->above = key + 1ULL;
	}
	return keys.first == keys.last ? proof_mark_listed(dump->proof, key) : 0;
}

/* Whether the latest datagram would have held another row, had there been one. */
static bool had_spare_capacity(const struct running_dump *dump)
{
	const struct table *table = dump->proof->read->table;

	if (table->lists_qps)
		return dump->spare_bytes >=
		       ROW_SIZE_MAX + dump->proof->pass.qps * BYTES_PER_LISTED_QP;
	if (table == &qp_table && dump->keys.last > QP_NUMBER_MAX)
		return dump->spare_bytes >= MANAGEMENT_QP_SIZE_MAX;
	return dump->spare_bytes >= ROW_SIZE_MAX;
}

/*
 * Chooses the size of the datagram after the next, which the kernel has made already. The aim is a
 * last datagram that is half full, since that proves the tail and spans the gap below the GSI QPs
 * without a second dump. No proof relies on this estimate. A socket's datagrams can only grow.
 */
static size_t plan_size(const struct running_dump *dump, const struct nlmsghdr *latest)
{
	const struct proof *proof = dump->proof;
	size_t size = dump->sock->window, bytes, row, header;
	uint64_t left, halves;
	struct attrs attrs;

	if (!dump->rows || attrs_parse_message(&attrs, latest, qp_table.nest, proof->host->diag) ||
	    !attrs_get(&attrs, qp_table.nest))
		return size;
	bytes = mnl_attr_get_payload_len(attrs_get(&attrs, qp_table.nest));
	header = latest->nlmsg_len - bytes;
	row = bytes / dump->rows;
	left = proof->pass.count > dump->sent ? proof->pass.count - dump->sent : 0;
	left = left * bytes / dump->rows;
	if (left <= size + DATAGRAM_SIZE * 2 / 3)
		return DATAGRAM_SIZE;
	left -= size;
	halves = (2 * left + PLANNED_SIZE_MAX - 1) / PLANNED_SIZE_MAX | 1;
	if (2 * left / halves > size)
		size = 2 * left / halves;
	/* A QP that half fits is queried again for the next datagram, so end on a whole row. */
	if (bytes % dump->rows == 0)
		size += (row - (size - header) % row) % row;
	return size < DATAGRAM_SIZE ? size : DATAGRAM_SIZE;
}

static int handle_datagram(const void *bytes, size_t length, void *data)
{
	struct running_dump *dump = data;
	struct proof *proof = dump->proof;
	struct proof_pass *pass = &proof->pass;
	uint32_t previous = dump->keys.last;
	int err;

	dump->rows = dump->spare_bytes = 0;
	err = table_each_row(proof->host, proof->read->table, bytes, length, handle_row, dump);
	/* Under memory pressure, the kernel silently allocates less than it was offered. */
	if (dump->rows && dump->sock->allocated >= MAX(dump->size, OFFERED_MEMORY_MIN) &&
	    length < dump->size)
		dump->spare_bytes = dump->size - length;
	proof_trace(proof, "datagram %u: rows %u, bytes %zu, spare %zu%s", dump->datagrams + 1,
		    dump->rows, length, dump->spare_bytes, pass->unordered ? ", out of order" : "");
	if (!err && dump->rows)
		err = proof_forward_new(proof, bytes, dump->keys);
	if (!err && dump->rows && !pass->unordered)
		err = proof_add(proof, dump->keys.first, dump->keys.last,
				"the datagram spans them");
	if (!err && !dump->datagrams && !proof->passes && proof->read->table->cyclic &&
	    !proof->read->one && pass->count >= MANY_ROWS)
		err = proof_get_upward(proof);
	if (err)
		return err;

	dump->size = dump->planned ? dump->sock->window : DATAGRAM_SIZE;
	if (dump->planned)
		dump->sock->window = plan_size(dump, bytes);
	dump->datagrams++;
	dump->irregular |= !dump->rows;
	if (pass->unordered && dump->rows)
		dump->idle += dump->sent > pass->count;
	else
		dump->idle += dump->keys.last <= previous;
	if (dump->idle == IDLE_DATAGRAMS_MAX) {
		pass->stuck = !dump->rows;
		return END_OF_DUMP;
	}
	/* After a datagram that is not full, reading NLMSG_DONE leaves the socket reusable. */
	return proof_is_complete(proof) && !had_spare_capacity(dump) ? END_OF_DUMP : 0;
}

/* The end alone proves nothing: destroyed rows can move the position past rows not yet sent. */
static int handle_dump_end(const struct running_dump *dump)
{
	struct proof *proof = dump->proof;
	bool unordered = proof->pass.unordered, monotonic = unordered || !dump->irregular;
	bool same_rows = monotonic && dump->digest == proof->earlier_digest;
	/* Without an order there is no tail, and only the whole table can be proved. */
	uint64_t tail = unordered ? 0 : proof->pass.above;

	if (monotonic)
		proof->earlier_digest = dump->digest;
	if (!dump->datagrams || same_rows)
		return proof_add(proof, tail, UINT32_MAX,
				 dump->datagrams ? "two dumps had the same rows" :
						   "the table is empty");
	if (!had_spare_capacity(dump) || (unordered && dump->datagrams > 1))
		return 0;
	return proof_add(proof, unordered ? 0 : dump->keys.first, UINT32_MAX,
			 "the last datagram had space for another row");
}

/* A new socket starts with datagrams of the kernel's own small size, which is not known here. */
static int begin_planning(struct running_dump *dump)
{
	struct netlink_socket *new_socket;
	int err = nldev_open(dump->proof->host, &new_socket);

	if (err)
		return err;
	netlink_release(dump->proof->host, dump->sock, !dump->sock->busy);
	new_socket->window = PLANNED_SIZE_MIN;
	dump->sock = new_socket;
	dump->size = 0;
	dump->planned = true;
	return 0;
}

/*
 * A datagram is as large as the largest buffer that its socket has received into. So on a new
 * socket, receiving the summary sets the size of the first one, which moves every later boundary.
 */
int proof_dump(struct proof *proof)
{
	static const uint8_t first_kib[PASSES_MAX] = {
		DATAGRAM_SIZE >> 10, 16, 25, 10, 19, 28, 13, 22
	};
	struct running_dump dump = { .proof = proof,
				     .size = (size_t)first_kib[proof->passes] << 10 };
	struct host *host = proof->host;
	union request request;
	int err = proof->passes ? nldev_open(host, &dump.sock) : nldev_acquire(host, &dump.sock);

	if (err)
		return err;
	proof_trace(proof, "pass %u starts", proof->passes + 1);
	proof->pass = (struct proof_pass){ .count = UINT64_MAX };
	if (proof->passes)
		dump.sock->window = dump.size;
	err = netlink_query(host, dump.sock,
			    summary_build_request(&request, proof->read->device, true),
			    &(struct sink){ proof_parse_summary, proof });
	dump.sock->window = SOCKET_BUFFER;
	if (!err && !proof->passes && proof->read->table == &qp_table &&
	    proof->pass.count > PLANNED_QPS_MIN && proof->pass.count <= UINT32_MAX)
		err = begin_planning(&dump);
	if (!err)
		err = netlink_query(host, dump.sock,
				    table_build_request(&request, proof->read, NLM_F_DUMP),
				    &(struct sink){ handle_datagram, &dump });
	netlink_release(host, dump.sock, !dump.sock->busy && !proof->passes && !dump.planned);
	if (!err)
		return handle_dump_end(&dump);
	return !proof->result && (err == END_OF_DUMP || err == -ENOBUFS) ? 0 : err;
}
