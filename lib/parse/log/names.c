// SPDX-License-Identifier: MIT
/* The names of the values in a record. */
#include <errno.h>
#include <strings.h>

#include "base/number.h"
#include "parse/log/message.h"

/* clang-format off */
const struct name log_kinds[] = {
	{ LOG_KIND_COMPLETION, "completion" }, { LOG_KIND_CALL, "call" }, { LOG_KIND_CM, "cm" },
	{ LOG_KIND_ASYNC, "async" }, { LOG_KIND_LINK_DOWN, "link-down" },
	{ LOG_KIND_FIRMWARE_COMMAND, "firmware-command" }, { LOG_KIND_HEALTH, "health" },
	{ LOG_KIND_PROVIDER, "provider" }, { LOG_KIND_FALLBACK, "fallback" }, { LOG_KIND_DEVICE, "device" },
	{ LOG_KIND_CONFIG, "config" }, { LOG_KIND_TIMEOUT, "timeout" }, { LOG_KIND_OTHER, "other" },
	{},
};

const struct name log_evidence_kinds[] = {
	{ LOG_KIND_GID_CHANGE, "gid-change" }, { LOG_KIND_LINK_UP, "link-up" },
	{ LOG_KIND_NETDEV_DOWN, "netdev-down" }, { LOG_KIND_RECONNECTING, "reconnecting" },
	{ LOG_KIND_RECONNECTED, "reconnected" }, { LOG_KIND_PROCESS_EXIT, "process-exit" },
	{},
};

const struct name wc_statuses[] = {
	{ 0, "SUCCESS" }, { 1, "LOC_LEN_ERR" }, { 2, "LOC_QP_OP_ERR" }, { 3, "LOC_EEC_OP_ERR" },
	{ 4, "LOC_PROT_ERR" }, { 5, "WR_FLUSH_ERR" }, { 6, "MW_BIND_ERR" }, { 7, "BAD_RESP_ERR" },
	{ 8, "LOC_ACCESS_ERR" }, { 9, "REM_INV_REQ_ERR" }, { 10, "REM_ACCESS_ERR" }, { 11, "REM_OP_ERR" },
	{ 12, "RETRY_EXC_ERR" }, { 13, "RNR_RETRY_EXC_ERR" }, { 14, "LOC_RDD_VIOL_ERR" },
	{ 15, "REM_INV_RD_REQ_ERR" }, { 16, "REM_ABORT_ERR" }, { 17, "INV_EECN_ERR" },
	{ 18, "INV_EEC_STATE_ERR" }, { 19, "FATAL_ERR" }, { 20, "RESP_TIMEOUT_ERR" }, { 21, "GENERAL_ERR" },
	{ 22, "TM_ERR" }, { 23, "TM_RNDV_INCOMPLETE" },
	{},
};

const struct name wc_descriptions[] = {
	{ 1, "local length error" }, { 2, "local QP operation error" }, { 4, "local protection error" },
	{ 5, "Work Request Flushed Error" }, { 5, "WR flushed" }, { 6, "memory bind operation error" },
	{ 6, "memory management operation error" }, { 7, "bad response error" }, { 8, "local access error" },
	{ 9, "remote invalid request error" }, { 10, "remote access error" }, { 11, "remote operation error" },
	{ 12, "transport retry counter exceeded" }, { 13, "RNR retry counter exceeded" },
	{ 17, "invalid EE context number" }, { 18, "invalid EE context state" }, { 20, "response timeout error" },
	{},
};

#define EVENT(name) { EVENT_##name, #name }
const struct name async_events[] = {
	EVENT(CQ_ERR), EVENT(QP_FATAL), EVENT(QP_REQ_ERR), EVENT(QP_ACCESS_ERR), EVENT(PATH_MIG_ERR),
	EVENT(DEVICE_FATAL), EVENT(PORT_ACTIVE), EVENT(PORT_ERR), EVENT(SRQ_ERR), EVENT(GID_CHANGE), EVENT(WQ_FATAL),
	{},
};

#define CM_EVENT(name) { CM_EVENT_##name, #name }
const struct name cm_events[] = {
	CM_EVENT(ADDR_ERROR), CM_EVENT(ROUTE_ERROR), CM_EVENT(CONNECT_ERROR), CM_EVENT(UNREACHABLE),
	CM_EVENT(REJECTED), CM_EVENT(DEVICE_REMOVAL), CM_EVENT(MULTICAST_ERROR),
	{},
};

#define ERRNO(name) { name, #name }
const struct name errno_names[] = {
	ERRNO(EPERM), ERRNO(ENOENT), ERRNO(EIO), ERRNO(ENXIO), ERRNO(EAGAIN), ERRNO(ENOMEM), ERRNO(EACCES),
	ERRNO(EFAULT), ERRNO(EBUSY), ERRNO(EEXIST), ERRNO(ENODEV), ERRNO(EINVAL), ERRNO(EMFILE), ERRNO(ENOSPC),
	ERRNO(ENOSYS), ERRNO(ENODATA), ERRNO(EPROTONOSUPPORT), ERRNO(EOPNOTSUPP), ERRNO(EADDRINUSE),
	ERRNO(EADDRNOTAVAIL), ERRNO(ENETUNREACH), ERRNO(ECONNRESET), ERRNO(ETIMEDOUT), ERRNO(ECONNREFUSED),
	ERRNO(EHOSTUNREACH), ERRNO(EREMOTEIO),
	{},
};

/* Parts of the names of functions and firmware commands. The first that a name has applies. */
static const struct name operation_parts[] = {
	{ OPERATION_DESTROY, "destroy" }, { OPERATION_DESTROY, "dereg" }, { OPERATION_DESTROY, "dealloc" },
	{ OPERATION_DESTROY, "close" }, { OPERATION_DESTROY, "disconnect" }, { OPERATION_DESTROY, "2rst" },
	{ OPERATION_QUERY, "query" },
	{ OPERATION_CREATE_AH, "create_ah" }, { OPERATION_CREATE_AH, "av_insert" },
	{ OPERATION_REG_MR, "reg_mr" }, { OPERATION_REG_MR, "dmabuf_mr" }, { OPERATION_REG_MR, "mr_reg" },
	{ OPERATION_REG_MR, "umem_reg" }, { OPERATION_REG_MR, "rdma_reg" }, { OPERATION_REG_MR, "create_mkey" },
	{ OPERATION_MODIFY_QP, "modify_qp" }, { OPERATION_MODIFY_QP, "qp_modify" }, { OPERATION_MODIFY_QP, "obj_modify" },
	{ OPERATION_MODIFY_QP, "2init_qp" }, { OPERATION_MODIFY_QP, "2rtr_qp" }, { OPERATION_MODIFY_QP, "2rts_qp" },
	{ OPERATION_OPEN, "open_device" }, { OPERATION_OPEN, "get_device" }, { OPERATION_OPEN, "rdma_create_event" },
	{ OPERATION_OPEN, "create_id" }, { OPERATION_OPEN, "getinfo" }, { OPERATION_OPEN, "fi_fabric" },
	{ OPERATION_RESOLVE, "resolve" }, { OPERATION_RESOLVE, "getaddrinfo" }, { OPERATION_RESOLVE, "create_ep" },
	{ OPERATION_BIND, "bind_addr" }, { OPERATION_BIND, "listen" },
	{ OPERATION_CONNECT, "connect" }, { OPERATION_CONNECT, "accept" }, { OPERATION_CONNECT, "ep_create" },
	{ OPERATION_CREATE, "create" }, { OPERATION_CREATE, "alloc" }, { OPERATION_CREATE, "_open" },
	{ OPERATION_CREATE, "fi_endpoint" }, { OPERATION_CREATE, "fi_domain" }, { OPERATION_CREATE, "fi_enable" },
	{ OPERATION_POST, "post" }, { OPERATION_POST, "send" }, { OPERATION_POST, "recv" },
	{ OPERATION_POST, "fi_write" }, { OPERATION_POST, "fi_read" },
	{},
};
/* clang-format on */

struct log_record log_record_init(enum log_kind kind)
{
	struct log_record record = { kind, .message = "" };

	for (int i = 0; i < LOG_TEXTS; i++)
		record.texts[i] = "";
	return record;
}

enum log_operation log_find_operation(const char *name)
{
	const struct name *part = operation_parts;

	while (part->name && !strcasestr(name, part->name))
		part++;
	return (enum log_operation)part->value;
}

bool log_parse_status(const char *text, uint32_t *status)
{
	const struct name *name;
	uint64_t number;

	if (!strncasecmp(text, "IBV_WC_", 7) || !strncasecmp(text, "IB_WC_", 6))
		text = strchr(text + 4, '_') + 1;
	name = name_find(wc_statuses, text) ?: name_find(wc_descriptions, text);
	if (!name && !number_parse(text, WC_STATUS_MAX, &number))
		name = &wc_statuses[number];
	*status = name ? (uint32_t)name->value : 0;
	return name;
}
