// SPDX-License-Identifier: MIT
/* Every command. What can be abbreviated is in iproute2.c. */
#include "commands/commands.h"

#include "api/catalog.h"
#include "changes/change.h"
#include "objects/objects.h"
#include "views/conn/conn.h"
#include "views/diagnose/diagnose.h"
#include "views/fabric/fabric.h"
#include "views/probe/probe.h"

#define LIVE "which needs a live host"
#define ENDLESS "whose rows never end"
#define READS_FILE "which reads a file and not a live host"
#define READS_CAPTURES "which reads captures and not a live host"
#define ONE_RESULT "whose exit status is that of one diagnosis"
#define OWN_NETNS \
	"which works only in its own network namespace; run it under 'ip netns exec' or 'nsenter -n'"

/* clang-format off */
static const struct refusal change_refusals[] = {
	{ "from", LIVE }, { "netns", OWN_NETNS }, { "all-netns", OWN_NETNS }, { 0 },
};
static const struct refusal monitor_refusals[] = {
	{ "from", LIVE }, { "netns", OWN_NETNS }, { "all-netns", OWN_NETNS },
	{ "sort", ENDLESS }, { "count-by", ENDLESS }, { "interval", ENDLESS }, { "samples", ENDLESS },
	{},
};
static const struct refusal compare_refusals[] = {
	{ "interval", READS_CAPTURES }, { "samples", READS_CAPTURES }, { 0 },
};
static const struct refusal metrics_refusals[] = {
	{ "json", "which prints Prometheus text and not JSON" }, { 0 },
};
static const struct refusal decode_refusals[] = {
	{ "from", "which reads dumps; a capture is decoded with 'rdmatool --from FILE -r --decode res show ...'" },
	{ "interval", READS_FILE }, { "samples", READS_FILE }, { 0 },
};
static const struct refusal explain_refusals[] = {
	{ "interval", READS_FILE }, { "samples", READS_FILE }, { 0 },
};
static const struct refusal diagnose_refusals[] = {
	{ "interval", ONE_RESULT }, { "samples", ONE_RESULT }, { 0 },
};
static const struct refusal probe_refusals[] = {
	{ "netns", OWN_NETNS }, { "all-netns", OWN_NETNS },
	{ "interval", "which runs once" }, { "samples", "which runs once" }, {},
};
static const struct refusal top_refusals[] = { { "from", LIVE }, { 0 } };
static const struct refusal env_refusals[] = {
	{ "all-netns", "since a job runs in one network namespace; name it with --netns" }, { 0 },
};

#define ALIAS .flags = COMMAND_HIDDEN
#define CHANGE(name) \
	.group = GROUP_CHANGES, .refusals = change_refusals, .run = run_change, .data = &name##_change
#define WITH_RAW(raw_object) .raw = &(raw_object), .options = raw_options, .run = run_raw_listing
#define OF_DEVICE "[DEV] [FIELD VALUE]..."
#define FOR_JOB "[DEV[/PORT]]... [gpu PCI-ADDRESS]"
#define OF_PORT "[DEV[/PORT]] [FIELD VALUE]..."

#define DECODE(noun) \
	"[FILE]", "Decode raw " noun " dumps that were saved or pasted", .flags = COMMAND_LISTING, \
	.options = raw_options, .refusals = decode_refusals, .run = run_decode, .data = (noun), \
	.group = GROUP_REFERENCE

const struct command commands[] = {
	{ "diagnose", "[PATH]... [FIELD VALUE]...", .object = &diagnose_object,
	  .refusals = diagnose_refusals, .run = run_diagnose, .group = GROUP_FAILURE },

	{ "dev show", OF_DEVICE, .object = &dev_object },
	{ "dev limits", OF_DEVICE, .object = &limits_object, .run = run_limits },
	{ "dev set", "DEV { name NAME | netns { NAME | PID } [ name NAME ] | adaptive-moderation { on | off } }",
	  "Rename a device, move it, or switch its adaptive moderation", CHANGE(dev_set) },
	{ "dev add", "NAME type SMI parent DEV", "Add a sub-device", CHANGE(dev_add) },
	{ "dev delete", "DEV", "Delete a sub-device", CHANGE(dev_delete) },

	{ "link show", OF_PORT, .object = &link_object },
	{ "link add", "NAME type TYPE netdev NETDEV",
	  "Add a software device, rxe or siw, on a network interface", CHANGE(link_add) },
	{ "link delete", "DEV", "Delete a software device", CHANGE(link_delete) },

	{ "resource show", OF_DEVICE, .object = &summary_object },
	{ "resource show qp", OF_PORT, .object = &qp_object, .raw = &qp_raw_object,
	  .options = qp_options, .run = run_raw_listing },
	{ "resource show cm_id", OF_PORT, .object = &cm_id_object },
	{ "resource show cq", OF_DEVICE, .object = &cq_object, WITH_RAW(cq_raw_object) },
	{ "resource show mr", OF_DEVICE, .object = &mr_object, WITH_RAW(mr_raw_object) },
	{ "resource show pd", OF_DEVICE, .object = &pd_object },
	{ "resource show ctx", OF_DEVICE, .object = &ctx_object },
	{ "resource show srq", OF_DEVICE, .object = &srq_object, WITH_RAW(srq_raw_object) },
	{ "resource show frmr_pools", OF_DEVICE, .object = &frmr_pools_object },
	{ "resource set frmr_pools", "dev DEV { aging SECONDS | pinned KEY COUNT }",
	  "Set how long unused MRs stay in the pools", CHANGE(frmr_pools_set) },
	{ "resource tree", OF_PORT, .object = &tree_object, .run = run_tree },
	{ "resource query qp", OF_PORT, .object = &qp_query_object },

	{ "system show", "[FIELD VALUE]...", .object = &system_object, .lone_word = "netns" },
	{ "system show netns", ALIAS, .object = &system_object, .lone_word = "netns" },
	{ "system set", "{ netns { shared | exclusive } | privileged-qkey { on | off } }",
	  "Change a setting of the RDMA subsystem", CHANGE(system_set) },

	{ "statistic show", OF_PORT, .object = &stat_object },
	{ "statistic show mr", ALIAS, .object = &stat_mr_object },
	{ "statistic qp show", OF_PORT, .object = &stat_qp_object },
	{ "statistic qp mode", OF_PORT, .object = &stat_qp_mode_object },
	{ "statistic qp set",
	  "link DEV[/PORT] auto { off | type,pid on [optional-counters { on | off }] }",
	  "Bind new QPs to counters by type, by process, or both", CHANGE(stat_qp_set) },
	{ "statistic qp bind", "link DEV/PORT lqpn N [cntn N]",
	  "Bind a QP to a counter, or to a new one", CHANGE(stat_qp_bind) },
	{ "statistic qp unbind", "link DEV/PORT cntn N [lqpn N]",
	  "Unbind one QP from a counter, or all", CHANGE(stat_qp_unbind) },
	{ "statistic mr", OF_DEVICE, .object = &stat_mr_object },
	{ "statistic mode", OF_PORT, .object = &stat_mode_object },
	{ "statistic mode supported", OF_PORT, .object = &stat_supported_object },
	{ "statistic set", "link DEV/PORT optional-counters A,B",
	  "Switch these optional counters on, and the others off", CHANGE(stat_set) },
	{ "statistic unset", "link DEV/PORT optional-counters",
	  "Switch all optional counters off", CHANGE(stat_unset) },

	{ "monitor", "[FIELD VALUE]...", .object = &monitor_object, .refusals = monitor_refusals,
	  .run = run_monitor, .group = GROUP_MONITORING },
	{ "monitor all", OF_PORT, .object = &monitor_all_object, .refusals = monitor_refusals,
	  .run = run_monitor, .group = GROUP_MONITORING },

	{ "ps show", OF_DEVICE, .object = &ps_object },
	{ "conn show", OF_PORT, .object = &conn_object, .options = conn_options, .run = run_conn,
	  .group = GROUP_FAILURE },
	{ "conn summary", "[FIELD VALUE]...", .object = &conn_summary_object,
	  .options = conn_options, .group = GROUP_FAILURE },
	{ "diff", "OLD [NEW] [FIELD VALUE]...", .flags = COMMAND_ONE_HOST,
	  .object = &diff_object, .raw = &diff_raw_object, .run = run_diff,
	  .group = GROUP_MONITORING },
	{ "compare", "[CAPTURE]... [FIELD VALUE]...", .object = &compare_object,
	  .refusals = compare_refusals, .run = run_compare, .group = GROUP_FAILURE },

	{ "counters show", OF_PORT, .object = &counters_object, .options = counters_options,
	  .run = run_counters },
	{ "fabric show", OF_PORT, .object = &fabric_object, .options = fabric_options,
	  .run = run_fabric, .group = GROUP_FABRIC },
	{ "fabric path", "DEV/PORT { to LID | lqpn N } [FIELD VALUE]...",
	  .object = &fabric_path_object, .options = fabric_options, .run = run_fabric,
	  .group = GROUP_FABRIC },
	{ "qos show", OF_PORT, .object = &qos_object },
	{ "metrics", nullptr, "Print this host's metrics for Prometheus", .flags = COMMAND_ONE_HOST,
	  .options = metrics_options, .refusals = metrics_refusals, .run = run_metrics,
	  .group = GROUP_MONITORING },

	{ "decode qp", DECODE("QP") },
	{ "decode cq", DECODE("CQ") },
	{ "decode mr", DECODE("MR") },
	{ "decode srq", DECODE("SRQ") },
	{ "explain", "{ [status] STATUS | [PATH]... [FIELD VALUE]... }", .object = &explain_object,
	  .refusals = explain_refusals, .run = run_explain, .group = GROUP_FAILURE },

	{ "port show", OF_PORT, .object = &port_object },
	{ "gid show", OF_PORT, .object = &gid_object },
	{ "gid pick", "[DEV[/PORT]] [to PEER] [FIELD VALUE]...", .object = &gid_pick_object,
	  .run = run_gid_pick },
	{ "pkey show", OF_PORT, .object = &pkey_object },

	{ "top", "[DEV[/PORT]]", "Watch ports and owners on a terminal", .options = top_options,
	  .refusals = top_refusals, .run = run_top, .group = GROUP_MONITORING },
	{ "doctor", "[DEV[/PORT]] [pid PID] [FIELD VALUE]...", .object = &doctor_object,
	  .options = doctor_options, .run = run_doctor, .group = GROUP_FITNESS },
	{ "probe", "[DIRECTORY/] [DEV[/PORT]] [FIELD VALUE]...", .object = &probe_object,
	  .options = probe_options, .refusals = probe_refusals, .run = run_probe,
	  .group = GROUP_RAILS },
	{ "env nccl", FOR_JOB, "Print NCCL's variables for a job here", .run = run_env,
	  .flags = COMMAND_ONE_HOST, .refusals = env_refusals, .data = "NCCL",
	  .group = GROUP_FITNESS },
	{ "env ucx", FOR_JOB, "Print UCX's variables for a job here", .run = run_env,
	  .flags = COMMAND_ONE_HOST, .refusals = env_refusals, .data = "UCX",
	  .group = GROUP_FITNESS },

	{ "capture", "{ FILE | DIRECTORY/ }", "Save this host's state for --from; -r adds raw dumps",
	  .options = capture_options, .run = run_capture, .group = GROUP_FAILURE },
	{ "fields", "[OBJECT] [FIELD VALUE]...", .object = &fields_object, .lone_word = "object",
	  .group = GROUP_REFERENCE },
	{ "schema", "[OBJECT]", "Print a JSON Schema of what -j prints", .run = run_schema,
	  .group = GROUP_REFERENCE },
	{ "__complete", "-- WORD... PARTIAL", "Offer words to a shell", .flags = COMMAND_HIDDEN,
	  .run = run_complete },
	{},
};
/* clang-format on */
static_assert(ARRAY_SIZE(commands) <= COMMANDS_MAX, "raise COMMANDS_MAX");
