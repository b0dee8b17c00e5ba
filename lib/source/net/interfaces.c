// SPDX-License-Identifier: MIT
#include "source/net/interfaces.h"

#include "base/number.h"
#include "host/text_fact.h"
#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/netdev.h"

struct interface_index {
	bool read;
	struct map candidates; /* From a name and an address or a MAC to the first of them. */
	struct buf key;
};

static void release_index(void *state)
{
	struct interface_index *index = state;

	map_free(&index->candidates);
	buf_free(&index->key);
}

static const struct netns_candidate **find_candidate_list(struct interface_index *index,
							  const char *netdev, const void *bytes,
							  size_t length)
{
	index->key.length = 0;
	buf_add(&index->key, netdev, strlen(netdev) + 1);
	buf_add(&index->key, bytes, length);
	return index->key.failed ? nullptr :
				   map_add(&index->candidates, index->key.data, index->key.length,
					   sizeof(struct netns_candidate *), nullptr);
}

static void add_line(struct interface_index *index, struct netns *netns, const char *word,
		     char *value)
{
	const struct netns_candidate **list = nullptr;
	const char *name = strsep(&value, " ");
	struct netns_candidate *candidate;
	uint8_t mac[MAC_LENGTH];
	struct address address;

	if (value && !strcmp(word, "address") && address_parse(&address, value))
		list = find_candidate_list(index, name, address.bytes, sizeof(address.bytes));
	else if (value && !strcmp(word, "hardware") && mac_parse(mac, value))
		list = find_candidate_list(index, name, mac, sizeof(mac));
	candidate = list && !(*list && (*list)->netns == netns) ?
			    arena_alloc(&index->candidates.arena, sizeof(*candidate)) :
			    nullptr;
	if (!candidate)
		return;
	*candidate = (struct netns_candidate){ netns, *list };
	*list = candidate;
}

static void read_index(struct host *host, struct interface_index *index)
{
	CLEANUP(buf_free) struct buf fact = {};

	index->read = true;
	for (struct netns *netns = host->namespaces->first; netns < host->namespaces->end;
	     netns++) {
		char *text, *word, *value;
		NETNS_SCOPE(host, netns);
		int err = host_read_fact(host, FACT(interfaces_fact, nullptr), &fact);
		if (err && err != -ESTALE && host_tolerate(host, err))
			break;
		for (text = fact.data; !err && text_fact_next(&text, &word, &value);)
			add_line(index, netns, word, value);
	}
}

const struct netns_candidate *netns_find_candidates(struct host *host, const char *netdev,
						    const struct address *gid)
{
	static const struct cache_kind kind = { sizeof(struct interface_index), release_index };
	struct interface_index *index = snapshot_get_cache(host, &kind);
	const uint8_t *bytes = gid->bytes;
	const uint8_t mac[] = {
		bytes[8] ^ 2, bytes[9], bytes[10], bytes[13], bytes[14], bytes[15]
	};
	const struct netns_candidate **list;

	if (!index)
		return nullptr;
	if (!index->read)
		read_index(host, index);
	list = find_candidate_list(index, netdev, bytes, sizeof(gid->bytes));
	/* RoCE's default GID is the MAC in the form of EUI-64, and iWARP's is the bare MAC. */
	if (list && !*list)
		list = find_candidate_list(index, netdev,
					   bytes[11] == 0xff && bytes[12] == 0xfe ? mac : bytes,
					   MAC_LENGTH);
	return list ? *list : nullptr;
}
