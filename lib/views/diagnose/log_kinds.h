/* SPDX-License-Identifier: MIT */
/* Which symptom each error in a log is. */
#ifndef VIEWS_DIAGNOSE_LOG_KINDS_H
#define VIEWS_DIAGNOSE_LOG_KINDS_H

#include "analysis/diagnosis/diagnosis.h"
#include "parse/log/record.h"

struct log_class {
	enum symptom_kind kind;
	enum finding_code code; /* Of the cause, if nothing else explains the error. */
};

struct log_class classify_log_error(const struct log_record *record);

#endif
