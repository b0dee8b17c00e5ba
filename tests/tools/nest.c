// SPDX-License-Identifier: MIT
/*
 * Runs listings inside the visitors of others, through the public functions alone.
 *
 *   nest pairs OLD CAPTURE   Lists every object inside every other. Each must give what it gives
 *                            alone. Prints the objects that had a row, and so were an outer one.
 *   nest chain OLD OBJECT... On the live host, lists each object at the first row of the one
 * before. nest added MONITOR       For each of the next two new devices, lists it from the visitor.
 *
 * OLD is the earlier capture for diff.
 */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rdmatool/rdmatool.h>

#define FILTERS(...) ((const char *const[]){ __VA_ARGS__, nullptr })
#define REQUIRE(condition, ...)                       \
	do {                                          \
		if (!(condition)) {                   \
			fprintf(stderr, __VA_ARGS__); \
			fputc('\n', stderr);          \
			exit(1);                      \
		}                                     \
	} while (0)

struct outcome {
	int result;
	unsigned long rows;
	uint64_t hash; /* Of the text of every field of every row. */
};

struct kind {
	char *name;
	char *fields[256];
	size_t field_count;
	struct outcome alone;
};

/* One call of rdmatool_list(). */
struct call {
	const struct kind *kind;
	void (*at_first_row)(struct call *call);
	struct call *outer;
	char **rest; /* Of a chain. */
	struct rdmatool_row *row;
	struct outcome outcome;
};

static struct rdmatool *handle;
static struct kind kinds[128];
static size_t kind_count;
static const char *old_capture;

static struct kind *find_kind(const char *name)
{
	for (size_t i = 0; i < kind_count; i++)
		if (!strcmp(kinds[i].name, name))
			return &kinds[i];
	return nullptr;
}

static const char *get_text(struct rdmatool_row *row, const char *field)
{
	const char *text;
	int err = rdmatool_text(row, field, &text);

	REQUIRE(!err || err == -ENODATA, "%s", rdmatool_error(handle));
	return err ? "" : text;
}

static int learn_field(struct rdmatool_row *row, void *data)
{
	struct kind *kind = find_kind(get_text(row, "object"));

	if (!kind) {
		kind = &kinds[kind_count++];
		kind->name = strdup(get_text(row, "object"));
	}
	kind->fields[kind->field_count++] = strdup(get_text(row, "name"));
	return 0;
}

static bool is_monitor(const struct kind *kind)
{
	return !strncmp(kind->name, "monitor", strlen("monitor"));
}

static uint64_t hash_row(const struct call *call)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < call->kind->field_count; i++, hash *= 31)
		for (const char *c = get_text(call->row, call->kind->fields[i]); *c; c++)
			hash = hash * 31 + (unsigned char)*c;
	return hash;
}

/* Fields are computed when they are first read, so this reads them after the inner listings. */
static int visit_row(struct rdmatool_row *row, void *data)
{
	struct call *call = data;

	call->row = row;
	if (!call->outcome.rows++ && call->at_first_row)
		call->at_first_row(call);
	call->outcome.hash = call->outcome.hash * 31 + hash_row(call);
	return is_monitor(call->kind);
}

static struct outcome list(struct call call)
{
	const char *const *filters = FILTERS("old", old_capture);

	call.outcome.result = rdmatool_list(handle, call.kind->name,
					    strcmp(call.kind->name, "diff") ? nullptr : filters, 0,
					    visit_row, &call);
	return call.outcome;
}

static bool is_same(struct outcome a, struct outcome b)
{
	return a.result == b.result && a.rows == b.rows && a.hash == b.hash;
}

static void list_every_kind(struct call *outer)
{
	for (const struct kind *kind = kinds; kind->name; kind++)
		REQUIRE(is_same(list((struct call){ kind }), kind->alone), "%s differs inside %s",
			kind->name, outer->kind->name);
	puts(outer->kind->name);
}

static void list_pairs(void)
{
	for (struct kind *kind = kinds; kind->name; kind++)
		kind->alone = list((struct call){ kind });
	for (const struct kind *kind = kinds; kind->name; kind++)
		REQUIRE(is_same(list((struct call){ kind, list_every_kind }), kind->alone),
			"%s differs with listings inside it", kind->name);
}

static void continue_chain(struct call *call);

/* An object without rows cannot have a listing inside it, so the next one is used instead. */
static void list_chain(struct call *outer, char **names)
{
	for (; *names; names++) {
		struct call call = { find_kind(*names), continue_chain, outer, names + 1 };
		struct outcome outcome;

		REQUIRE(call.kind, "%s is not an object", *names);
		printf("starting %s\n", *names);
		outcome = list(call);
		REQUIRE(!outcome.rows || outcome.result >= 0, "%s", rdmatool_error(handle));
		if (outcome.rows) {
			printf("listed %s\n", *names);
			return;
		}
	}
	for (; outer; outer = outer->outer)
		hash_row(outer);
}

static void continue_chain(struct call *call)
{
	printf("inside %s\n", call->kind->name);
	list_chain(call, call->rest);
}

static int print_device(struct rdmatool_row *row, void *data)
{
	printf("found %s\n", get_text(row, "dev"));
	return 0;
}

static int list_added_device(struct rdmatool_row *row, void *remaining)
{
	const char *name;

	if (strcmp(get_text(row, "event_type"), "[REGISTER]") != 0)
		return 0;
	/* The two monitors have different names for this field. */
	if (rdmatool_text(row, "dev", &name))
		name = get_text(row, "rdma_dev");
	REQUIRE(!rdmatool_list(handle, "dev", FILTERS("dev", name), 0, print_device, nullptr), "%s",
		rdmatool_error(handle));
	return !--*(int *)remaining;
}

int main(int argc, char **argv)
{
	bool pairs = argc == 4 && !strcmp(argv[1], "pairs");

	REQUIRE(argc > 2, "usage: nest pairs OLD CAPTURE | chain OLD OBJECT... | added MONITOR");
	setlinebuf(stdout);
	old_capture = argv[2];
	REQUIRE(!rdmatool_open(&handle, pairs ? argv[3] : nullptr) &&
			!rdmatool_list(handle, "fields", nullptr, 0, learn_field, nullptr),
		"%s", rdmatool_error(handle));
	if (pairs) {
		list_pairs();
	} else if (!strcmp(argv[1], "chain")) {
		list_chain(nullptr, argv + 3);
	} else {
		printf("starting %s\n", argv[2]);
		REQUIRE(!rdmatool_list(handle, argv[2], nullptr, 0, list_added_device, &(int){ 2 }),
			"%s", rdmatool_error(handle));
	}
	rdmatool_close(handle);
	return 0;
}
