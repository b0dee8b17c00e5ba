// SPDX-License-Identifier: MIT
#include "source/proc/pod.h"

#include "base/map.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "source/fact_types.h"

#define POD_LOGS "/var/log/pods"

/* Each directory is NAMESPACE_NAME_UID, and none of the three can hold an underscore. */
static int produce_pod(struct host *host, const void *uid, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf directories = {};
	struct buf text = {};
	int err = host_read_directory(host, &directories, POD_LOGS);

	for (const char *at = nullptr; !text.length && (at = name_list_next(&directories, at));) {
		const char *first = strchr(at, '_'), *last = strrchr(at, '_');

		if (first != last && !strcmp(last + 1, uid))
			buf_printf(&text, "%.*s/%.*s", (int)(first - at), at,
				   (int)(last - first - 1), first + 1);
	}
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type pod_fact = {
	.key = "pod <uuid>",
	.lines = "<ns>/<pod>",
	.produce = produce_pod,
};

const char *host_read_pod_name(struct host *host, const char *uid)
{
	static const struct cache_kind by_uid = MAP_CACHE;
	struct map *known = snapshot_get_cache(host, &by_uid);
	bool added = false;
	char **name = known ? map_add(known, uid, strlen(uid), sizeof(*name), &added) : nullptr;

	if (name && added &&
	    host_read_text_fact(host, FACT(pod_fact, uid, uid), &known->arena, name))
		return nullptr;
	return name && *name && **name ? *name : nullptr;
}
