// SPDX-License-Identifier: MIT
/* Raw dumps: from a host with -r, and from a file with decode. */
#include <unistd.h>

#include "base/cleanup.h"
#include "commands/listing.h"
#include "drivers/raw/decode.h"
#include "objects/objects.h"

/* clang-format off */
#define RAW_OPTIONS \
	{ "decode", 0, nullptr, "With -r, show the hardware's fields by name" }, \
	{ "driver", 0, "DRIVER", "Decode raw dumps as this driver's: mlx5 or hns", \
	  .values = VALUES_DRIVERS }
/* clang-format on */

const struct option_spec raw_options[] = { RAW_OPTIONS, {} };

const struct option_spec qp_options[] = {
	{ "devx", 0, nullptr, "Add the QPs that processes created through mlx5's DEVX" },
	RAW_OPTIONS,
	{},
};

static int check_driver(const struct invocation *invocation)
{
	const char *driver = option_get_value(&invocation->options, "driver");
	const struct decoder *decoder;

	return driver ? decoder_find(driver, &decoder, invocation->diag) : 0;
}

int run_raw_listing(struct invocation *invocation)
{
	int err = check_driver(invocation);

	for (const struct option_spec *option = raw_options; !err && option->name; option++)
		if (option_count_uses(&invocation->options, option->name) &&
		    !option_count_uses(&invocation->options, "raw"))
			err = diag_usage(invocation->diag, "--%s applies to raw dumps; add -r",
					 option->name);
	return err ?: run_listing(invocation);
}

/* The command's data is the kind of dump, such as "QP". */
int run_decode(struct invocation *invocation)
{
	const char *path = invocation->word_count ? invocation->words[0] : "-";
	CLEANUP(listing_command_close) struct listing_command listing = {};
	int err;

	if (invocation->word_count > 1)
		return diag_usage(invocation->diag,
				  "'%s' takes one file, or none for standard input",
				  invocation->command->words);
	invocation->word_count = 0;
	err = listing_command_open(&listing, invocation, &decode_object)	  ?:
		      check_driver(invocation)					  ?:
		      query_set(listing.query, "decode", "")			  ?:
		      query_set(listing.query, "kind", invocation->command->data) ?:
		      query_set(listing.query, "file", path)			  ?:
		      listing_command_shape(&listing);
	if (err)
		return err;
	if (!strcmp(path, "-") && isatty(STDIN_FILENO))
		log_message("paste the dump, then press Ctrl-D");
	return listing_command_run(&listing);
}
