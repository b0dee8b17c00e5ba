// SPDX-License-Identifier: MIT
/* Opens the two sides of a diff, checks that they are comparable, and visits their devices. */
#include "base/cleanup.h"
#include "capture/capture.h"
#include "host/netns.h"
#include "listing/query/for_each_row.h"
#include "source/proc/pidns.h"
#include "views/diff/internal.h"

int report_side_failure(struct comparison *comparison, enum side side, const struct device *device,
			int err)
{
	struct host *host = comparison->hosts[side];

	if (!err || host_is_fatal(host, err))
		return host_tolerate(host, err);
	if (device)
		diag_add_context(host->diag, "%s: %s", device->name, host->diag->error);
	/* The message about a fact that was not captured already names the capture. */
	if (err != -ENODATA)
		diag_add_context(host->diag, "%s: %s", comparison->names[side], host->diag->error);
	return host_tolerate(host, err);
}

struct host_identity {
	struct arena *arena;
	const char *host, *boot, *pids;
};

static int copy_identity(struct row *row, void *data)
{
	struct host_identity *identity = data;

	identity->host = arena_string(identity->arena, row_get_text(row, "hostname"));
	identity->boot = arena_string(identity->arena, row_get_text(row, "boot-id"));
	identity->pids = arena_string(identity->arena, row_get_text(row, "pid-namespace"));
	return 0;
}

static bool are_different(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

/* A container has a hostname of its own, so only the boot id proves two sides unrelated. */
static void check_identities(struct comparison *comparison)
{
	struct host_identity identities[SIDES] = { { &comparison->arena }, { &comparison->arena } };
	const char *const *names = comparison->names;
	struct diag *diag = comparison->listing->diag;

	for (enum side side = OLD; side < SIDES; side++)
		(void)query_for_each_row(comparison->hosts[side],
					 (struct row_request){ &system_object }, copy_identity,
					 &identities[side]);
	comparison->other_boot = are_different(identities[OLD].boot, identities[NEW].boot);
	comparison->same_boot =
		identities[OLD].boot && identities[NEW].boot && !comparison->other_boot;
	if (are_different(identities[OLD].host, identities[NEW].host))
		diag_report(diag, DIAG_WARNING, "%s and %s are of different hosts, %s and %s",
			    names[OLD], names[NEW], identities[OLD].host, identities[NEW].host);
	else if (comparison->other_boot)
		diag_report(diag, DIAG_WARNING,
			    "%s and %s are of different boots, so no process is in both",
			    names[OLD], names[NEW]);
	else if (!identities[OLD].boot || !identities[NEW].boot)
		diag_report(diag, DIAG_WARNING, "cannot tell whether %s and %s are of one boot",
			    names[OLD], names[NEW]);
	else if (are_different(identities[OLD].pids, identities[NEW].pids) ||
		 host_read_pid_view(comparison->hosts[OLD]) !=
			 host_read_pid_view(comparison->hosts[NEW]))
		diag_report(diag, DIAG_WARNING, "%s and %s are of different pid namespaces",
			    names[OLD], names[NEW]);
	if (host_has_all_netns(comparison->hosts[OLD]) !=
	    host_has_all_netns(comparison->hosts[NEW]))
		diag_report(
			diag, DIAG_WARNING,
			"only %s covers all network namespaces, so the other may lack devices; see --all-netns",
			names[host_has_all_netns(comparison->hosts[OLD]) ? OLD : NEW]);
}

int compare_devices(struct comparison *comparison,
		    int (*compare)(struct comparison *comparison, const device_pair devices))
{
	struct host *const *hosts = comparison->hosts;
	CLEANUP(buf_free) struct buf pairs = {};
	struct device_list lists[SIDES];
	int err = host_read_devices(hosts[OLD], &lists[OLD]) ?:
			  host_read_devices(hosts[NEW], &lists[NEW]);

	err = err ?: listing_check_named_devices(comparison->listing, hosts[NEW], hosts[OLD]);
	if (err)
		return err;
	check_identities(comparison);
	pair_devices(lists, comparison->same_boot, &pairs);
	if (pairs.failed)
		err = diag_no_memory(comparison->listing->diag);
	for (size_t i = 0; !err && i < BUF_COUNT(&pairs, struct paired_devices); i++) {
		const struct device **devices = BUF_ITEMS(&pairs, struct paired_devices)[i].sides;

		/* Rows have the later name, unless the filters admit only the earlier one. */
		comparison->shown_device = nullptr;
		for (enum side side = OLD; side < SIDES; side++)
			if (devices[side] &&
			    listing_admits(comparison->listing, devices[side]->name, PORT_ANY))
				comparison->shown_device = devices[side];
		if (comparison->shown_device)
			err = compare(comparison, devices);
	}
	return err;
}

static int read_times(struct comparison *comparison)
{
	uint64_t *times = comparison->times;
	int err = host_read_time(comparison->hosts[OLD], &times[OLD]) ?:
			  host_read_time(comparison->hosts[NEW], &times[NEW]);

	if (!err && times[NEW] < times[OLD])
		diag_report(comparison->listing->diag, DIAG_WARNING,
			    "%s is later than %s; name the earlier one first",
			    comparison->names[OLD], comparison->names[NEW]);
	return err;
}

/* The opened captures last from run to run, so that each is loaded once. */
struct replays {
	struct host *hosts[SIDES];
};

static void release_replays(void *state)
{
	struct replays *replays = state;

	host_free(replays->hosts[OLD]);
	host_free(replays->hosts[NEW]);
}

static int open_side(struct comparison *comparison, enum side side, const char *path)
{
	static const struct cache_kind kind = { sizeof(struct replays), release_replays };
	struct listing *listing = comparison->listing;
	struct replays *replays = cache_get(&listing->state, &kind);
	struct host *host = listing->host;
	int err = 0;

	if (path) {
		if (replays && !replays->hosts[side])
			replays->hosts[side] = host_new(listing->diag);
		host = replays ? replays->hosts[side] : nullptr;
		err = host ? host_use_capture(host, path) : diag_no_memory(listing->diag);
	}
	if (!err)
		err = snapshot_begin(host);
	if (err)
		return err;
	comparison->hosts[side] = host;
	comparison->names[side] = !host_is_replay(host)		  ? "this host" :
				  strcmp(host->capture_path, "-") ? host->capture_path :
								    "standard input";
	return 0;
}

int comparison_run(struct listing *listing, int (*compare)(struct comparison *comparison))
{
	struct comparison comparison = { listing };
	const char *earlier = listing_get_argument(listing, DIFF_EARLIER);
	int err;

	if (!earlier)
		return diag_usage(listing->diag,
				  "diff needs the path of the earlier capture as 'old'");
	comparison.by_device = listing->level >= LEVEL_DETAIL || listing_selects_devices(listing);
	comparison.skipped = get_excluded_kinds(listing);
	err = open_side(&comparison, OLD, earlier);
	if (!err)
		err = open_side(&comparison, NEW, listing_get_argument(listing, DIFF_LATER));
	if (!err)
		err = read_times(&comparison) ?: compare(&comparison);
	for (enum side side = OLD; side < SIDES && comparison.hosts[side]; side++) {
		if (comparison.hosts[side]->fatal)
			err = host_get_fatal_error(comparison.hosts[side]);
		snapshot_end(comparison.hosts[side]);
	}
	map_free(&comparison.owners);
	map_free(&comparison.totals);
	buf_free(&comparison.changes);
	arena_free(&comparison.arena);
	return err;
}
