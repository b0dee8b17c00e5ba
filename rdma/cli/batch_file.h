/* SPDX-License-Identifier: MIT */
/*
 * The commands of a batch file. Blanks separate words, # starts a comment, and a backslash at the
 * end of a line joins the next. A word that starts with ' or " reaches to the next of the same.
 */
#ifndef CLI_BATCH_FILE_H
#define CLI_BATCH_FILE_H

#include "base/diag.h"
#include "base/lines.h"

#define BATCH_COMMAND_MAX (1 << 20)

/* Set lines.fd and zero the rest. */
struct batch_file {
	struct lines lines;
	unsigned long number; /* The line on which the command starts. */
	struct buf words;     /* Array of const char *, valid until the next command. */

	struct buf text;
	char quote;
	bool in_word;
};

/* Returns 1 for a command, 0 at the end, or an error. Reading can go on only after -EINVAL. */
[[nodiscard]] int batch_file_next(struct batch_file *file, struct diag *diag);
void batch_file_free(struct batch_file *file);

#endif
