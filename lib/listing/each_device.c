// SPDX-License-Identifier: MIT
/* Runs a listing on each device or port that its filters select, and handles their failures. */
#include <stdio.h>

#include "host/timeout.h"
#include "listing/hosts/host_list.h"
#include "listing/hosts/row_netns.h"
#include "listing/listing.h"

struct device_walk {
	struct listing *listing;
	list_fn *list;
	const struct device *changed; /* Deleted or renamed, and already reported. */

	/* The last failure is deferred: if nothing succeeds, it becomes the listing's error. */
	bool succeeded;
	int failure;
	struct saved_error error;

	/* With @optional, those that give -EOPNOTSUPP are named together at the end. */
	bool optional, any_supported;
	struct buf unsupported;
	char reason[DIAG_LENGTH];
};

static void report_failure(struct device_walk *walk)
{
	if (walk->failure)
		diag_report_cause(walk->listing->diag, DIAG_INCOMPLETE, &walk->error.cause, "%s",
				  walk->error.message);
	walk->failure = 0;
}

static int list_device_or_port(struct device_walk *walk, const struct device *device, int64_t port)
{
	struct listing *listing = walk->listing;
	struct netns *outer;
	char suffix[24] = "";
	int err;

	if (device == walk->changed || !listing_admits(listing, device->name, port))
		return 0;
	row_clear(&listing->row);
	listing->row.device = device;
	listing->row.has_port = port != PORT_ANY;
	listing->row.port = port == PORT_ANY ? 0 : (uint32_t)port;
	outer = netns_switch(listing->host, device_get_netns(listing->host, device));
	err = walk->list(listing);
	netns_switch(listing->host, outer);
	if (err && port != PORT_ANY)
		snprintf(suffix, sizeof(suffix), "/%lld", (long long)port);
	if (walk->optional && err == -EOPNOTSUPP && !listing->halted) {
		buf_printf(&walk->unsupported, "%s%s%s", walk->unsupported.length ? ", " : "",
			   device_get_unique_name(device), suffix);
		memcpy(walk->reason, listing->diag->error, sizeof(walk->reason));
		err = 0;
	} else {
		walk->any_supported = true;
	}
	walk->succeeded |= !err;
	if (err > 0 || (err && (listing->halted || listing->diag->usage || listing->host->fatal)))
		return err;
	if (host_is_timeout(listing->host, err)) {
		timed_out_add(listing->host);
		walk->succeeded = true;
		return 0;
	}
	if (device_report_if_changed(listing->host, device)) {
		walk->changed = device;
		walk->succeeded = true;
		return 0;
	}
	if (!err)
		return 0;
	diag_add_context(listing->diag, "%s%s: %s", device_get_unique_name(device), suffix,
			 listing->diag->error);
	if (host_is_fatal(listing->host, err))
		return err;
	report_failure(walk);
	walk->failure = err;
	diag_save(listing->diag, &walk->error);
	return 0;
}

int listing_walk(struct listing *listing, list_fn *list, unsigned int flags)
{
	struct device_walk walk = { listing, list, .optional = flags & WALK_OPTIONAL };
	struct device_list all;
	const char *unsupported;
	int err = host_read_devices(listing->host, &all);

	/* With several hosts, listing_each_host() checks that one has each named device. */
	if (!err && !listing->hosts->is_member && !listing->hosts->several)
		err = listing_check_named_devices(listing, listing->host, nullptr);
	/* Views make a query for each device, and would be quadratic if each visited all. */
	if (!err && listing->only_device) {
		all.devices = host_find_cached_device(listing->host, listing->only_device->index);
		all.count = all.devices != nullptr;
	}
	for (size_t i = 0; !err && i < all.count; i++) {
		const struct device *device = &all.devices[i];

		if (!(flags & WALK_PORTS))
			err = list_device_or_port(&walk, device, PORT_ANY);
		for (uint32_t port = device->first_port;
		     flags & WALK_PORTS && !err && port <= device->last_port; port++)
			err = list_device_or_port(&walk, device, port);
	}
	listing->row.device = nullptr;
	if (!err && walk.failure && !walk.succeeded && !listing->rows)
		err = diag_restore(listing->diag, walk.failure, &walk.error);
	else
		report_failure(&walk);
	unsupported = !err && walk.unsupported.length ? buf_get_string(&walk.unsupported) : nullptr;
	if (unsupported && walk.any_supported)
		diag_report(listing->diag, DIAG_WARNING, "%s: %s", unsupported, walk.reason);
	else if (unsupported)
		err = diag_fail(listing->diag, -EOPNOTSUPP, "%s: %s", unsupported, walk.reason);
	buf_free(&walk.unsupported);
	return err;
}
