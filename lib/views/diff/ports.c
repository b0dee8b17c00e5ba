// SPDX-License-Identifier: MIT
/* How the states, settings, GIDs, P_Keys and errors of a device's ports differ between hosts. */
#include "objects/objects.h"
#include "views/diff/internal.h"

/* clang-format off */
#define SETTING(field, ...) \
	{ KIND_PORT, &(const struct port_property){ &port_object, .word = (field), __VA_ARGS__ }, true }

/* A port that is not active has placeholders in these. */
#define ACTIVE_SETTING(field) SETTING(field, .only = { "state", "ACTIVE" })
/* clang-format on */

static const struct {
	unsigned int kind;
	const struct port_property *property;
	bool needs_both; /* No change if a side lacks it, as a capture of release 1.0 may. */
} properties[] = {
	{ KIND_PORT, &state_property },
	{ KIND_PORT, &physical_property },
	SETTING("link-layer"),
	ACTIVE_SETTING("speed"),
	{ KIND_PORT, &mtu_property, true },
	{ KIND_PORT, &active_mtu_property, true },
	ACTIVE_SETTING("lid"),
	ACTIVE_SETTING("sm_lid"),
	SETTING("members"),
	SETTING("member-states"),
	SETTING("model"),
	SETTING("board"),
	SETTING("fw"),
	SETTING("driver-version"),
	SETTING("pf"),
	SETTING("pcie-speed"),
	SETTING("pcie-width"),
	{ KIND_GID, &gid_property },
	{ KIND_PKEY, &pkey_property },
	{ KIND_COUNTER, &error_property },
};

struct port_diff {
	struct comparison *comparison;
	const struct device *device;
	unsigned int kind;
	bool needs_both;
};

static int record_port_change(const struct port_entry *before, const struct port_entry *after,
			      void *data)
{
	const struct port_entry *sides[SIDES] = { before, after };
	const struct port_diff *diff = data;
	struct comparison *comparison = diff->comparison;
	struct diff_row change = { .kind = diff->kind,
				   .device = diff->device,
				   .serial = comparison->changes.length };

	if (diff->needs_both && !(before && before->word.type && after && after->word.type))
		return 0;
	if (change.kind == KIND_COUNTER &&
	    (!before || !after || after->number.number < before->number.number))
		return 0;
	for (enum side side = OLD; side < SIDES; side++) {
		if (!sides[side])
			continue;
		change.port = sides[side]->port;
		change.item = sides[side]->item;
		change.numbers[side] = sides[side]->number;
		change.words[side] = sides[side]->word;
	}
	if (!value_copy_to_arena(&change.item, &comparison->arena) ||
	    !value_copy_to_arena(&change.words[OLD], &comparison->arena) ||
	    !value_copy_to_arena(&change.words[NEW], &comparison->arena))
		return diag_no_memory(comparison->listing->diag);
	return record_change(comparison, &change);
}

static int read_side(const struct port_diff *diff, struct port_entries *entries, struct host *host,
		     const struct device *device, const struct port_property *property)
{
	if (!diff->needs_both)
		return port_entries_read(entries, host, device, property);
	OPTIONAL_FACTS_SCOPE(host);
	return port_entries_read(entries, host, device, property);
}

int compare_ports(struct comparison *comparison, const device_pair devices)
{
	struct port_diff diff = { comparison, comparison->shown_device };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(properties); i++) {
		struct port_entries entries[SIDES] = {};

		diff.kind = properties[i].kind;
		diff.needs_both = properties[i].needs_both;
		if (comparison->skipped >> diff.kind & 1)
			continue;
		for (enum side side = OLD; !err && side < SIDES; side++) {
			err = read_side(&diff, &entries[side], comparison->hosts[side],
					devices[side], properties[i].property);
			/* The listing's error already names the device. */
			err = report_side_failure(comparison, side, nullptr, err);
		}
		if (!err)
			err = port_entries_compare(&entries[OLD], &entries[NEW], record_port_change,
						   &diff);
		port_entries_free(&entries[OLD]);
		port_entries_free(&entries[NEW]);
	}
	return err;
}
