// SPDX-License-Identifier: MIT
#include "commands/listing.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/suggest.h"
#include "objects/resource/qp_options.h"
#include "output/report.h"

int option_parse_interval(const struct invocation *invocation, uint64_t *nanoseconds)
{
	return option_parse_seconds(&invocation->options, "interval", false, nanoseconds);
}

static int parse_repetition(struct listing_command *listing, const struct invocation *invocation)
{
	const char *samples = option_get_value(&invocation->options, "samples");

	if (option_parse_interval(invocation, &listing->interval))
		return -EINVAL;
	listing->samples = listing->interval ? UINT64_MAX : 1;
	if (samples && !listing->interval)
		return diag_usage(invocation->diag, "--samples needs --interval");
	if (samples && (number_parse(samples, UINT64_MAX, &listing->samples) || !listing->samples))
		return diag_usage(invocation->diag, "--samples takes a number from 1 up, not '%s'",
				  samples);
	if (listing->interval && option_get_value(&invocation->options, "from"))
		return diag_usage(invocation->diag,
				  "--interval needs a live host; leave out --from");
	return 0;
}

int listing_command_open(struct listing_command *listing, struct invocation *invocation,
			 const struct object *object)
{
	unsigned int details = option_count_uses(&invocation->options, "details");
	const struct parameter *parameter = object->parameters;
	int err;

	*listing = (struct listing_command){ .invocation = invocation };
	invocation_init_output(invocation, object->as_text ? &text_format : &table_format,
			       &listing->out);
	err = parse_repetition(listing, invocation) ?:
		      query_new(&listing->query, invocation->session->host, object);
	if (err)
		return err;
	/* A repeated listing has no end at which to close an array. */
	if (listing->interval && listing->out.format == &json_format)
		listing->out.format = &jsonl_format;
	query_set_level(listing->query,
			details > LEVEL_DRIVER ? LEVEL_DRIVER : (enum level)details);
	for (; !err && parameter && parameter->name; parameter++)
		if (option_get_value(&invocation->options, parameter->name))
			err = query_set(listing->query, parameter->name,
					option_get_value(&invocation->options, parameter->name));
	if (!err && listing->out.terminal && !listing->interval &&
	    object_find_parameter(object, QP_DEVX_HINT))
		err = query_set(listing->query, QP_DEVX_HINT, "");
	return err ?: command_add_filters(invocation, listing->query);
}

int listing_command_shape(struct listing_command *listing)
{
	const struct invocation *invocation = listing->invocation;
	const char *limit = option_get_value(&invocation->options, "limit");
	struct shape shape = { .fields = option_get_value(&invocation->options, "fields"),
			       .sort = option_get_value(&invocation->options, "sort"),
			       .count_by = option_get_value(&invocation->options, "count-by"),
			       .limited = limit,
			       .json = listing->out.format->json,
			       .flat = listing->out.format->flat,
			       .terminal = listing->out.terminal &&
					   listing->out.format == &table_format,
			       .repeated = listing->interval };

	if (listing->out.layout)
		shape.fields = listing->out.layout->fields;
	if (limit && number_parse(limit, UINT64_MAX, &shape.limit))
		return diag_usage(invocation->diag,
				  "--limit takes a number of rows that fits in 64 bits, not '%s'",
				  limit);
	return query_set_shape(listing->query, &shape);
}

int listing_command_end(struct listing_command *listing, int err)
{
	struct diag *diag = listing->invocation->diag;
	struct diag_scope scope;

	if (!err)
		return output_end(&listing->out);
	/* Close the output, so that JSON stays valid. As in rdma, an unknown device gives []. */
	diag_enter(&scope, diag, nullptr, nullptr);
	if (listing->out.columns.fields ||
	    (!diag->usage && err != -EPROTONOSUPPORT && err != -EBADMSG))
		(void)output_end(&listing->out);
	diag_discard(&scope);
	return err;
}

static int print_sample(struct listing_command *listing)
{
	struct session *session = listing->invocation->session;
	struct receiver receiver = output_get_receiver(&listing->out);
	int err = session_snapshot_begin(session);

	if (err)
		return err;
	err = listing_command_end(listing, query_run(listing->query, &receiver));
	if (!err && listing->out.terminal && !listing->interval)
		session_warn_of_devices_elsewhere(session);
	session_snapshot_end(session);
	return err;
}

/* Sleeps until the next multiple of @interval. Samples that a slow one overran are skipped. */
static void wait_for_next_sample(uint64_t start, uint64_t interval)
{
	clock_sleep_until(start + ((clock_get_monotonic() - start) / interval + 1) * interval);
}

/*
 * A device that the first sample found may be gone for a while, as when its driver is reloaded.
 * Each absence is reported once. @last_error holds the previous sample's error.
 */
static int print_later_sample(struct listing_command *listing, char last_error[DIAG_LENGTH])
{
	struct diag *diag = listing->invocation->diag;
	unsigned long exhaustion_count = exhaustion_get_count();
	int err = print_sample(listing);

	if (!err)
		*last_error = '\0';
	if (!err || diag->usage || listing->out.error || err == -EBADMSG ||
	    exhaustion_count != exhaustion_get_count())
		return err;
	if (strcmp(last_error, diag->error) != 0)
		diag_report_error(diag, DIAG_INCOMPLETE, "%s; trying again at each interval",
				  diag->error);
	memcpy(last_error, diag->error, DIAG_LENGTH);
	return 0;
}

int listing_command_run(struct listing_command *listing)
{
	uint64_t start = clock_get_monotonic();
	int err = print_sample(listing);
	char last_error[DIAG_LENGTH] = "";

	for (uint64_t sample_count = 1; !err && sample_count < listing->samples; sample_count++) {
		wait_for_next_sample(start, listing->interval);
		err = print_later_sample(listing, last_error);
	}
	return err;
}

void listing_command_close(struct listing_command *listing)
{
	query_free(listing->query);
	output_free(&listing->out);
}

int listing_command_finish(struct listing_command *listing, int err)
{
	err = err ?: listing_command_shape(listing) ?: listing_command_run(listing);
	listing_command_close(listing);
	return err;
}

/* A mistyped command ends up as a device or a field, so add what it may have meant. */
static void add_hint(struct invocation *invocation, int err)
{
	const char *word = invocation->word_count ? invocation->words[0] : nullptr;
	const char *hint = word ? command_get_hint(invocation, word) : nullptr;
	struct diag *diag = invocation->diag;
	struct suggestion field = { .typed = word };

	if (!hint || (err != -ENODEV && !diag->usage))
		return;
	for (const struct field *row = invocation->command->object->fields; row->name; row++)
		suggest_offer(&field, row->name);
	if (diag->usage && !suggest_has_match(&field))
		diag_set(diag, true, "'%s' is not a command or a field%s", word, hint);
	else if (!diag->usage)
		diag_add_context(diag, "%s%s", diag->error, hint);
}

int run_listing(struct invocation *invocation)
{
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation, command_get_object(invocation));

	err = listing_command_finish(&listing, err);
	if (err)
		add_hint(invocation, err);
	return err;
}
