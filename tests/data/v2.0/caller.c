// SPDX-License-Identifier: MIT
/* A program written for release 2.0. It diagnoses the captures in its argument. */
#include <stdio.h>

#include <rdmatool/rdmatool.h>

static int print_first_cause(struct rdmatool_row *row, void *data)
{
	const char *code, *host;
	int *row_count = data;

	if (!(*row_count)++ && !rdmatool_text(row, "code", &code) &&
	    !rdmatool_text(row, "host", &host))
		printf("%s %s\n", code, host);
	return 0;
}

int main(int argc, char **argv)
{
	enum rdmatool_outcome outcome = RDMATOOL_OUTCOME_INCONCLUSIVE;
	struct rdmatool *handle;
	int row_count = 0;
	int result = argc < 2 || rdmatool_open(&handle, NULL);

	if (result)
		return 1;
	result = rdmatool_set_timeout(handle, 30000);
	if (!result)
		result = rdmatool_diagnose(handle, (const char *const *)argv + 1, NULL,
					   print_first_cause, &row_count, &outcome);
	if (result >= 0)
		printf("outcome %d\n", (int)outcome);
	rdmatool_close(handle);
	return result < 0;
}
