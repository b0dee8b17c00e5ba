/* SPDX-License-Identifier: MIT */
/* Translates captures of releases 1.0 and 1.1 to the current form. */
#ifndef CAPTURE_UPGRADE_H
#define CAPTURE_UPGRADE_H

#include "capture/capture.h"

/* As capture_replay(), but gives the fact as the current release would have recorded it. */
[[nodiscard]] int capture_replay_upgraded(struct host *host, const char *key,
					  const struct sink *sink);

#endif
