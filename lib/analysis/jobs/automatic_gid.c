// SPDX-License-Identifier: MIT
/* Which GID each library chooses if no index is set, and what makes it choose the best one. */
#include "analysis/jobs/job.h"
#include "model/address.h"

struct nccl_preference {
	bool ipv4;
	enum gid_version version;
	struct address range;
	bool has_range;
};

/* NCCL ignores a range without a prefix length, or of the other family. */
static struct nccl_preference get_nccl_preference(const struct job_variables *variables,
						  const char *family)
{
	const char *range = variables->values[NCCL_IB_ADDR_RANGE];
	struct nccl_preference preference = {
		.ipv4 = !family || strcmp(family, "AF_INET6") != 0,
		.version = nccl_get_number(variables, NCCL_IB_ROCE_VERSION_NUM, 2) == 1 ? GID_V1 :
											  GID_V2,
	};

	preference.has_range = range && address_parse(&preference.range, range) &&
			       preference.range.has_prefix &&
			       preference.range.ipv4 == preference.ipv4;
	return preference;
}

static bool is_valid_for_nccl(const struct gid_candidate *gid)
{
	return gid && gid->readable && (gid->ipv4 || gid->routable);
}

/* NCCL starts at index 0, and stays there unless a GID has the family that it is told to use. */
static const struct gid_candidate *choose_as_nccl(const struct job *job,
						  const struct job_port *port, const char *family)
{
	struct nccl_preference preference = get_nccl_preference(job->variables, family);
	const struct gid_candidate *chosen =
		port->gid_count && !port->gids->index ? port->gids : nullptr;

	if (library_is_older(&job->variables->libraries, LIBRARY_NCCL, NCCL_CHOOSES_GID))
		return chosen;
	for (size_t i = 0; i < port->gid_count; i++) {
		const struct gid_candidate *gid = &port->gids[i];

		if (!gid->readable || gid->ipv4 != preference.ipv4 ||
		    (preference.has_range && !address_matches(&gid->address, &preference.range)))
			continue;
		if (gid->ipv4 != (chosen && chosen->readable && chosen->ipv4) ||
		    (is_valid_for_nccl(gid) && gid->version == preference.version &&
		     (!is_valid_for_nccl(chosen) || chosen->version != gid->version)))
			chosen = gid;
	}
	return chosen;
}

static unsigned int rank_for_ucx(const struct gid_candidate *gid)
{
	return (gid->version == GID_V2 ? 4 : 0) + (gid->ipv4 ? 2 : gid->routable);
}

static const struct gid_candidate *choose_as_ucx(const struct job_port *port)
{
	const struct gid_candidate *chosen = nullptr;

	for (size_t i = 0; i < port->gid_count; i++)
		if (port->gids[i].readable &&
		    (!chosen || rank_for_ucx(&port->gids[i]) > rank_for_ucx(chosen)))
			chosen = &port->gids[i];
	return chosen;
}

static const struct gid_candidate *choose_gid(const struct job *job, const struct job_port *port,
					      const char *family)
{
	return job->library == &nccl_library ? choose_as_nccl(job, port, family) :
					       choose_as_ucx(port);
}

const struct gid_candidate *job_predict_gid(const struct job *job, const struct job_port *port)
{
	return choose_gid(job, port, job->variables->values[NCCL_IB_ADDR_FAMILY]);
}

static bool chooses_best_gids(const struct job *job, const char *family)
{
	FOR_EACH_JOB_PORT(port, job) {
		const struct gid_candidate *chosen = choose_gid(job, port, family);

		if (job_uses_gid_index(job, port) && port->has_best_gid &&
		    (!chosen || chosen->index != port->best_gid.index))
			return false;
	}
	return true;
}

struct gid_advice job_advise_gid(const struct job *job)
{
	static const char *const families[] = { "AF_INET", "AF_INET6" };

	if (chooses_best_gids(job, job->variables->values[NCCL_IB_ADDR_FAMILY]))
		return (struct gid_advice){ .automatic = true };
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (chooses_best_gids(job, families[i]))
			return (struct gid_advice){ .family = families[i] };
	return (struct gid_advice){ .index = job_find_common_gid_index(job) };
}
