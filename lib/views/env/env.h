/* SPDX-License-Identifier: MIT */
/* Computes the variables that a job should have on this host. */
#ifndef VIEWS_ENV_ENV_H
#define VIEWS_ENV_ENV_H

#include "host/host.h"

struct env_request {
	const char *library;	  /* "NCCL" or "UCX". */
	const char *const *links; /* Each is a value for the filter 'link'. None means the rails. */
	size_t link_count;
	const char *gpu; /* A PCI address, or nullptr. */
};

/* Zeroed is empty. Each buffer holds strings with a NUL after each. */
struct env_result {
	struct buf settings; /* A variable's name, its value, the next name, and so on. */
	struct buf reasons;  /* Sentences. They are also filled after a failure. */
};

[[nodiscard]] int env_compute(struct host *host, const struct env_request *request,
			      struct env_result *result);

#endif
