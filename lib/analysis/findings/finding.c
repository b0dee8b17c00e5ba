// SPDX-License-Identifier: MIT
#include "analysis/findings/finding.h"

const struct finding_type finding_types[FINDING_CODE_COUNT] = {
#define MANUAL(text) ACTION_MANUAL, text
#define SHOW(text) ACTION_SHOW, text
#define RUN(text) ACTION_RUN, text
#define SHELL(text) ACTION_SHELL, text
#define FINDING(symbol, code, severity, ...) { code, SEVERITY_##severity, __VA_ARGS__ },
#include "analysis/findings/all.def"
};

void findings_append(struct findings *findings, struct finding finding)
{
	finding.severity = finding.severity ?: finding_types[finding.code].severity;
	if (value_copy_to_arena(&finding.evidence, &findings->arena))
		buf_add(&findings->items, &finding, sizeof(finding));
}

void findings_free(struct findings *findings)
{
	buf_free(&findings->items);
	arena_free(&findings->arena);
}
