// SPDX-License-Identifier: MIT
#include "views/diagnose/log_kinds.h"

#include <errno.h>

static constexpr uint32_t WC_RNR_RETRY_EXCEEDED = 13;
static constexpr uint32_t WC_FATAL = 19;
static constexpr uint32_t WC_RESPONSE_TIMEOUT = 20;

static constexpr struct log_class NO_DELIVERY = { SYMPTOM_NO_DELIVERY, FINDING_PEER_UNRESPONSIVE };
static constexpr struct log_class NO_RECEIVE = { SYMPTOM_NO_RECEIVE, FINDING_RECEIVER_NOT_READY };
static constexpr struct log_class REJECTED = { SYMPTOM_REJECTED, FINDING_CONNECTION_REJECTED };
static constexpr struct log_class INVALID = { SYMPTOM_PROTOCOL, FINDING_REQUEST_INVALID };
static constexpr struct log_class ADAPTER = { SYMPTOM_ADAPTER, FINDING_ADAPTER_FAILED };
static constexpr struct log_class ALLOCATION = { SYMPTOM_RESOURCE, FINDING_ALLOCATION_FAILED };
static constexpr struct log_class SETUP = { SYMPTOM_SETUP, FINDING_SETUP_FAILED };
static constexpr struct log_class UNUSABLE = { SYMPTOM_SETUP, FINDING_DEVICE_UNUSABLE };
static constexpr struct log_class CONSEQUENCE = { SYMPTOM_CONSEQUENCE, FINDING_QPS_BROKEN };

static struct log_class classify_completion(uint32_t status)
{
	switch (status) {
	case WC_FLUSHED:
		return CONSEQUENCE;
	case WC_RETRY_EXCEEDED:
	case WC_RESPONSE_TIMEOUT:
		return NO_DELIVERY;
	case WC_RNR_RETRY_EXCEEDED:
		return NO_RECEIVE;
	case WC_FATAL:
		return ADAPTER;
	default:
		return INVALID;
	}
}

static struct log_class classify_call(const struct log_record *record)
{
	uint32_t operation = record->numbers[LOG_OPERATION], error = record->numbers[LOG_ERRNO];

	if (operation == OPERATION_REG_MR && record->kind == LOG_KIND_CALL &&
	    !record->from_kernel && (!error || error == ENOMEM || error == EPERM))
		return (struct log_class){ SYMPTOM_RESOURCE, FINDING_MEMLOCK_LIMIT };
	/* On RoCE these resolve the peer's MAC address, so they also fail if it does not answer. */
	if ((operation == OPERATION_MODIFY_QP || operation == OPERATION_CREATE_AH) && !error)
		return (struct log_class){ SYMPTOM_SETUP | SYMPTOM_NO_DELIVERY,
					   FINDING_SETUP_FAILED };
	switch (error) {
	case ETIMEDOUT:
		return record->kind == LOG_KIND_FIRMWARE_COMMAND ? ADAPTER : NO_DELIVERY;
	case ENETUNREACH:
	case EHOSTUNREACH:
		return NO_DELIVERY;
	case ECONNREFUSED:
		return REJECTED;
	case ECONNRESET:
		return (struct log_class){ SYMPTOM_NO_DELIVERY | SYMPTOM_REJECTED,
					   FINDING_SETUP_FAILED };
	case ENOMEM:
	case EAGAIN:
	case ENOSPC:
		return ALLOCATION;
	default:
		break;
	}
	switch (operation) {
	case OPERATION_REG_MR:
	case OPERATION_CREATE:
		return error == EINVAL ? SETUP : ALLOCATION;
	case OPERATION_OPEN:
		return UNUSABLE;
	case OPERATION_POST:
	case OPERATION_DESTROY:
		return CONSEQUENCE;
	default:
		return SETUP;
	}
}

static struct log_class classify_event(uint32_t event)
{
	switch (event) {
	case EVENT_DEVICE_FATAL:
	case EVENT_PORT_ERR:
	case EVENT_GID_CHANGE:
		return ADAPTER;
	default:
		return INVALID;
	}
}

static struct log_class classify_kind(const struct log_record *record)
{
	switch (record->kind) {
	case LOG_KIND_COMPLETION:
		return log_has(record, LOG_STATUS) ?
			       classify_completion(record->numbers[LOG_STATUS]) :
			       CONSEQUENCE;
	case LOG_KIND_CALL:
	case LOG_KIND_FIRMWARE_COMMAND:
		return classify_call(record);
	case LOG_KIND_CM:
		if (record->numbers[LOG_CM_EVENT] == CM_EVENT_REJECTED)
			return REJECTED;
		return record->numbers[LOG_CM_EVENT] == CM_EVENT_DEVICE_REMOVAL ? ADAPTER :
										  NO_DELIVERY;
	case LOG_KIND_ASYNC:
		return classify_event(record->numbers[LOG_EVENT]);
	case LOG_KIND_LINK_DOWN:
	case LOG_KIND_HEALTH:
		return ADAPTER;
	case LOG_KIND_PROVIDER:
	case LOG_KIND_FALLBACK:
	case LOG_KIND_DEVICE:
		return UNUSABLE;
	case LOG_KIND_TIMEOUT:
		return NO_DELIVERY;
	default:
		return SETUP;
	}
}

struct log_class classify_log_error(const struct log_record *record)
{
	switch (record->numbers[LOG_TOPIC]) {
	case TOPIC_MEMLOCK:
		return (struct log_class){ SYMPTOM_RESOURCE, FINDING_MEMLOCK_LIMIT };
	case TOPIC_ADAPTER_LIMIT:
		return (struct log_class){ SYMPTOM_RESOURCE, FINDING_ADAPTER_LIMIT };
	case TOPIC_LINK_LAYER:
		return (struct log_class){ SYMPTOM_SETUP, FINDING_LINK_LAYERS_MIXED };
	case TOPIC_UNRESPONSIVE_PEER:
		return NO_DELIVERY;
	default:
		return classify_kind(record);
	}
}
