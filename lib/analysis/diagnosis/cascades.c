// SPDX-License-Identifier: MIT
/* After a call fails, each caller logs a failure of its own, which has the same cause. */
#include "analysis/diagnosis/internal.h"
#include "base/cleanup.h"

/* How many lines after an error the message of a caller may be. */
static constexpr uint64_t CASCADE_LINES_MAX = 4;

/* The key of the line @line in the log of @symptom, for its process. It is in @key. */
static const char *format_line_key(struct buf *key, const struct symptom *symptom, uint64_t line)
{
	const struct suspect *suspect = &symptom->item.finding.suspect;
	const uint64_t numbers[] = { (uintptr_t)suspect->host, suspect->pid, line };

	key->length = 0;
	buf_add(key, numbers, sizeof(numbers));
	buf_add_string(key, symptom->item.file);
	return buf_get_string(key);
}

/* nullptr unless one of the lines just before @symptom is in @causes. */
static struct cause *find_preceding_cause(const struct map *causes, struct buf *key,
					  const struct symptom *symptom)
{
	uint64_t line = symptom->item.line;

	for (uint64_t distance = 1; distance <= CASCADE_LINES_MAX && distance < line; distance++) {
		const char *bytes = format_line_key(key, symptom, line - distance);
		struct cause **cause = map_find(causes, bytes, key->length);

		if (cause)
			return *cause;
	}
	return nullptr;
}

void explain_by_preceding_errors(struct diagnosis *diagnosis)
{
	CLEANUP(map_free) struct map causes = {};
	CLEANUP(buf_free) struct buf key = {};

	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		const char *bytes;
		struct cause **cause;

		if (!symptom->item.file || !symptom->cause ||
		    symptom->cause->confidence < CONFIDENCE_LIKELY)
			continue;
		bytes = format_line_key(&key, symptom, symptom->item.line);
		cause = diagnosis_add_entry(diagnosis, &causes, bytes, key.length,
					    sizeof(struct cause *));
		if (cause)
			*cause = symptom->cause;
	}
	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		struct cause *cause =
			symptom->item.file && !symptom->cause && symptom->kind == SYMPTOM_SETUP ?
				find_preceding_cause(&causes, &key, symptom) :
				nullptr;

		if (cause)
			cause_add_symptom(cause, symptom);
	}
	diagnosis->arena.failed |= key.failed;
}
