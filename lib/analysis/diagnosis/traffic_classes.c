// SPDX-License-Identifier: MIT
/*
 * Switches queue and drop by traffic class: the DSCP on RoCE v2, and the service level on
 * InfiniBand. So a working connection clears only its own class.
 */
#include "analysis/diagnosis/internal.h"

/* The key in .working_classes for the union of all rails. No port has this name. */
static const char ANY_RAIL[] = "*";

/* A bit for each value. */
struct class_set {
	uint64_t dscps;
	uint16_t service_levels;
};

static bool has_class(const struct fit_end *end)
{
	return end->has_dscp || end->has_sl;
}

static struct class_set get_class(const struct fit_end *end)
{
	return (struct class_set){ (uint64_t)end->has_dscp << end->dscp % 64,
				   (uint16_t)(end->has_sl << end->sl % 16) };
}

void record_working_class(struct diagnosis *diagnosis, const struct conn_end *end)
{
	const char *rails[] = { conn_get_port(end)->link, ANY_RAIL };
	struct fit_end settings = get_fit_end(end);

	for (size_t i = 0; has_class(&settings) && i < ARRAY_SIZE(rails); i++) {
		struct class_set *classes =
			diagnosis_add_entry(diagnosis, &diagnosis->working_classes, rails[i],
					    strlen(rails[i]), sizeof(*classes));

		if (!classes)
			return;
		classes->dscps |= get_class(&settings).dscps;
		classes->service_levels |= get_class(&settings).service_levels;
	}
}

static bool is_class_delivered(const struct diagnosis *diagnosis, const char *rail,
			       const struct fit_end *end)
{
	const struct class_set *classes = map_find(&diagnosis->working_classes, rail, strlen(rail));

	return classes && (classes->dscps & get_class(end).dscps ||
			   classes->service_levels & get_class(end).service_levels);
}

enum class_verdict evaluate_classes(const struct diagnosis *diagnosis,
				    const struct symptom *symptom, const struct topology_host *host)
{
	const struct finding *finding = &symptom->item.finding;
	const struct fit_end *own, *other;
	const char *rail;

	if (!symptom->ends || !has_class(&symptom->ends[0]))
		return CLASS_UNKNOWN;
	rail = finding->suspect.port->link;
	own = &symptom->ends[finding->suspect.host != host];
	other = &symptom->ends[finding->suspect.host == host];
	if (has_class(other) && !is_class_delivered(diagnosis, rail, other))
		return CLASS_UNTESTED;
	if (!has_class(own) || is_class_delivered(diagnosis, rail, own))
		return CLASS_CLEARED;
	return host && has_class(other) && !is_class_delivered(diagnosis, ANY_RAIL, own) ?
		       CLASS_SUSPECT :
		       CLASS_UNTESTED;
}
