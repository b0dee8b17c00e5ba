/* SPDX-License-Identifier: MIT */
/* What the table of commands runs. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "cli/cli.h"

extern const struct option_spec capture_options[], conn_options[], counters_options[],
	doctor_options[], metrics_options[], qp_options[], raw_options[], top_options[];

command_fn run_batch, run_capture, run_change, run_compare, run_complete, run_conn, run_counters,
	run_decode, run_diagnose, run_diff, run_explain, run_doctor, run_env, run_gid_pick,
	run_limits, run_listing, run_metrics, run_monitor, run_raw_listing, run_schema, run_top,
	run_tree;

extern const struct option_spec fabric_options[];
command_fn run_fabric;

extern const struct option_spec probe_options[];
command_fn run_probe;

#endif
