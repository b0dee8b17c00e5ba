// SPDX-License-Identifier: MIT
/* The report for a person, from built findings. */
#include "output/report.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

enum {
	OK,
	WARNING,
	FAULT,
	SKIPPED
};

static const struct name severities[] = {
	{ OK, "ok" },
	{ WARNING, "warning", true },
	{ FAULT, "fault", true },
	{ SKIPPED, "skipped" },
	{},
};

struct built_finding {
	unsigned int severity;
	const char *check, *host, *about, *evidence, *fix;
};

static void check_report(const struct built_finding *finding, const char *expected)
{
	static const struct report_layout layout = { "severity", "check",    "host",
						     "about",	 "evidence", "fix" };
	static const struct field fields[] = { { "severity" }, { "check" },    { "host" },
					       { "about" },    { "evidence" }, { "fix" } };
	const struct field *columns[ARRAY_SIZE(fields)];
	struct diag diag = {};
	struct output out = { &report_format, &diag, memfd_create("report", 0), .terminal = true,
			      .layout = &layout };
	struct receiver receiver = output_get_receiver(&out);
	struct buf text = {};

	setenv("COLUMNS", "40", 1);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		columns[i] = &fields[i];
	CHECK_INT(receiver.begin(&(struct columns){ columns, ARRAY_SIZE(fields), true }, &out), 0);
	for (; finding->check; finding++) {
		struct value cells[] = {
			{ TYPE_ENUM, .number = finding->severity, .names = severities },
			value_from_text(finding->check),
			value_from_text(finding->host),
			value_from_text(finding->about),
			value_from_text(finding->evidence),
			value_from_text(finding->fix),
		};

		CHECK_INT(receiver.row(cells, &out), 0);
	}
	CHECK_INT(output_end(&out), 0);
	lseek(out.fd, 0, SEEK_SET);
	CHECK_INT(buf_read(&text, out.fd, 4096), 0);
	CHECK_STR(buf_get_string(&text), expected);
	close(out.fd);
	output_free(&out);
	buf_free(&text);
}

static void faults_come_first_and_equal_findings_fold(void)
{
	static const struct built_finding findings[] = {
		{ OK, "kernel", nullptr, "host", "fine" },
		{ WARNING, "pkey", nullptr, "a/1", "limited", "same" },
		{ WARNING, "pkey", nullptr, "b/1", "limited", "same" },
		{ FAULT, "state", nullptr, "a/1", "down", "up a  # now" },
		{ OK, "state", nullptr, "b/1", "fine" },
		{ FAULT, "state", nullptr, "c/1", "down", "up c  # now" },
		{ OK, "gid", nullptr, "a/1", "fine" },
		{ SKIPPED, "gid", nullptr, "b/1", "unreadable" },
		{},
	};

	check_report(findings, "fault    state: a/1, c/1\n"
			       "         down\n"
			       "         fix:\n"
			       "           up a\n"
			       "           up c\n"
			       "           # now\n\n"
			       "warning  pkey: a/1, b/1\n"
			       "         limited\n"
			       "         fix:\n"
			       "           same\n\n"
			       "1 fault, 1 warning. 1 check passed, 1\n"
			       "skipped; -d shows all.\n");
}

static void text_is_wrapped_and_escaped_but_a_command_is_not_broken(void)
{
	static const struct built_finding findings[] = {
		{ FAULT, "state", nullptr, "a\033/1", "the port is down, though it has an address",
		  "ip link set 'a # '\\'' # long name' up  # and check" },
		{ FAULT, "state", nullptr, "b/1", "the port is down, though it has an address",
		  "# check the cable; then reboot the switch" },
		{},
	};

	check_report(findings, "fault    state: a\\x1b/1, b/1\n"
			       "         the port is down, though it has\n"
			       "         an address\n"
			       "         fix:\n"
			       "           ip link set 'a # '\\'' # long name' up\n"
			       "           # and check\n"
			       "           # check the cable; then\n"
			       "           # reboot the switch\n\n"
			       "1 fault. 0 checks passed, 0 skipped; -d\n"
			       "shows all.\n");
}

static void hosts_fold_only_where_the_ports_and_fixes_agree(void)
{
	static const struct built_finding findings[] = {
		{ FAULT, "state", "n1", "a/1", "down", "up eth0" },
		{ FAULT, "state", "n2", "a/1", "down", "up eth9" },
		{ FAULT, "state", "n3", "a/1", "down", "up eth0" },
		{ OK, "state", "n4", "a/1", "fine" },
		{},
	};

	check_report(findings, "fault    state: a/1 on n1, n3\n"
			       "         down\n"
			       "         fix:\n"
			       "           up eth0\n"
			       "         also a/1 on n2\n"
			       "         fix:\n"
			       "           up eth9\n\n"
			       "1 fault on 3 of 4 hosts. 1 check passed,\n"
			       "0 skipped; -d shows all.\n");
}

int main(void)
{
	RUN(faults_come_first_and_equal_findings_fold);
	RUN(text_is_wrapped_and_escaped_but_a_command_is_not_broken);
	RUN(hosts_fold_only_where_the_ports_and_fixes_agree);
}
