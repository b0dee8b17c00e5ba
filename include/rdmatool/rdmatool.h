/* SPDX-License-Identifier: MIT */
/*
 * librdmatool: what a Linux host's RDMA stack is doing. See librdmatool(3).
 *
 * The library never prints or exits. A handle serves one thread at a time; handles are independent.
 * A function that fails returns a negative errno, and rdmatool_error() says more.
 */
#ifndef RDMATOOL_RDMATOOL_H
#define RDMATOOL_RDMATOOL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct rdmatool;
struct rdmatool_row;

/* Flags for rdmatool_list(). */
#define RDMATOOL_DRIVER_DETAILS 0x1U /* Like -dd: the drivers' own QPs count too. */
#define RDMATOOL_DECODE 0x2U	     /* Like --decode: raw dumps have the hardware's fields. */

/* From rdmatool_list(): rows may be missing, and rdmatool_error() says which. */
#define RDMATOOL_INCOMPLETE 1

/*
 * Opens this host, or the capture at a path if @capture is not NULL. *@handle is set even on
 * failure, for rdmatool_error(), and must be closed; it is NULL only if memory ran out.
 */
int rdmatool_open(struct rdmatool **handle, const char *capture);

/*
 * Likewise for the captures and directories of captures in @paths, which ends with NULL. A listing
 * then covers every host, and the field "host" tells them apart. A damaged one makes it incomplete.
 */
int rdmatool_open_captures(struct rdmatool **handle, const char *const *paths);
void rdmatool_close(struct rdmatool *handle);

/*
 * The last failure, or after a listing that returned 0 its first warning, which is "" if it had
 * none. It lasts until the next call with this handle. Names in it are not escaped.
 */
const char *rdmatool_error(const struct rdmatool *handle);

/*
 * Return 0 for the next row, a positive number to stop, or a negative errno to fail the listing
 * with it. The row lasts until you return. You may list other objects meanwhile.
 */
typedef int rdmatool_row_fn(struct rdmatool_row *row, void *data);

/*
 * Calls @visit for each row of an object, such as "qp"; the object "fields" names them all.
 * @filters is NULL, or holds a field, its values, another field and so on, and then NULL.
 * Returns 0, RDMATOOL_INCOMPLETE or a negative errno.
 */
int rdmatool_list(struct rdmatool *handle, const char *object, const char *const *filters,
		  unsigned int flags, rdmatool_row_fn *visit, void *data);

/*
 * Read a field, as a number or in the words of the rdmatool program. The text lasts as long as the
 * row. Both return -ENODATA if the row lacks the field, and -EINVAL if the object has no such
 * field; the first returns -EDOM if the value is not an unsigned integer.
 */
int rdmatool_number(struct rdmatool_row *row, const char *field, uint64_t *number);
int rdmatool_text(struct rdmatool_row *row, const char *field, const char **text);

#ifdef __cplusplus
}
#endif

#endif
