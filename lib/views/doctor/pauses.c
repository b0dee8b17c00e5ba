// SPDX-License-Identifier: MIT
/* Samples the pause counters of active ports. */
#include "analysis/hardware/lossless.h"
#include "base/cleanup.h"
#include "source/net/physical.h"
#include "source/sysfs/driver.h"
#include "views/doctor/jobs.h"
#include "views/topology/collect.h"

struct pause_check {
	struct doctor *doctor;
	struct buf *netdevs; /* Of struct pause_samples. */
};

static int tolerate_error(struct doctor *doctor, int err)
{
	return err == -EOPNOTSUPP || err == -ENODATA || err == NO_SECOND_SAMPLE ?
		       0 :
		       host_tolerate(doctor->host, err);
}

/* A storm needs many frames, and their count is far cheaper to read than the time paused. */
static int read_first_sample(struct host *host, const struct driver *driver,
			     struct pause_samples *samples)
{
	if (samples->line_rate && driver->pause_frames_include_pfc &&
	    !host_read_netdev_counters(host, samples->netdev, driver, NETDEV_PAUSE_FRAMES,
				       &samples->first) &&
	    samples->first->first)
		return 0;
	return host_read_netdev_counters(host, samples->netdev, driver, NETDEV_DRIVER_COUNTERS,
					 &samples->first);
}

static int read_second_sample(struct host *host, struct pause_samples *samples)
{
	samples->second = nullptr;
	if (!pause_has_occurred(samples->first))
		return 0;
	return host_resample_netdev_counters(host, samples->first, &samples->second);
}

/* All interfaces are sampled once before any is sampled again, so that they share one wait. */
static int sample_port(struct row *row, void *data)
{
	const struct pause_check *check = data;
	struct doctor *doctor = check->doctor;
	struct pause_samples samples = {};
	const char *const *names;
	size_t member_count = 1;
	int err = host_read_physical_netdevs(doctor->host, row->device, row->port, &names);

	if (err)
		return tolerate_error(doctor, err);
	samples.port = topology_load_row(doctor->entry, row, TOPOLOGY_RATE);
	if (!samples.port)
		return 0;
	while (names[member_count])
		member_count++;
	/* A bond's rate may be the sum of its members'. */
	samples.line_rate = samples.port->rate / member_count;
	while ((samples.netdev = *names++)) {
		err = read_first_sample(
			doctor->host, device_get_driver_table(doctor->host, row->device), &samples);
		if (err)
			return tolerate_error(doctor, err);
		buf_add(check->netdevs, &samples, sizeof(samples));
	}
	return check->netdevs->failed ? host_fail_no_memory(doctor->host) : 0;
}

static int check_netdev(struct doctor *doctor, struct pause_samples *samples)
{
	struct host *host = doctor->host;
	int err;

	doctor_enter_port(doctor, samples->port);
	err = read_second_sample(host, samples);
	if (err)
		return err;
	if (samples->first->set == NETDEV_PAUSE_FRAMES) {
		if (pause_evaluate_frames(samples, &doctor->findings))
			return 0;
		err = host_read_netdev_counters(host, samples->netdev, samples->first->driver, NETDEV_DRIVER_COUNTERS, &samples->first) ?:
			      read_second_sample(host, samples);
		if (err)
			return err;
	}
	pause_evaluate_time(samples, &doctor->findings);
	return 0;
}

int check_pause_storm(struct doctor *doctor)
{
	CLEANUP(buf_free) struct buf netdevs = {};
	int err = doctor_each(doctor, &port_object, FILTERS("state", "ACTIVE"), sample_port,
			      &(struct pause_check){ doctor, &netdevs });

	for (size_t i = 0; !err && i < BUF_COUNT(&netdevs, struct pause_samples); i++)
		err = tolerate_error(
			doctor,
			check_netdev(doctor, &BUF_ITEMS(&netdevs, struct pause_samples)[i]));
	return err;
}
