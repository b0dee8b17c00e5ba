// SPDX-License-Identifier: MIT
/* Parses --expect, and checks that and the site's file. */
#include "views/doctor/ports.h"
#include "views/port/roles.h"
#include "views/topology/collect.h"

/* Parses N or N@SPEED and the comma after it, and advances *@text. */
static bool scan_expectation(const char **text, struct port_expectation *expected)
{
	*expected = (struct port_expectation){};
	return port_expectation_scan(text, expected) && (!**text || (**text == ',' && *++*text));
}

int validate_expectations(struct doctor *doctor)
{
	const char *all = listing_get_argument(doctor->listing, "expect"), *text = all;
	struct port_expectation expected;

	if (!text)
		return 0;
	while (scan_expectation(&text, &expected))
		if (!*text)
			return 0;
	return diag_usage(
		doctor->listing->diag,
		"--expect takes N or N@SPEED, with the speed in Gb/s as in 8@400, not '%s'", all);
}

/* The file describes the whole host, so it does not apply to a choice of its ports or to a pod. */
static int check_site_config(struct doctor *doctor)
{
	struct host *host = doctor->host;
	struct site_config config;
	int err = host_read_site_config(host, &doctor->arena, &config);

	if (err || listing_selects_devices(doctor->listing) || !host_sees_all_ports(host))
		return err;

	struct port_visibility visibility = { .hidden_count = host_count_assigned_devices(host) };

	err = topology_load(doctor->entry, host, nullptr, TOPOLOGY_ROLE);
	if (!err && config.expectation_count)
		err = doctor_load_active_ports(doctor, TOPOLOGY_RATE, nullptr);
	if (err)
		return err;
	host_evaluate_site_config(&doctor->findings, doctor->entry, visibility);
	if (!config.expectation_count && !visibility.hidden_count)
		host_evaluate_rail_count(&doctor->findings, doctor->entry);
	return 0;
}

int check_expectations(struct doctor *doctor)
{
	const char *text = listing_get_argument(doctor->listing, "expect");
	struct port_expectation expected;

	while (text && scan_expectation(&text, &expected)) {
		struct port_visibility visibility = { .hidden_count = host_count_assigned_devices(
							      doctor->host) };
		int err = doctor_load_active_ports(doctor, expected.rate ? TOPOLOGY_RATE : 0,
						   &visibility.incomplete);

		if (err)
			return err;
		host_evaluate_port_count(&doctor->findings, doctor->entry, expected, visibility);
	}
	return check_site_config(doctor);
}
