// SPDX-License-Identifier: MIT
/* Finds both ends of each logged error in the captures, with the findings of doctor and conn. */
#include "analysis/findings/text.h"
#include "analysis/paths/fit.h"
#include "base/cleanup.h"
#include "listing/hosts/each_host.h"
#include "listing/query/for_each_row.h"
#include "views/conn/problems.h"
#include "views/conn/sample.h"
#include "views/explain/ends.h"
#include "views/explain/explain.h"
#include "views/port_network.h"
#include "views/topology/collect.h"
#include "views/views.h"

struct host_finding {
	const struct topology_host *host;
	const char *device; /* nullptr if it is about no device. */
	const char *text;
};

/* The texts are in the arena of .errors. */
struct capture_search {
	struct explained_errors *errors;
	bool several;
	struct topology topology;
	struct buf findings; /* Of struct host_finding. */
	struct map checked;  /* Has a key for each host whose connections are among the findings. */

	/* These are for the open host. */
	struct map qps;	   /* Of struct captured_qp *, by number. */
	struct map owners; /* Of struct captured_qp, by process. */
};

static const struct cache_kind search_kind = { sizeof(struct capture_search) };

struct captured_qp {
	const char *device, *process_name, *job;
	uint64_t process;
	struct captured_qp *next; /* Another device's QP of the same number. */
};

static void add_finding(struct capture_search *search, const struct topology_host *host,
			const char *device, const char *about, const char *summary)
{
	struct arena *arena = &search->errors->arena;
	struct host_finding finding = { host, arena_string(arena, device),
					arena_printf(arena, "%s: %s", about, summary) };

	buf_add(&search->findings, &finding, sizeof(finding));
}

static int add_doctor_finding(struct row *row, void *data)
{
	struct capture_search *search = data;

	add_finding(search, search->topology.last_host, row_get_text(row, "dev"),
		    row_get_text(row, "about"), row_get_text(row, "evidence"));
	return 0;
}

static struct captured_qp copy_owner(struct row *row, struct arena *arena)
{
	return (struct captured_qp){ arena_string(arena, row_get_text(row, "dev")),
				     arena_string(arena, row_get_text(row, "process-name")),
				     arena_string(arena, row_get_text(row, "job")),
				     row_get(row, "process")->number };
}

static int index_qp(struct row *row, void *data)
{
	struct map *qps = &((struct capture_search *)data)->qps;
	uint32_t lqpn = (uint32_t)row_get(row, "lqpn")->number;
	struct captured_qp **first = map_add(qps, &lqpn, sizeof(lqpn), sizeof(*first), nullptr);
	struct captured_qp qp = copy_owner(row, &qps->arena);

	if (!first)
		return host_fail_no_memory(row->listing->host);
	qp.next = *first;
	*first = arena_copy(&qps->arena, &qp, sizeof(qp));
	return qps->arena.failed ? host_fail_no_memory(row->listing->host) : 0;
}

static int index_owner(struct row *row, void *data)
{
	struct map *owners = &((struct capture_search *)data)->owners;
	uint32_t pid = (uint32_t)row_get(row, "process")->number;
	struct captured_qp *owner = map_add(owners, &pid, sizeof(pid), sizeof(*owner), nullptr);

	if (owner)
		*owner = copy_owner(row, &owners->arena);
	return owner && !owners->arena.failed ? 0 : host_fail_no_memory(row->listing->host);
}

/* A later job may have a QP of the same number, so a pid in the log decides. */
static const struct captured_qp *find_owner(const struct capture_search *search,
					    const struct log_record *error)
{
	struct captured_qp *const *first =
		map_find(&search->qps, &error->numbers[LOG_LQPN], sizeof(uint32_t));
	const char *device = error->texts[LOG_DEVICE];
	const struct captured_qp *found = nullptr;

	if (error->numbers[LOG_PID])
		return map_find(&search->owners, &error->numbers[LOG_PID], sizeof(uint32_t));
	for (const struct captured_qp *qp = first && log_has(error, LOG_LQPN) ? *first : nullptr;
	     qp; qp = qp->next) {
		if (*device && strcmp(qp->device ?: "", device) != 0)
			continue;
		if (found)
			return nullptr;
		found = qp;
	}
	return found;
}

/* A fact that a capture lacks only leaves fields absent. */
static int list_rows(struct capture_search *search, struct host *host, const struct object *object,
		     const char *const *filters, row_fn *visit)
{
	return query_for_each_row(
		host, (struct row_request){ object, .filters = filters, .errors = ERRORS_IGNORED },
		visit, search);
}

static int load_host(struct capture_search *search, struct listing *listing)
{
	struct topology_host *entry;
	struct diag_scope scope;
	int err;

	diag_enter(&scope, listing->host->diag, nullptr, nullptr);
	err = topology_add_host(&search->topology, listing->host, &entry) ?:
		      topology_load(entry, listing->host, nullptr, TOPOLOGY_LINK | TOPOLOGY_GIDS | TOPOLOGY_NETDEV) ?:
		      conn_sample_host(entry, listing);
	diag_leave(&scope);
	return host_is_fatal(listing->host, err) ? err : 0;
}

static int find_owners(struct capture_search *search, struct host *host)
{
	struct arena *arena = &search->errors->arena;
	int err = list_rows(search, host, &qp_object, nullptr, index_qp) ?:
			  list_rows(search, host, &ps_object, nullptr, index_owner);

	for (size_t i = 0; !err && i < ERROR_COUNT(search->errors); i++) {
		struct explained_error *row = &ERROR_ROWS(search->errors)[i];
		const struct captured_qp *owner;

		if (!explain_is_local_host(search->topology.last_host, &row->entry->record,
					   !search->several))
			continue;
		owner = row->host_matches++ ? nullptr : find_owner(search, &row->entry->record);
		row->process = owner ? owner->process : 0;
		row->process_name = arena_string(arena, owner ? owner->process_name : nullptr);
		row->job = arena_string(arena, owner ? owner->job : nullptr);
	}
	map_free(&search->qps);
	map_free(&search->owners);
	return err;
}

/* The peer is resolved after all hosts, so doctor runs on each host that could be an end. */
static int visit_host(struct listing *listing)
{
	struct capture_search *search = cache_get(&listing->state, &search_kind);
	bool is_local = false, may_be_peer = false;
	int err = load_host(search, listing);

	for (size_t i = 0; !err && i < ERROR_COUNT(search->errors); i++) {
		const struct log_record *error = &ERROR_ROWS(search->errors)[i].entry->record;
		const struct topology_host *host = search->topology.last_host;

		is_local = is_local || explain_is_local_host(host, error, !search->several);
		may_be_peer = may_be_peer || explain_may_be_peer(host, error);
	}
	if (is_local || may_be_peer)
		err = port_network_load(search->topology.last_host, listing->host) ?:
			      list_rows(search, listing->host, &doctor_object,
					FILTERS("severity", "warning,fault", "check", "^qp-stuck"),
					add_doctor_finding);
	return err || !is_local ? err : find_owners(search, listing->host);
}

static void add_connection_findings(struct capture_search *search, const struct topology_host *host)
{
	CLEANUP(findings_free) struct findings findings = {};
	CLEANUP(buf_free) struct buf summary = {};

	conn_find_problems(host, (struct conn_selection){ .with_failed = true }, &findings);
	for (size_t i = 0; i < findings_count(&findings); i++) {
		const struct finding *finding = findings_get(&findings, i);
		const struct value *owner = value_get_entry(&finding->evidence, "owner");

		if (finding->severity == SEVERITY_SKIPPED)
			continue;
		summary.length = 0;
		finding_format_summary(&summary, finding);
		add_finding(
			search, host, finding->suspect.device->identity.name,
			finding->suspect.pid ?
				arena_printf(&findings.arena, "process %u (%s)", finding->suspect.pid, owner->text) ?:
				"" :
				owner->text,
			buf_get_string(&summary));
	}
	search->findings.failed |= findings_has_failed(&findings) || summary.failed;
}

/*
 * Gives the end @misfits, and then the findings about @device or about no device; all of them if
 * @device is "".
 */
static void describe_end(struct capture_search *search, struct captured_end *end,
			 const struct topology_host *host, const char *device,
			 const struct buf *misfits)
{
	CLEANUP(buf_free) struct buf items = {};
	struct arena *arena = &search->errors->arena;
	struct value item = value_from_text("doctor finds nothing");
	bool added = false;

	arena->failed |= !map_add(&search->checked, &host->index, sizeof(host->index), 0, &added);
	if (added)
		add_connection_findings(search, host);
	buf_add(&items, misfits->data, misfits->length);
	for (size_t i = 0; i < BUF_COUNT(&search->findings, struct host_finding); i++) {
		const struct host_finding *finding =
			&BUF_ITEMS(&search->findings, struct host_finding)[i];

		if (finding->host != host ||
		    (*device && finding->device && strcmp(finding->device, device) != 0))
			continue;
		item = value_from_text(finding->text);
		buf_add(&items, &item, sizeof(item));
	}
	if (!items.length)
		buf_add(&items, &item, sizeof(item));
	arena->failed |= items.failed;
	end->host = arena_string(arena, host->name ?: "");
	end->findings = (struct value){ .type = TYPE_LIST,
					.length = BUF_COUNT(&items, struct value),
					.items = arena_copy(arena, items.data, items.length) };
}

static struct fit_end get_fit_end(const struct topology_port *port, const char *gid)
{
	struct fit_end end = { port };

	end.has_address = explain_parse_gid(&end.address, gid);
	return end;
}

/* Appends a text for each setting of the two ports that does not fit. */
static void find_misfits(struct capture_search *search, struct log_ends ends,
			 const struct log_record *record, struct buf *texts)
{
	struct fit_end local = get_fit_end(ends.port, record->texts[LOG_GID]),
		       remote = get_fit_end(ends.peer_port, record->texts[LOG_PEER_GID]);
	CLEANUP(findings_free) struct findings findings = {};
	CLEANUP(buf_free) struct buf summary = {};

	path_check_fit(&local, &remote, &findings);
	for (size_t i = 0; i < findings_count(&findings); i++) {
		const struct finding *finding = findings_get(&findings, i);
		struct value text;

		summary.length = 0;
		buf_printf(&summary, "%s: ", finding->suspect.host->name ?: "both ends");
		finding_format_summary(&summary, finding);
		text = value_from_text(
			arena_string(&search->errors->arena, buf_get_string(&summary)));
		buf_add(texts, &text, sizeof(text));
	}
	search->findings.failed |=
		findings_has_failed(&findings) || summary.failed || texts->failed;
}

/* A responder's event names no peer, but a completion that the same process logged does. */
static const struct log_record *find_record_with_peer(const struct capture_search *search,
						      const struct log_record *event,
						      struct log_ends *ends)
{
	for (size_t i = 0; i < ERROR_COUNT(search->errors); i++) {
		const struct log_record *other = &ERROR_ROWS(search->errors)[i].entry->record;
		struct log_ends found;

		if (other->numbers[LOG_PID] != event->numbers[LOG_PID] ||
		    !*other->texts[LOG_PEER_GID])
			continue;
		found = explain_find_ends(&search->topology, other, !search->several);
		if (found.host == ends->host && found.port == ends->port && found.peer_host) {
			*ends = found;
			return other;
		}
	}
	return event;
}

/* Returns whether the captures have either end. */
static bool describe_error(struct capture_search *search, struct explained_error *row)
{
	const struct log_record *record = &row->entry->record, *path = record;
	struct log_ends ends = explain_find_ends(&search->topology, record, !search->several);
	uint32_t event = record->numbers[LOG_EVENT];
	CLEANUP(buf_free) struct buf misfits = {};

	if (ends.port && !ends.peer_host && record->numbers[LOG_PID] &&
	    (event == EVENT_QP_REQ_ERR || event == EVENT_QP_ACCESS_ERR))
		path = find_record_with_peer(search, record, &ends);
	if (ends.port && ends.peer_port)
		find_misfits(search, ends, path, &misfits);
	if (ends.host)
		describe_end(search, &row->local, ends.host, record->texts[LOG_DEVICE], &misfits);
	if (ends.peer_host)
		describe_end(search, &row->peer, ends.peer_host,
			     ends.peer_port ? ends.peer_port->device->identity.name : "",
			     &(struct buf){});
	row->peer.link = arena_string(&search->errors->arena,
				      ends.peer_port ? ends.peer_port->link : nullptr);
	return row->host_matches || ends.peer_host;
}

static void clear_search(struct capture_search **search)
{
	if (!*search)
		return;
	topology_free(&(*search)->topology);
	buf_free(&(*search)->findings);
	map_free(&(*search)->checked);
}

int explain_from_captures(struct listing *listing, struct explained_errors *errors)
{
	CLEANUP(clear_search)
	struct capture_search *search = cache_get(&listing->state, &search_kind);
	bool found = false;
	int err;

	if (!search)
		return diag_no_memory(listing->diag);
	*search = (struct capture_search){ .errors = errors, .several = listing->hosts->several };
	err = listing_each_host_unfiltered(listing, visit_host);
	if (err)
		return err;
	if (conn_pair_ends(&search->topology))
		return diag_no_memory(listing->diag);
	for (size_t i = 0; i < ERROR_COUNT(errors); i++)
		found |= describe_error(search, &ERROR_ROWS(errors)[i]);
	if (errors->arena.failed || search->findings.failed)
		return diag_no_memory(listing->diag);
	if (!found)
		diag_report(listing->diag, DIAG_WARNING,
			    "no capture is of a host that the log names");
	return 0;
}
