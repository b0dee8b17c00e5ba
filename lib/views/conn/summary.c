// SPDX-License-Identifier: MIT
/* Counts the rows by verdict, and finds what the connections with a problem have in common. */
#include "base/cleanup.h"
#include "model/address.h"
#include "views/conn/internal.h"

/* If two kinds cover as many rows, the later one wins, since it is more specific. */
enum suspect_kind {
	SUSPECT_NONE, /* Counts every row. */
	SUSPECT_HOST,
	SUSPECT_ADDRESS,
	SUSPECT_PROCESS,
	SUSPECT_PORT,
};

/* The paragraphs of the summary, in their order. */
enum problem {
	PROBLEM_STUCK,
	PROBLEM_FAILED,
	PROBLEM_BROKEN, /* Those two together. */
	PROBLEM_ORPHANED,
	PROBLEM_WAITING,
	PROBLEM_MAYBE_STUCK,
	PROBLEM_MAYBE_ORPHANED,
	PROBLEM_PEER_STOPPED,
	PROBLEM_PEER_UNREADY,
	PROBLEM_STALE,
	PROBLEM_UNDECIDED,
	PROBLEM_NONE,
};

static const struct {
	const char *group, *heading;
	bool local, remote; /* The ends at which a common cause is searched for. */
} problems[] = {
	[PROBLEM_STUCK] = { "stuck", "stuck", .local = true, .remote = true },
	[PROBLEM_FAILED] = { "failed", "failed", .local = true, .remote = true },
	[PROBLEM_BROKEN] = { "stuck-or-failed", "stuck or failed", .local = true, .remote = true },
	[PROBLEM_ORPHANED] = { "orphaned", "orphaned", .remote = true },
	[PROBLEM_WAITING] = { "waiting", "waiting for a receive", .remote = true },
	[PROBLEM_MAYBE_STUCK] = { "may-be-stuck", "may be stuck", .local = true, .remote = true },
	[PROBLEM_MAYBE_ORPHANED] = { "may-be-orphaned", "may be orphaned", .remote = true },
	[PROBLEM_PEER_STOPPED] = { "peer-stopped", "with a stopped peer", .remote = true },
	[PROBLEM_PEER_UNREADY] = { "peer-unconnected", "with an unconnected peer", .remote = true },
	[PROBLEM_STALE] = { "stale", "in stale captures" },
	[PROBLEM_UNDECIDED] = { "unclassified", "cannot be classified" },
};

static const struct {
	const char *group, *singular, *plural;
} omissions[OMISSIONS] = {
	[OMITTED_UD] = { "ud-qps", "UD QP (conn type UD)", "UD QPs (conn type UD)" },
	[OMITTED_INIT] = { "init-qps", "QP left in INIT (conn state INIT)",
			   "QPs left in INIT (conn state INIT)" },
	[OMITTED_CONNECTING] = { "connecting-cm-ids", "connecting cm_id (res show cm_id)",
				 "connecting cm_ids (res show cm_id)" },
};

struct suspect_key {
	uint64_t problem, kind;
	uint8_t identity[16];
};

struct common_suspect {
	struct suspect_key key;
	size_t rows, from, to;
	size_t serial;
	const struct conn_end *end, *last; /* The first and the last row that was counted. */
	bool remote;			   /* The suspect is at the other end of .end. */
};

static int count_suspect(struct conn_view *view, struct suspect_key key, const struct conn_end *end,
			 bool remote)
{
	struct common_suspect *suspect =
		map_add(&view->suspects, &key, sizeof(key), sizeof(*suspect), nullptr);

	if (!suspect)
		return -ENOMEM;
	if (!suspect->end)
		*suspect = (struct common_suspect){ key, .serial = view->suspects.count, .end = end,
						    .remote = remote };
	suspect->rows += suspect->last != end;
	suspect->last = end;
	suspect->from += !remote;
	suspect->to += remote;
	return 0;
}

static struct suspect_key make_key(enum problem problem, enum suspect_kind kind, uintptr_t identity)
{
	struct suspect_key key = { problem, kind };

	memcpy(key.identity, &identity, sizeof(identity));
	return key;
}

static int count_side(struct conn_view *view, enum problem problem, const struct conn_end *end,
		      bool remote)
{
	const struct topology_port *port = remote ? end->remote_port : conn_get_port(end);
	const struct conn_end *side = remote ? end->peer : end;
	struct suspect_key address = { problem, SUSPECT_ADDRESS };
	int err = 0;

	if (port)
		err = count_suspect(view, make_key(problem, SUSPECT_PORT, (uintptr_t)port), end,
				    remote);
	if (!err && port && end->device->named_by_host)
		err = count_suspect(view,
				    make_key(problem, SUSPECT_HOST, port->device->host->index), end,
				    remote);
	if (!err && side && side->owner->process)
		err = count_suspect(view,
				    make_key(problem, SUSPECT_PROCESS, (uintptr_t)side->owner), end,
				    remote);
	if (!err && remote && !port && end->path && end->path->has_peer) {
		memcpy(address.identity, end->path->peer.bytes, sizeof(address.identity));
		err = count_suspect(view, address, end, true);
	}
	return err;
}

static int count_row(struct conn_view *view, enum problem problem, const struct conn_end *end)
{
	int err = count_suspect(view, make_key(problem, SUSPECT_NONE, 0), end, false);

	if (!err && problems[problem].local)
		err = count_side(view, problem, end, false);
	if (!err && problems[problem].remote)
		err = count_side(view, problem, end, true);
	return err;
}

static enum problem get_problem(const struct conn_end *end)
{
	enum finding_code code = end->code;

	if (end->verdict == VERDICT_STUCK)
		return PROBLEM_STUCK;
	if (end->verdict == VERDICT_FAILED)
		return PROBLEM_FAILED;
	if (end->verdict == VERDICT_ORPHANED)
		return PROBLEM_ORPHANED;
	if (end->verdict == VERDICT_WAITING)
		return PROBLEM_WAITING;
	if (code == FINDING_QP_CAPTURE_STALE)
		return PROBLEM_STALE;
	if (conn_may_be_stuck(end))
		return PROBLEM_MAYBE_STUCK;
	if (code == FINDING_QP_PEER_UNLISTED)
		return PROBLEM_MAYBE_ORPHANED;
	if (code == FINDING_QP_PEER_UNREADY)
		return PROBLEM_PEER_UNREADY;
	if (end->verdict != VERDICT_MOVING && end->peer && end->peer->owner->stopped)
		return PROBLEM_PEER_STOPPED;
	return end->verdict == VERDICT_UNKNOWN ? PROBLEM_UNDECIDED : PROBLEM_NONE;
}

int summary_add(struct conn_view *view, const struct conn_end *end)
{
	enum problem problem = get_problem(end);
	int err = problem == PROBLEM_NONE ? 0 : count_row(view, problem, end);

	view->totals[end->verdict]++;
	if (!err && (problem == PROBLEM_STUCK || problem == PROBLEM_FAILED))
		err = count_row(view, PROBLEM_BROKEN, end);
	return err;
}

static const struct common_suspect *find_problem_total(const struct conn_view *view,
						       enum problem problem)
{
	struct suspect_key key = make_key(problem, SUSPECT_NONE, 0);

	return map_find(&view->suspects, &key, sizeof(key));
}

static bool is_likelier(const struct common_suspect *a, const struct common_suspect *b)
{
	if (a->rows != b->rows)
		return a->rows > b->rows;
	return a->key.kind != b->key.kind ? a->key.kind > b->key.kind : a->serial < b->serial;
}

/* With @other, only those that all its rows have at their opposite end. */
static const struct common_suspect *find_likeliest(const struct conn_view *view,
						   enum problem problem,
						   const struct common_suspect *other)
{
	const struct common_suspect *best = nullptr, *at;

	for (size_t cursor = 0; (at = map_next(&view->suspects, &cursor));)
		if (at->key.problem == problem && at->key.kind != SUSPECT_NONE &&
		    (!other || (at->from == other->to && at->to == other->from)) &&
		    (!best || is_likelier(at, best)))
			best = at;
	return best;
}

/* Appends "HOST DEV/PORT", without the host if there is only one. */
static void add_port_location(struct buf *out, const struct topology_device *device, uint32_t port)
{
	if (device->connections && device->connections->named_by_host)
		buf_printf(out, "%s ", device->host->name);
	buf_printf(out, "%s/%u", device->identity.name, port);
}

static void add_suspect(struct buf *out, const struct common_suspect *suspect)
{
	const struct conn_end *end = suspect->end, *side = suspect->remote ? end->peer : end;
	const struct topology_port *port = suspect->remote ? end->remote_port : conn_get_port(end);

	if (suspect->key.kind == SUSPECT_ADDRESS) {
		address_format(out, &end->path->peer, STYLE_PLAIN);
	} else if (suspect->key.kind == SUSPECT_PORT) {
		add_port_location(out, port->device, port->number);
	} else if (suspect->key.kind == SUSPECT_HOST) {
		buf_add_string(out, port->device->host->name);
	} else {
		buf_printf(out, "process %u (%s)", side->owner->process, side->owner->name ?: "?");
		if (side->device->named_by_host)
			buf_printf(out, " on %s", side->device->topology->host->name);
	}
}

static const char *format_suspect(struct arena *arena, const struct common_suspect *suspect)
{
	CLEANUP(buf_free) struct buf text = {};

	add_suspect(&text, suspect);
	arena->failed |= text.failed;
	return arena_string(arena, buf_get_string(&text));
}

/* Appends such as ", all from gpu017 mlx5_3/1". Half of the rows or fewer prove nothing. */
static void add_common_suspects(struct buf *out, struct conn_summary_line *line,
				const struct conn_view *view, enum problem problem,
				struct arena *arena)
{
	const struct common_suspect *suspect = find_likeliest(view, problem, nullptr),
				    *opposite = nullptr;

	if (!suspect || suspect->rows * 2 <= line->count)
		return;
	line->common_count = suspect->rows;
	if (suspect->rows < line->count)
		buf_printf(out, ", %zu of them", suspect->rows);
	else
		buf_add_string(out, line->count > 1 ? ", all" : ",");
	/* If all have both ends in common, either may be at fault. */
	if (suspect->rows == line->count && !(suspect->from && suspect->to))
		opposite = find_likeliest(view, problem, suspect);
	if (opposite) {
		line->from = format_suspect(arena, suspect->from ? suspect : opposite);
		line->to = format_suspect(arena, suspect->from ? opposite : suspect);
		buf_printf(out, " from %s to %s", line->from ?: "", line->to ?: "");
		return;
	}

	const char *name = format_suspect(arena, suspect);
	line->from =
		suspect->from == suspect->rows || suspect->to != suspect->rows ? name : nullptr;
	line->to = suspect->from != suspect->rows ? name : nullptr;
	buf_printf(out, " %s %s",
		   !line->to   ? "from" :
		   !line->from ? "to" :
				 "from or to",
		   name ?: "");
}

static int report_line(struct listing *listing, struct conn_summary_line line, struct buf *text)
{
	line.text = buf_get_string(text);
	if (text->failed)
		return diag_no_memory(listing->diag);
	return listing->results.conn->callback(&line, listing->results.conn->data);
}

static int report_problem(struct conn_view *view, struct listing *listing, enum problem problem)
{
	const struct common_suspect *all = find_problem_total(view, problem);
	CLEANUP(arena_free) struct arena arena = {};
	CLEANUP(buf_free) struct buf text = {};

	if (!all || (problem == PROBLEM_BROKEN &&
		     !(view->totals[VERDICT_STUCK] && view->totals[VERDICT_FAILED])))
		return 0;

	struct conn_summary_line line = { SUMMARY_PROBLEM, problems[problem].group, all->rows };
	buf_printf(&text, "%zu %s", all->rows, problems[problem].heading);
	add_common_suspects(&text, &line, view, problem, &arena);
	if (problem != PROBLEM_BROKEN) {
		conn_causes_update(&view->causes, all->end);
		line.first = all->end;
		line.cause =
			view->causes.text.length ? buf_get_string(&view->causes.text) : nullptr;
		buf_printf(&text, ". %s QP %u on ", all->rows > 1 ? "The first is" : "It is",
			   all->end->lqpn);
		add_port_location(&text, all->end->device->topology, all->end->port);
	}
	text.failed |= arena.failed || conn_causes_has_failed(&view->causes);
	return report_line(listing, line, &text);
}

static int report_count(struct listing *listing, struct conn_summary_line line, const char *noun)
{
	CLEANUP(buf_free) struct buf text = {};

	buf_printf(&text, "%zu %s", line.count, noun);
	return line.count ? report_line(listing, line, &text) : 0;
}

int summary_report(struct conn_view *view, struct listing *listing)
{
	int err = 0;

	for (enum problem problem = 0; !err && problem < PROBLEM_NONE; problem++)
		err = report_problem(view, listing, problem);
	for (const struct name *verdict = verdicts; !err && verdict->name; verdict++)
		err = report_count(listing,
				   (struct conn_summary_line){ SUMMARY_VERDICT, verdict->name,
							       view->totals[verdict->value] },
				   verdict->name);
	for (enum omission i = 0; !err && i < OMISSIONS; i++)
		err = report_count(listing,
				   (struct conn_summary_line){ SUMMARY_OMITTED, omissions[i].group,
							       view->omitted[i] },
				   view->omitted[i] == 1 ? omissions[i].singular :
							   omissions[i].plural);
	return err;
}
