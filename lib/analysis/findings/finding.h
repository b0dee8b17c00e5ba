/* SPDX-License-Identifier: MIT */
/* What a rule returns: a stable code, the suspect, and the values that prove it. */
#ifndef ANALYSIS_FINDINGS_FINDING_H
#define ANALYSIS_FINDINGS_FINDING_H

#include "analysis/topology.h"

enum severity : uint8_t {
	SEVERITY_OK,
	SEVERITY_WARNING,
	SEVERITY_FAULT,
	SEVERITY_SKIPPED,
};

enum finding_code : uint16_t {
#define FINDING(symbol, ...) FINDING_##symbol,
#include "analysis/findings/all.def"
#undef FINDING
	FINDING_CODE_COUNT
};

/* As narrow as it is known. A port implies its device, and a device its host. */
struct suspect {
	const struct topology_host *host;
	const struct topology_device *device;
	const struct topology_port *port;
	uint32_t pid;
};

static inline struct suspect suspect_from_host(const struct topology_host *host)
{
	return (struct suspect){ .host = host };
}

static inline struct suspect suspect_from_device(const struct topology_device *device)
{
	return (struct suspect){ .host = device->host, .device = device };
}

static inline struct suspect suspect_from_port(const struct topology_port *port)
{
	return (struct suspect){ .host = port->device->host, .device = port->device, .port = port };
}

static inline struct suspect suspect_from_process(const struct topology_host *host, uint32_t pid)
{
	return (struct suspect){ .host = host, .pid = pid };
}

struct finding {
	enum finding_code code;
	struct suspect suspect;
	struct value evidence;	/* A map, from EVIDENCE(). */
	struct suspect peer;	/* The other end, if the finding is about a path. */
	enum severity severity; /* Unless it is set, findings_add() sets that of the code's row. */
};

/* EVIDENCE({ "mtu", value_from_number(mtu) }, { "netdev", value_from_text(name) }) */
#define EVIDENCE(...)                                                                \
	((struct value){ .type = TYPE_MAP,                                           \
			 .length = ARRAY_SIZE(((struct map_item[]){ __VA_ARGS__ })), \
			 .entries = (struct map_item[]){ __VA_ARGS__ } })

/* Gives an absent value unless @condition holds. */
static inline struct value value_if(bool condition, struct value value)
{
	return condition ? value : (struct value){};
}

/* Zeroed is empty. */
struct findings {
	struct buf items; /* Of struct finding. */
	struct arena arena;
};

/* The arguments initialise a struct finding. Its evidence is copied. */
#define findings_add(findings, ...) findings_append(findings, (struct finding){ __VA_ARGS__ })
void findings_append(struct findings *findings, struct finding finding);
void findings_free(struct findings *findings);

static inline size_t findings_count(const struct findings *findings)
{
	return BUF_COUNT(&findings->items, struct finding);
}

static inline struct finding *findings_get(const struct findings *findings, size_t index)
{
	return &BUF_ITEMS(&findings->items, struct finding)[index];
}

/* Whether memory ran out for any of them. */
static inline bool findings_has_failed(const struct findings *findings)
{
	return findings->items.failed || findings->arena.failed;
}

/* Where an action runs, which decides how it reaches the suspect's network namespace. */
enum action_kind : uint8_t {
	ACTION_NONE,
	ACTION_MANUAL, /* Work for a person. It becomes a shell comment. */
	ACTION_SHOW,   /* The arguments of a read-only rdmatool command. */
	ACTION_RUN,    /* A command that must run in the device's namespace. */
	ACTION_SHELL,  /* A command for the user's own shell, such as export. */
};

/* A code's row. text.h describes the templates. */
struct finding_type {
	const char *code;
	enum severity severity;
	const char *summary;
	enum action_kind action_kind;
	const char *action;
};

extern const struct finding_type finding_types[FINDING_CODE_COUNT];

#endif
