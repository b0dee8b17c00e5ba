/* SPDX-License-Identifier: MIT */
/*
 * Resource exhaustion is a lack of memory or of descriptors. Data that it affects may appear to be
 * absent, so it is counted where it happens, and work during which the count rose has failed. Like
 * errno, the count belongs to the thread.
 */
#ifndef BASE_EXHAUSTION_H
#define BASE_EXHAUSTION_H

struct diag;

/* Counts the negative errno @err if it is resource exhaustion, and returns it. */
int exhaustion_record(int err);

unsigned long exhaustion_get_count(void);

/*
 * Fails, with the cause of the latest, if there has been resource exhaustion since the count was
 * @count.
 */
[[nodiscard]] int exhaustion_check_since(unsigned long count, struct diag *diag);

#endif
