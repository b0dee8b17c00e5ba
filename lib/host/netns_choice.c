// SPDX-License-Identifier: MIT
/* Which network namespaces a snapshot reads from, live or in a capture. */
#include <stdlib.h>
#include <unistd.h>

#include "base/number.h"
#include "host/files.h"
#include "host/netns.h"
#include "host/text_fact.h"

int host_choose_netns(struct host *host, const char *choice)
{
	char *copy = choice ? strdup(choice) : nullptr;

	if (choice && !copy)
		return diag_no_memory(host->diag);
	free(host->netns_choice);
	host->netns_choice = copy;
	return 0;
}

static void release_namespaces(void *state)
{
	struct namespaces *all = state;

	for (struct netns *netns = all->first; netns < all->end; netns++)
		caches_clear(&netns->caches);
	if (all->mounted)
		close(all->sysfs);
	map_free(&all->by_inode);
	map_free(&all->by_device);
	buf_free(&all->resolved_path);
	buf_free(&all->fact);
}

static struct netns *find_inode(struct namespaces *all, uint64_t inode)
{
	struct netns **found = map_find(&all->by_inode, &inode, sizeof(inode));

	return found ? *found : nullptr;
}

struct netns *netns_find_by_pid(struct host *host, uint32_t pid)
{
	CLEANUP(buf_free) struct buf link = {};
	uint64_t inode;
	OPTIONAL_FACTS_SCOPE(host);

	if (!host->namespaces || host_read_link(host, &link, "/proc/%u/ns/net", pid))
		return nullptr;

	const char *digits = strchr(link.data, '[');
	if (!digits++ || number_scan_digits(&digits, 10, &inode))
		return nullptr;
	return find_inode(host->namespaces, inode);
}

static void parse_netns(struct namespaces *all, char *words)
{
	const char *inode = strsep(&words, " "), *pid = strsep(&words, " ");
	struct netns *netns = all->end, **slot;
	uint64_t number;

	if (!words || number_parse(inode, UINT64_MAX, &netns->inode) ||
	    number_parse(pid, UINT32_MAX, &number))
		return;
	netns->pid = (uint32_t)number;
	netns->name = words;
	slot = map_add(&all->by_inode, &netns->inode, sizeof(netns->inode), sizeof(struct netns *),
		       nullptr);
	if (slot && !*slot)
		*slot = all->end++;
}

static int parse_namespaces(struct host *host, struct namespaces *all)
{
	char *text = arena_string(&all->by_inode.arena, buf_get_string(&all->fact)), *word, *value;
	bool has_all = false;
	size_t lines = 1;

	for (const char *at = text; at && (at = strchr(at, '\n')); at++)
		lines++;
	all->first = all->end = arena_alloc(&all->by_inode.arena, lines * sizeof(*all->first));
	if (!text || !all->first)
		return host_fail_no_memory(host);
	while (text_fact_next(&text, &word, &value)) {
		if (!strcmp(word, "netns"))
			parse_netns(all, value);
		else if (!strcmp(word, "all"))
			has_all = true;
		else if (!strcmp(word, "refused"))
			number_parse(value, UINT64_MAX, &all->refused);
	}
	if (all->first == all->end)
		return diag_fail(host->diag, -EBADMSG, "damaged capture: it names no namespace");
	all->chosen = has_all ? nullptr : all->first;
	return 0;
}

static int select_captured_netns(struct host *host, const char *choice)
{
	struct namespaces *all = host->namespaces;
	struct netns *found = nullptr;
	uint64_t pid = 0;

	if (!strcmp(choice, NETNS_ALL)) {
		if (!host_has_all_netns(host))
			diag_report(
				host->diag, DIAG_WARNING,
				"the capture has one network namespace; make it with --all-netns");
		return 0;
	}
	if (!all)
		return diag_fail(
			host->diag, -ENODATA,
			"the capture has no other network namespaces; make it with --all-netns");
	number_parse(choice, UINT32_MAX, &pid);
	for (struct netns *netns = all->first; !found && netns < all->end; netns++)
		if (!strcmp(netns->name, choice) || (pid && netns->pid == pid))
			found = netns;
	if (!found && pid)
		found = netns_find_by_pid(host, (uint32_t)pid);
	if (!found)
		return diag_fail(host->diag, -ENOENT, "the capture has no network namespace %s'%s'",
				 pid ? "or process " : "", choice);
	all->chosen = found;
	return 0;
}

int namespaces_load(struct host *host)
{
	static const struct cache_kind kind = { sizeof(struct namespaces), release_namespaces };
	const char *choice = host->netns_choice;
	struct namespaces *all = nullptr;
	int err = 0;

	if (host_is_replay(host) ? host_has_fact(host, FACT(namespaces_fact, nullptr)) : !!choice) {
		host->namespaces = all = snapshot_get_cache(host, &kind);
		if (!all)
			return -ENOMEM;
		err = host_read_fact(host, FACT(namespaces_fact, choice), &all->fact) ?:
			      parse_namespaces(host, all);
	}
	/* The owner of a list of captures has none loaded, and passes the choice on to each. */
	if (!err && choice && host_is_replay(host) && host->capture)
		err = select_captured_netns(host, choice);
	if (!err && all)
		host->netns = all->chosen ? all->chosen : all->first;
	return err;
}

int namespaces_record(struct host *host)
{
	if (!host->namespaces)
		return 0;
	return host_record_fact(host, &(struct fact){ &namespaces_fact, &host->namespaces->fact,
						      .produce = produce_bytes });
}
