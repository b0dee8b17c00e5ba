// SPDX-License-Identifier: MIT
/* Samples the counters for the checks saturated-counters and error-counters. */
#include "analysis/counter_checks.h"
#include "base/clock.h"
#include "host/sample.h"
#include "views/counters/counter_list.h"
#include "views/doctor/ports.h"

struct counter_samples {
	struct doctor *doctor;
	struct buf counters; /* Of struct sampled_counter, in the order of .sets. */
	struct buf sets;     /* Of struct counter_set, without .counters and .interval. */
	struct map indexes;  /* Into .counters, by counter_format_key(). */
	struct buf missing;  /* Of struct saved_error, from the first sample. */
	int err;
	uint64_t first_time, interval;
	bool has_first_time, can_rise;
};

static void release_samples(void *state)
{
	struct counter_samples *samples = state;

	buf_free(&samples->counters);
	buf_free(&samples->sets);
	buf_free(&samples->missing);
	map_free(&samples->indexes);
}

static const struct cache_kind samples_kind = { sizeof(struct counter_samples), release_samples };

static int add_counter(struct counter_samples *samples, struct row *row,
		       const struct sampled_counter *counter)
{
	struct doctor *doctor = samples->doctor;
	struct topology_device *device = topology_find_device(doctor->entry, row->device->index);
	struct topology_port *port =
		device && row->has_port ? topology_find_port(device, row->port) : nullptr;
	size_t set_count = BUF_COUNT(&samples->sets, struct counter_set);
	struct counter_set *last =
		set_count ? &BUF_ITEMS(&samples->sets, struct counter_set)[set_count - 1] : nullptr;
	const char *key = counter_format_key(row->item);
	size_t *index;

	if (!device)
		return 0;
	index = key ? map_add(&samples->indexes, key, strlen(key), sizeof(*index), nullptr) :
		      nullptr;
	if (!index)
		return host_fail_no_memory(doctor->host);
	*index = BUF_COUNT(&samples->counters, struct sampled_counter);
	buf_add(&samples->counters, counter, sizeof(*counter));
	if (samples->counters.failed)
		return host_fail_no_memory(doctor->host);
	if (last && last->suspect.device == device && last->suspect.port == port) {
		last->count++;
		return 0;
	}
	buf_add(&samples->sets,
		&(struct counter_set){ { doctor->entry, device, port }, .count = 1 },
		sizeof(*last));
	return samples->sets.failed ? host_fail_no_memory(doctor->host) : 0;
}

static int read_first_sample(struct row *row, void *data)
{
	const struct counter *source = row->item;
	struct counter_samples *samples = data;
	struct sampled_counter counter = { .meaning = source->kind->meaning };
	bool is_error = counts_errors(source->kind);

	if ((!is_error && !counter_can_saturate(source)) ||
	    !listing_admits(samples->doctor->listing, row->device->name, PORT_ANY))
		return 0;
	counter.readable = row_get_number(row, is_error ? "errors" : "value", &counter.count);
	counter.needs_reset = row_get(row, "needs-reset")->number;
	if (!is_error && !counter.needs_reset)
		return 0;
	counter.name = arena_string(&samples->doctor->arena, source->name) ?: "";
	samples->can_rise |= counter.readable && !counter.needs_reset;
	return add_counter(samples, row, &counter);
}

static int read_second_sample(struct row *row, void *data)
{
	struct counter_samples *samples = data;
	const char *key = counter_format_key(row->item);
	const size_t *index = key ? map_find(&samples->indexes, key, strlen(key)) : nullptr;
	struct sampled_counter *counter =
		index ? &BUF_ITEMS(&samples->counters, struct sampled_counter)[*index] : nullptr;
	uint64_t count;

	if (!counter || !counter->awaits_sample)
		return 0;
	counter->readable = row_get_number(row, "errors", &count);
	if (counter->readable && count > counter->count) {
		counter->increase = count - counter->count;
		counter->count = count;
	}
	return 0;
}

static void save_diagnostic(enum diag_severity severity, const struct error_cause *cause,
			    const char *message, void *data)
{
	struct counter_samples *samples = data;
	struct saved_error copy = { *cause };

	memcpy(copy.message, message, strlen(message) + 1);
	if (severity == DIAG_INCOMPLETE)
		buf_add(&samples->missing, &copy, sizeof(copy));
}

void start_counter_checks(struct doctor *doctor)
{
	struct counter_samples *samples = cache_get(&doctor->state, &samples_kind);
	struct host *host = doctor->host;
	struct diag_scope scope;
	int err;

	if (!samples)
		return;
	samples->doctor = doctor;
	diag_enter(&scope, host->diag, save_diagnostic, samples);
	err = doctor_each(doctor, &counters_object, nullptr, read_first_sample, samples);
	samples->err = host_tolerate(host, err);
	if (!samples->err && samples->can_rise) {
		err = host_read_sample_time(host, (struct fact_sample){}, &samples->first_time);
		samples->has_first_time = !err;
		samples->err = host_tolerate(host, err == NO_SECOND_SAMPLE ? 0 : err);
	}
	diag_leave(&scope);
	if (samples->err)
		host_set_fatal(host, samples->err);
}

/* Waits until the interval has passed, unless the host is a capture. */
static int sample_again(struct counter_samples *samples)
{
	struct host *host = samples->doctor->host;
	struct fact_sample second =
		sample_after(samples->first_time, host->sample_interval ?: SECOND);
	uint64_t time;
	int err = host_read_sample_time(host, second, &time);

	if (err)
		return err == NO_SECOND_SAMPLE ? 0 : err;
	samples->interval = time > samples->first_time ? time - samples->first_time : 0;
	/* A counter that the second listing lacks is not known to be constant. */
	for (size_t i = 0; i < BUF_COUNT(&samples->counters, struct sampled_counter); i++) {
		struct sampled_counter *counter =
			&BUF_ITEMS(&samples->counters, struct sampled_counter)[i];

		counter->awaits_sample = counter->readable && !counter->needs_reset;
		counter->readable &= !counter->awaits_sample;
	}
	SAMPLE_SCOPE(host, second);
	return doctor_each(samples->doctor, &counters_object, nullptr, read_second_sample, samples);
}

static int apply_rule(const struct counter_samples *samples,
		      void (*rule)(const struct counter_set *set, struct findings *findings))
{
	const struct sampled_counter *counters =
		BUF_ITEMS(&samples->counters, struct sampled_counter);
	const struct saved_error *missing = BUF_ITEMS(&samples->missing, struct saved_error);
	struct doctor *doctor = samples->doctor;

	for (size_t i = 0; i < BUF_COUNT(&samples->missing, struct saved_error); i++)
		diag_report_cause(doctor->host->diag, DIAG_INCOMPLETE, &missing[i].cause, "%s",
				  missing[i].message);
	for (size_t i = 0; i < BUF_COUNT(&samples->sets, struct counter_set); i++) {
		struct counter_set set = BUF_ITEMS(&samples->sets, struct counter_set)[i];

		set.counters = counters;
		set.interval = samples->interval;
		rule(&set, &doctor->findings);
		counters += set.count;
	}
	return samples->missing.failed ? host_fail_no_memory(doctor->host) : samples->err;
}

int check_saturation(struct doctor *doctor)
{
	struct counter_samples *samples = cache_get(&doctor->state, &samples_kind);

	return samples ? apply_rule(samples, counters_check_saturation) :
			 host_fail_no_memory(doctor->host);
}

int check_error_counters(struct doctor *doctor)
{
	struct counter_samples *samples = cache_get(&doctor->state, &samples_kind);
	size_t previous_length = doctor->rows.length;
	int err;

	if (!samples)
		return host_fail_no_memory(doctor->host);
	err = (samples->has_first_time ? sample_again(samples) : 0) ?:
		      apply_rule(samples, counters_check_errors);
	if (!err && samples->can_rise && doctor->rows.length == previous_length &&
	    !findings_count(&doctor->findings))
		findings_add(&doctor->findings, FINDING_NO_ERRORS,
			     suspect_from_host(doctor->entry));
	return err;
}
