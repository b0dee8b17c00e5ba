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

/* Flags for rdmatool_write_capture(), like the options of 'rdmatool capture'. */
#define RDMATOOL_CAPTURE_RAW 0x100U
#define RDMATOOL_CAPTURE_QUERY 0x200U
#define RDMATOOL_CAPTURE_FABRIC 0x400U /* Sends MADs, and implies RDMATOOL_CAPTURE_QUERY. */
#define RDMATOOL_CAPTURE_REDACT 0x800U
#define RDMATOOL_CAPTURE_FORCE 0x1000U

/* From a function that reads a host: data may be missing, and rdmatool_error() says which. */
#define RDMATOOL_INCOMPLETE 1

/* For rdmatool_set_netns(). */
#define RDMATOOL_ALL_NETNS "*"

enum rdmatool_severity {
	RDMATOOL_SEVERITY_WARNING,
	RDMATOOL_SEVERITY_INCOMPLETE /* The call's result lacks what the message names. */
};

enum rdmatool_outcome {
	RDMATOOL_OUTCOME_INCONCLUSIVE,
	RDMATOOL_OUTCOME_NO_FAULT,
	RDMATOOL_OUTCOME_FAULT
};

/* Which function reads a value without loss. rdmatool_text() reads all of them. */
enum rdmatool_type {
	RDMATOOL_TYPE_TEXT,
	RDMATOOL_TYPE_UNSIGNED, /* rdmatool_number() */
	RDMATOOL_TYPE_NAMED,	/* An enum or flags: rdmatool_number(), or the names as text. */
	RDMATOOL_TYPE_SIGNED,	/* rdmatool_get_signed() */
	RDMATOOL_TYPE_REAL,	/* rdmatool_get_real() */
	RDMATOOL_TYPE_LIST,	/* rdmatool_visit_items() */
	RDMATOOL_TYPE_MAP	/* rdmatool_visit_items() */
};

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

/* Like --deadline, --window and --netns. 0 is no timeout, or the default window. */
int rdmatool_set_timeout(struct rdmatool *handle, unsigned int milliseconds);
int rdmatool_set_window(struct rdmatool *handle, unsigned int milliseconds);
int rdmatool_set_netns(struct rdmatool *handle, const char *name);

/* Gets each diagnostic of later calls. It must not use the handle. NULL removes the handler. */
typedef void rdmatool_diagnostic_fn(enum rdmatool_severity severity, const char *message,
				    void *data);
void rdmatool_set_diagnostic_handler(struct rdmatool *handle, rdmatool_diagnostic_fn *handler,
				     void *data);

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

/* As rdmatool_list(), for the errors in the logs at @paths, which ends with NULL. */
int rdmatool_explain(struct rdmatool *handle, const char *const *paths, const char *const *filters,
		     rdmatool_row_fn *visit, void *data);

/*
 * As rdmatool_list(), for the causes of a failure. @paths names captures and logs, and ends with
 * NULL; if it is NULL, the handle's hosts are diagnosed. @outcome is optional.
 */
int rdmatool_diagnose(struct rdmatool *handle, const char *const *paths, const char *const *filters,
		      rdmatool_row_fn *visit, void *data, enum rdmatool_outcome *outcome);

/* @path is a file, or a directory if it ends in a slash. Returns as rdmatool_list() does. */
int rdmatool_write_capture(struct rdmatool *handle, const char *path, unsigned int flags);

/*
 * Subscribes to the rows of "monitor-all". Call rdmatool_read_events() whenever *@fd is readable.
 * The descriptor belongs to the handle. Both return as rdmatool_list() does.
 */
typedef void rdmatool_event_fn(struct rdmatool_row *row, void *data);
int rdmatool_open_events(struct rdmatool *handle, const char *const *filters, int *fd);
int rdmatool_read_events(struct rdmatool *handle, rdmatool_event_fn *visit, void *data);

/*
 * Read a field, as a number or in the words of the rdmatool program. The text lasts as long as the
 * row. Both return -ENODATA if the row lacks the field, and -EINVAL if the object has no such
 * field; the first returns -EDOM if the value is not an unsigned integer.
 */
int rdmatool_number(struct rdmatool_row *row, const char *field, uint64_t *number);
int rdmatool_text(struct rdmatool_row *row, const char *field, const char **text);

/* These fail in the same way, with -EDOM for a value of another type. */
int rdmatool_get_type(struct rdmatool_row *row, const char *field, enum rdmatool_type *type);
int rdmatool_get_signed(struct rdmatool_row *row, const char *field, int64_t *integer);
int rdmatool_get_real(struct rdmatool_row *row, const char *field, double *real);

/* Calls @visit for each item of a list or a map, as a row with "value" and, in a map, "key". */
int rdmatool_visit_items(struct rdmatool_row *row, const char *field, rdmatool_row_fn *visit,
			 void *data);

#ifdef __cplusplus
}
#endif

#endif
