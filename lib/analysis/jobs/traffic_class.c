// SPDX-License-Identifier: MIT
/* The rule for NCCL_IB_TC. */
#include "analysis/hardware/lossless.h"
#include "analysis/jobs/job.h"

static enum finding_code classify_port(const struct job_port *port, enum dscp_result result,
				       bool has_lossless_class)
{
	if (port->driver_class.type &&
	    lossless_classify_dscp(port->lossless, DSCP_OF(port->driver_class.number)) ==
		    DSCP_LOSSY)
		return FINDING_JOB_DRIVER_CLASS_LOSSY;
	if (port->driver_sets_class && result == DSCP_LOSSY && has_lossless_class)
		return FINDING_JOB_CLASS_OVERRIDDEN;
	if (result == DSCP_LOSSY)
		return has_lossless_class ? FINDING_JOB_CLASS_LOSSY : FINDING_JOB_NO_LOSSLESS_CLASS;
	return result == DSCP_LOSSLESS ? FINDING_JOB_CLASS_OK : FINDING_JOB_PRIORITY_UNKNOWN;
}

void job_evaluate_traffic_class(const struct job *job)
{
	unsigned int dscp = DSCP_OF(nccl_get_number(job->variables, NCCL_IB_TC, 0));
	bool has_pfc = false;

	if (nccl_ignores_value(job->variables, NCCL_IB_TC))
		job_add_finding(job, FINDING_JOB_VALUE_IGNORED, nullptr, (struct value){});
	FOR_EACH_JOB_PORT(port, job) {
		if (!port->lossless)
			continue;

		struct value class = lossless_find_class(port->lossless);

		has_pfc = true;
		job_add_finding(
			job,
			classify_port(port, lossless_classify_dscp(port->lossless, dscp),
				      class.type),
			port,
			EVIDENCE({ "is-set", value_from_bool(job->variables->values[NCCL_IB_TC]) },
				 { "new-value", class }, { "driver-class", port->driver_class },
				 DSCP_EVIDENCE(port->lossless, dscp)));
	}
	if (!has_pfc && job->primary)
		findings_add(job->findings, FINDING_NO_PFC, job->suspect);
}
