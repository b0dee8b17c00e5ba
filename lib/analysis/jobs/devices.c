// SPDX-License-Identifier: MIT
/* The rule for NCCL_IB_HCA and UCX_NET_DEVICES. */
#include <net/if.h>

#include "analysis/jobs/job.h"
#include "analysis/ports/role.h"
#include "base/cleanup.h"

struct evaluation {
	const struct job *job;
	struct device_selector selector;
	struct buf exact_selector; /* The same selection, with whole names and port numbers. */
	/* Of struct value. Entries with the same problem share one finding. */
	struct buf unmatched, without_node, without_port, inactive;
	bool has_netdev, inconclusive, has_prefix_finding;
};

static void free_evaluation(struct evaluation *state)
{
	state->job->findings->items.failed |=
		state->exact_selector.failed || state->unmatched.failed ||
		state->without_node.failed || state->without_port.failed || state->inactive.failed;
	buf_free(&state->exact_selector);
	buf_free(&state->unmatched);
	buf_free(&state->without_node);
	buf_free(&state->without_port);
	buf_free(&state->inactive);
}

static enum port_match match_entry(const struct device_selector *selector,
				   const struct selector_entry *entry, const struct job_port *port)
{
	return selector_match_entry(selector, entry, port->device_name, port->port->number);
}

static const struct job_port *find_best_match(const struct job *job,
					      const struct device_selector *selector,
					      const struct selector_entry *entry)
{
	const struct job_port *best = nullptr;

	FOR_EACH_JOB_PORT(port, job)
		if (match_entry(selector, entry, port) >
		    (best ? match_entry(selector, entry, best) : MATCH_NONE))
			best = port;
	return best;
}

bool job_entry_may_be_netdev(const struct job *job, const struct selector_entry *entry)
{
	struct device_selector selector = job_parse_selector(job->library, job->variables);

	return job->library == &ucx_library && entry->length < IF_NAMESIZE &&
	       strcspn(entry->text, ",:[") == (size_t)entry->length &&
	       !find_best_match(job, &selector, entry);
}

static bool is_matched_only_by_prefix(const struct device_selector *selector,
				      const struct job_port *port)
{
	return selector->prefixes && selector_match_port(selector, port->device_name,
							 port->port->number) == MATCH_IMPLIED;
}

bool job_needs_port_state(const struct job *job, const struct job_port *port)
{
	struct device_selector selector = job_parse_selector(job->library, job->variables);

	return job_match_port(job, port) || is_matched_only_by_prefix(&selector, port);
}

/* An entry that matches no port is copied unchanged. */
static void format_exact_selector(struct evaluation *state)
{
	const struct device_selector *selector = &state->selector;
	struct buf *out = &state->exact_selector;

	buf_printf(out, "%s%s", selector->excludes ? "^" : "",
		   selector->library->has_prefixes ? "=" : "");
	for (struct selector_entry entry = {}; selector_next_entry(selector, &entry);) {
		const struct job_port *best = find_best_match(state->job, selector, &entry);

		if (!best)
			buf_printf(out, "%.*s,", entry.length, entry.text);
		FOR_EACH_JOB_PORT(port, state->job) {
			if (!best || match_entry(selector, &entry, port) !=
					     match_entry(selector, &entry, best))
				continue;
			job_add_selector_entry(port, &entry, out);
			buf_add_char(out, ',');
		}
	}
	out->length -= out->length > 0;
}

static struct value get_entry_text(const struct selector_entry *entry)
{
	return (struct value){ .type = TYPE_TEXT, .length = entry->length, .text = entry->text };
}

static void append_entry(struct buf *entries, const struct selector_entry *entry)
{
	struct value text = get_entry_text(entry);

	buf_add(entries, &text, sizeof(text));
}

static void evaluate_unmatched_entry(struct evaluation *state, const struct selector_entry *entry,
				     const struct netdev_lookup *lookup)
{
	const struct job *job = state->job;
	enum finding_code code;

	if (job->other_netns && job_entry_may_be_netdev(job, entry)) {
		code = FINDING_JOB_OTHER_NETNS;
	} else if (lookup->error) {
		code = FINDING_JOB_NETDEV_UNREADABLE;
	} else {
		state->has_netdev |= lookup->exists;
		if (!lookup->exists)
			append_entry(&state->unmatched, entry);
		return;
	}
	state->inconclusive = true;
	job_add_finding(job, code, nullptr,
			EVIDENCE({ "entry", get_entry_text(entry) },
				 { "error", value_from_text(lookup->error) }));
}

/* Reports the first usable port that no entry names, but that @entry matches as a prefix. */
static void evaluate_prefix(struct evaluation *state, const struct selector_entry *entry)
{
	FOR_EACH_JOB_PORT(port, state->job) {
		if (port->inactive || port->lacks_node ||
		    !match_entry(&state->selector, entry, port) ||
		    !is_matched_only_by_prefix(&state->selector, port))
			continue;
		state->has_prefix_finding = true;
		job_add_finding(state->job, FINDING_JOB_DEVICE_PREFIX, nullptr,
				EVIDENCE({ "entry", get_entry_text(entry) },
					 { "excludes", value_from_bool(state->selector.excludes) },
					 { "other-device", value_from_text(port->device_name) },
					 { "new-value", value_from_text(buf_get_string(
								&state->exact_selector)) }));
		return;
	}
}

static bool are_all_inactive(const struct evaluation *state, const struct selector_entry *entry)
{
	FOR_EACH_JOB_PORT(port, state->job)
		if (!port->inactive && match_entry(&state->selector, entry, port) == MATCH_NAMED)
			return false;
	return true;
}

static void evaluate_entry(struct evaluation *state, const struct selector_entry *entry,
			   const struct netdev_lookup *lookup)
{
	const struct job_port *port = find_best_match(state->job, &state->selector, entry);

	if (!port)
		evaluate_unmatched_entry(state, entry, lookup);
	else if (match_entry(&state->selector, entry, port) != MATCH_NAMED)
		return;
	else if (!state->selector.excludes && port->lacks_node)
		append_entry(&state->without_node, entry);
	else if (!state->selector.excludes && are_all_inactive(state, entry))
		append_entry(&state->inactive, entry);
	else if (state->job->library == &ucx_library && entry->port < 0 &&
		 !state->selector.loaded->versions[LIBRARY_UCX])
		append_entry(&state->without_port, entry);
	else
		evaluate_prefix(state, entry);
}

static void report_entries(struct evaluation *state, enum finding_code code,
			   const struct buf *entries)
{
	struct value list = { .type = TYPE_LIST,
			      .length = BUF_COUNT(entries, struct value),
			      .items = BUF_ITEMS(entries, struct value) };
	const char *new_value = code == FINDING_JOB_DEVICE_NO_PORT_NUMBER ?
					buf_get_string(&state->exact_selector) :
					nullptr;

	if (list.length)
		job_add_finding(state->job, code, nullptr,
				EVIDENCE({ "entries", list },
					 { "count", value_from_number(list.length) },
					 { "accepts-netdevs",
					   value_from_bool(state->job->library == &ucx_library) },
					 { "new-value", value_from_text(new_value) }));
}

/* NCCL uses rails that are neither InfiniBand nor Ethernet, such as EFA, through a plugin. */
static bool needs_plugin(const struct job *job)
{
	FOR_EACH_JOB_PORT(port, job)
		if (port_is_rail(port->port))
			return port->port->layer == LAYER_UNKNOWN && job->library == &nccl_library;
	return false;
}

void job_evaluate_devices(const struct job *job, const struct netdev_lookup *lookups)
{
	struct device_selector selector = job_parse_selector(job->library, job->variables);
	CLEANUP(free_evaluation) struct evaluation state = { job, selector };
	size_t initial_count = findings_count(job->findings), used_count = 0;
	enum finding_code code;

	if (needs_plugin(job)) {
		job_add_finding(job, FINDING_JOB_USES_PLUGIN, nullptr, (struct value){});
		return;
	}
	format_exact_selector(&state);
	for (struct selector_entry entry = {}; selector_next_entry(&selector, &entry);)
		evaluate_entry(&state, &entry, lookups++);
	/* One list often serves hosts that differ, so to exclude a missing device is harmless. */
	report_entries(&state,
		       selector.excludes ? FINDING_JOB_EXCLUDES_UNKNOWN :
					   FINDING_JOB_DEVICE_UNKNOWN,
		       &state.unmatched);
	report_entries(&state, FINDING_JOB_DEVICE_NO_NODE, &state.without_node);
	report_entries(&state, FINDING_JOB_DEVICE_NO_PORT_NUMBER, &state.without_port);
	FOR_EACH_JOB_PORT(port, job)
		used_count += job_uses_port(job, port);
	if (used_count)
		report_entries(&state, FINDING_JOB_PORT_INACTIVE, &state.inactive);
	/* The fix for a prefix changes the ports, so another fix would contradict it. */
	if (!state.has_prefix_finding)
		job_evaluate_used_ports(job);
	if (used_count ? findings_count(job->findings) > initial_count :
			 state.inconclusive || (state.unmatched.length && !selector.excludes))
		return;
	if (!job->variables->values[job->variable])
		code = FINDING_JOB_VARIABLE_UNSET;
	else if (used_count)
		code = FINDING_JOB_DEVICES_OK;
	else if (selector.excludes)
		code = FINDING_JOB_EXCLUDES_ALL; /* That is one way to request TCP. */
	else
		code = state.has_netdev ? FINDING_JOB_USES_TCP : FINDING_JOB_NO_ACTIVE_PORT;
	job_add_finding(job, code, nullptr, EVIDENCE({ "count", value_from_number(used_count) }));
}
