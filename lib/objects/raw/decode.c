// SPDX-License-Identifier: MIT
/* The "decode" listing: raw dumps in a file, with their metadata. It does not read a host. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "objects/objects.h"
#include "objects/raw/fields.h"
#include "parse/dump/paste.h"

/*
 * The id field determines a dump's kind. An SRQ also names a CQ and QPs, so the highest rank
 * counts.
 */
static const struct id_field {
	const char *name, *keyword;
	enum context_kind kind;
	int rank;
} id_fields[] = {
	{ "srqn", "srq", CONTEXT_SRQ, 3 },
	{ "mrn", "mr", CONTEXT_MR, 2 },
	{ "cqn", "cq", CONTEXT_CQ, 1 },
	{ "lqpn", "qp", CONTEXT_QP, 0 },
};

static const char *get_input_name(const struct listing *listing)
{
	const char *path = listing_get_argument(listing, "file");

	return strcmp(path, "-") ? path : "standard input";
}

static const struct value *get_pasted_value(const struct row *row, const char *name)
{
	return value_get_entry(&((const struct pasted *)row->item)->facts, name);
}

static bool get_pasted(struct row *row, const struct field *field, struct value *value)
{
	*value = *get_pasted_value(row, field->name);
	return value->type;
}

/* Text has "link DEV/PORT" or "dev DEV" where JSON has ifname and port. */
static bool get_ifname(struct row *row, const struct field *field, struct value *value)
{
	const struct value *link = get_pasted_value(row, "link");
	const char *slash = link->type ? strrchr(link->text, '/') : nullptr;

	if (slash)
		return value_set_text(
			value, arena_copy(&row->arena, link->text, (size_t)(slash - link->text)));
	*value = *get_pasted_value(row, get_pasted_value(row, "dev")->type ? "dev" : "ifname");
	return value->type;
}

static bool get_pasted_port(struct row *row, const struct field *field, struct value *value)
{
	const struct value *link = get_pasted_value(row, "link");
	const char *slash = link->type ? strrchr(link->text, '/') : nullptr;

	return slash ? !number_parse(slash + 1, UINT32_MAX, &value->number) :
		       get_pasted(row, field, value);
}

static bool get_pasted_link(struct row *row, const struct field *field, struct value *value)
{
	const char *device = row_get_text(row, "ifname");
	uint64_t port;

	if (!device || !row_get_number(row, "port", &port))
		return get_pasted(row, field, value);
	return value_set_text(value, arena_printf(&row->arena, "%s/%" PRIu64, device, port));
}

static bool get_dev(struct row *row, const struct field *field, struct value *value)
{
	return !row_get_text(row, "link") && get_ifname(row, field, value);
}

#define PASTED .get = get_pasted

static const struct field fields[] = {
	{ "link", "RDMA device and port", TEXT, .get = get_pasted_link,
	  .json = "ifindex,ifname,port" },
	{ "dev", "RDMA device, if no port is known", TEXT, .get = get_dev,
	  .json = "ifindex,ifname" },
	{ "ifindex", "Index of the RDMA device", NUMBER, PASTED, EXTRA },
	{ "ifname", "Name of the RDMA device", TEXT, .get = get_ifname, EXTRA },
	{ "port", "Port of the RDMA device", NUMBER, .get = get_pasted_port, EXTRA },
	{ "srqn", "Id of the SRQ", NUMBER, PASTED },
	{ "mrn", "Id of the MR", NUMBER, PASTED },
	{ "cqn", "Id of the CQ", NUMBER, PASTED },
	{ "lqpn", "Number of the QP", NUMBER, PASTED },
	{ "rqpn", "Number of the QP at the other end", NUMBER, PASTED },
	{ "type", "Kind of QP or SRQ", TEXT, PASTED },
	{ "subtype", "Kind of a driver's own QP", TEXT, PASTED },
	{ "state", "State of the QP", TEXT, PASTED },
	{ "cqe", "Completions that the CQ can hold", NUMBER, PASTED },
	{ "mrlen", "Length of the MR", NUMBER, .unit = "bytes", PASTED },
	{ "pid", "Id of the thread that created it", NUMBER, PASTED },
	{ "comm", "Name of that thread, or of the kernel module", TEXT, PASTED },
	DUMP_FIELDS,
	{},
};

static const struct id_field *find_id_field(const struct pasted *pasted)
{
	const struct id_field *best = nullptr;

	for (const struct id_field *id = id_fields; id < id_fields + ARRAY_SIZE(id_fields); id++)
		if (value_get_entry(&pasted->facts, id->name)->type &&
		    (!best || id->rank > best->rank))
			best = id;
	return best;
}

static bool fetch_pasted_dump(struct listing *listing, struct dump *dump, const char **label)
{
	const struct pasted *pasted = listing->row.item;
	const struct value *driver = get_pasted_value(&listing->row, "driver");
	const struct id_field *id = find_id_field(pasted);

	*label = get_input_name(listing);
	if (pasted->line)
		*label = arena_printf(&listing->row.arena, "%s: line %lu", *label, pasted->line);
	if (*label && id)
		*label = arena_printf(&listing->row.arena, "%s: %s %" PRIu64, *label,
				      context_get_noun(id->kind),
				      get_pasted_value(&listing->row, id->name)->number);
	if (!*label)
		return false;
	if (id && id->kind != dump->kind) {
		diag_report(listing->diag, DIAG_INCOMPLETE,
			    "%s is left out; it needs 'rdmatool decode %s'", *label, id->keyword);
		return false;
	}
	dump->kind_assumed = !id;
	dump->bytes = pasted->bytes;
	dump->length = pasted->length;
	dump->driver = driver->type ? driver->text : nullptr;
	return true;
}

static int read_input(struct listing *listing, struct paste *paste)
{
	const char *path = listing_get_argument(listing, "file"), *name = get_input_name(listing);
	CLEANUP(buf_free) struct buf bytes = {};
	bool is_file = strcmp(path, "-") != 0;
	AUTO_CLOSE int fd = is_file ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	int err = is_file && fd < 0 ? -errno :
				      buf_read(&bytes, is_file ? fd : STDIN_FILENO, PASTE_MAX);

	if (err == -EFBIG)
		return diag_fail(
			listing->diag, err,
			"%s is longer than the limit of %d MiB; pass the objects that matter", name,
			PASTE_MAX >> 20);
	if (err)
		return diag_fail(listing->diag, err, "cannot read %s: %s", name, strerror(-err));
	return paste_read(paste, name, bytes.data, bytes.length, listing->diag);
}

static int check_kind(struct listing *listing, enum context_kind kind, const struct paste *paste)
{
	const struct id_field *id = nullptr;

	for (size_t i = 0; i < BUF_COUNT(&paste->dumps, struct pasted); i++) {
		id = find_id_field(&BUF_ITEMS(&paste->dumps, struct pasted)[i]);
		if (!id || id->kind == kind)
			return 0;
	}
	if (!id)
		return 0;
	return diag_fail(listing->diag, -EINVAL,
			 "%s holds dumps of %ss, not of %ss; use 'rdmatool decode %s'",
			 get_input_name(listing), context_get_noun(id->kind),
			 context_get_noun(kind), id->keyword);
}

static int list_pasted(struct listing *listing)
{
	const char *noun = listing_get_argument(listing, "kind");
	const struct id_field *id = nullptr;
	CLEANUP(paste_free) struct paste paste = {};
	int err;

	for (size_t i = 0; noun && i < ARRAY_SIZE(id_fields); i++)
		if (!strcmp(context_get_noun(id_fields[i].kind), noun))
			id = &id_fields[i];
	if (!id || !listing_get_argument(listing, "file"))
		return diag_usage(listing->diag,
				  "'decode' reads a file, not a host; use 'rdmatool decode'");
	err = dumps_start(listing, &(struct dump){ id->kind }, fetch_pasted_dump);
	if (err)
		return err;
	err = read_input(listing, &paste) ?: check_kind(listing, id->kind, &paste);
	for (size_t i = 0; !err && i < BUF_COUNT(&paste.dumps, struct pasted); i++) {
		listing->row.item = &BUF_ITEMS(&paste.dumps, struct pasted)[i];
		err = listing_emit(listing);
	}
	listing->row.item = nullptr;
	return err;
}

const struct object decode_object = {
	.name = "decode",
	.host_independent = true,
	.help = "Raw dumps that were saved or pasted",
	.fields = fields,
	.list = list_pasted,
	.finish = dumps_finish,
	PARAMETERS(DUMP_PARAMETERS, { "kind" }, { "file" }),
	.as_text = true,
};
