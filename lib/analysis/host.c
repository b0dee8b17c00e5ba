// SPDX-License-Identifier: MIT
#include "analysis/host.h"

void host_evaluate_devices(struct findings *findings, const struct topology_host *host,
			   struct device_inventory inventory)
{
	bool names_hidden = inventory.any_selected && inventory.hidden;
	enum finding_code code = FINDING_DEVICES_MISSING;

	if (inventory.any_selected)
		code = FINDING_DEVICES_PRESENT;
	else if (inventory.device_count)
		code = FINDING_DEVICE_NOT_MATCHED;
	else if (inventory.hidden && inventory.initial_netns)
		code = FINDING_DEVICES_ASSIGNED;
	else if (inventory.may_be_hidden)
		code = FINDING_DEVICES_IN_OTHER_NETNS;
	findings_add(findings, code, suspect_from_host(host),
		     EVIDENCE({ "devices", value_from_number(inventory.device_count) },
			      { "all-netns", value_from_bool(inventory.all_netns) },
			      { "hidden", value_from_text(inventory.hidden) },
			      { "exclusive", value_if(inventory.may_be_hidden && !names_hidden,
						      value_from_bool(true)) }));
}

/* Several drivers acquire the RTNL lock to read a port's speed, so its holder blocks them all. */
void host_evaluate_timeout(struct findings *findings, struct suspect suspect, const char *error,
			   bool rtnl_blocked)
{
	findings_add(findings, suspect.pid ? FINDING_PROCESS_TIMED_OUT : FINDING_IO_TIMED_OUT,
		     suspect,
		     EVIDENCE({ "error", value_from_text(error) },
			      { "rtnl-blocked",
				value_if(suspect.device, value_from_bool(rtnl_blocked)) }));
}
