/* SPDX-License-Identifier: MIT */
/* All that top shows, and where it comes from. */
#ifndef TOP_STATE_H
#define TOP_STATE_H

#include "base/map.h"
#include "top/pane.h"
#include "top/poller.h"

enum {
	POLL_SPARES,
	POLL_PORTS,
	POLL_COUNTERS,
	POLL_PAUSES,
	POLL_OWNERS,
	POLL_QPS,
	POLLERS
};

extern const struct poll_source top_sources[POLLERS];

enum {
	PANE_PORTS,
	PANE_OWNERS,
	PANE_QPS,
	PANE_COUNTERS,
	PANES
};

/* "INDEX/PORT", which survives a rename and differs between devices of one name. */
struct port_key {
	char text[48];
};

/* Set the first five members and zero the rest. */
struct top_state {
	struct diag *diag;
	const char *devices; /* A filter. */
	uint64_t interval, io_timeout;
	const struct session *session; /* Optional. The pollers use its namespaces. */
	bool blocks;		       /* The terminal can show block characters. */

	struct poller *pollers[POLLERS];
	struct sample *samples[POLLERS];
	struct pane panes[PANES];
	size_t lower;	   /* The pane that is shown below the ports. */
	struct buf opened; /* The owner or the port that it is about, if it is about one. */
	uint64_t now;	   /* When the panes were last updated. */

	struct port_key opened_port;
	struct map ports;	      /* What is known of each port. */
	struct map ambiguous_devices; /* The indexes of the devices that share a name. */
	struct map first_readings;    /* What each counter was when it was first seen. */
	struct map baselines;	      /* What each owner had when it was first seen. */
	bool has_baselines;
	bool congested;	      /* A pause or a CNP has been seen, so their columns are shown. */
	struct buf saturated; /* A sentence that names the saturated counters. */
};

/* Sets up the panes. state_start() then starts the pollers. Close the state even if that fails. */
void state_init(struct top_state *state);
[[nodiscard]] int state_start(struct top_state *state);
void state_close(struct top_state *state);

/* Pops the pollers' new samples and ages the old ones. Returns false if nothing has changed. */
bool state_update(struct top_state *state);

/* The same for the samples in @fresh, which it then owns. Those that are not new are NULL. */
void state_apply_samples(struct top_state *state, struct sample *const fresh[POLLERS],
			 uint64_t now);

/* Shows more about the selected row of a pane below the ports, or goes back to the owners. */
void state_open_row(struct top_state *state, size_t pane);
void state_close_row(struct top_state *state);

/* What a listing lacks, or else which counters are stuck, or else a warning, or NULL. */
const char *state_get_message(struct top_state *state);

/* For the files that fill the panes: a row with the cells that come straight from the sample. */
struct pane_row *state_add_row(struct pane *pane, const struct sample *sample, size_t row,
			       const char *key);

/* How many seconds ago @time was. */
uint64_t state_get_age(const struct top_state *state, uint64_t time);

extern const struct pane_column port_columns[], owner_columns[], qp_columns[], counter_columns[];
#define OWNER_GROWTH_COLUMN 9
#define COUNTER_RATE_COLUMN 2

/* The update_ and store_ functions process a new sample. The fill_ functions make a pane's rows. */
void update_ports(struct top_state *state);
void update_port_rates(struct top_state *state);
void update_pause_rates(struct top_state *state);
void store_first_readings(struct top_state *state);
void fill_ports(struct top_state *state);
void fill_owners(struct top_state *state);
void fill_qps(struct top_state *state);
void fill_counters(struct top_state *state);

/* The age in seconds of the port's last counters if they are stale, or else 0. */
uint64_t get_stale_counters_age(const struct top_state *state, const char *key);

struct port_key get_port_key(const struct sample *sample, size_t row);

/* The current DEV/PORT of the port with this key, or nullptr if it is gone. */
const char *find_port_link(const struct top_state *state, const char *key);

/* A copy of a device's or port's @name, with the @ifindex if another device has the same name. */
struct value format_unique_name(const struct top_state *state, struct arena *arena,
				const char *name, uint64_t ifindex);

/* Starts to poll the QPs of an owner and names it in state->opened. False means no memory. */
bool follow_qps(struct top_state *state, const struct pane_row *owner);

#endif
