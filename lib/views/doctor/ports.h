/* SPDX-License-Identifier: MIT */
/* The checks of ports, alone and against each other, and of their counters. */
#ifndef VIEWS_DOCTOR_PORTS_H
#define VIEWS_DOCTOR_PORTS_H

#include "analysis/ports/rules.h"
#include "objects/device/port.h"
#include "views/doctor/context.h"

/*
 * Loads TOPOLOGY_LINK and @parts for FOR_EACH_ACTIVE_PORT(), on unselected ports too. A port that
 * cannot be read only sets the optional *@incomplete, since port-state reports it.
 */
[[nodiscard]] int doctor_load_active_ports(struct doctor *doctor, enum topology_part parts,
					   bool *incomplete);

/* Fails with a usage error if --expect is malformed. */
int validate_expectations(struct doctor *doctor);

/* Reads the first sample of the counters, so that the other checks run during the wait. */
void start_counter_checks(struct doctor *doctor);

check_host_fn check_port_states, check_expectations, check_like_adapters, check_shared_subnets,
	check_node_guids, check_bonds, check_saturation, check_error_counters, check_rdma_cm;

#endif
