// SPDX-License-Identifier: MIT
/* Rebuilds RDMA netlink messages from the attributes that may stay, so that no other byte does. */
#include <sys/socket.h>

#include "base/number.h"
#include "redact/internal.h"
#include "source/nldev/attrs.h"

/* How a key spells the value of CHARDEV_TYPE, "uverbs". */
#define UVERBS_ARGUMENT "69=x75766572627300"

enum treatment : uint8_t {
	UNDECIDED,
	DROP,
	NUMBER, /* This, TEXT and NEST stay. */
	TEXT,
	NEST,
	NAME,
	GUID,
	SUBNET,
	LID,
	SOCKET,
	DETAILS,
};

#define A(name, treatment) [NLDEV_##name] = (treatment)

/* clang-format off */
static const enum treatment treatments[NLDEV_ATTRIBUTE_COUNT] = {
	A(DEV_NAME, NAME), A(NDEV_NAME, NAME), A(PARENT_NAME, NAME),
	A(NODE_GUID, GUID), A(SYS_IMAGE_GUID, GUID), A(SUBNET_PREFIX, SUBNET),
	A(LID, LID), A(SM_LID, LID), A(RES_SRC_ADDR, SOCKET), A(RES_DST_ADDR, SOCKET),
	A(DRIVER, DETAILS),

	A(RES_RKEY, DROP), A(RES_LKEY, DROP), A(RES_IOVA, DROP), A(RES_LOCAL_DMA_LKEY, DROP),
	A(RES_UNSAFE_GLOBAL_RKEY, DROP), A(RES_RAW, DROP), A(NET_NS_FD, DROP),
	/* These stay only within DRIVER, as add_details() decides. */
	A(DRIVER_ENTRY, DROP), A(DRIVER_STRING, DROP), A(DRIVER_PRINT_TYPE, DROP),
	A(DRIVER_S32, DROP), A(DRIVER_U32, DROP), A(DRIVER_S64, DROP), A(DRIVER_U64, DROP),

	A(FW_VERSION, TEXT), A(RES_SUMMARY_ENTRY_NAME, TEXT), A(RES_KERN_NAME, TEXT),
	A(LINK_TYPE, TEXT), A(DEV_PROTOCOL, TEXT), A(CHARDEV_TYPE, TEXT), A(CHARDEV_NAME, TEXT),
	A(STAT_HWCOUNTER_ENTRY_NAME, TEXT), A(RES_SUBTYPE, TEXT),

	A(RES_SUMMARY, NEST), A(RES_SUMMARY_ENTRY, NEST), A(RES_QP, NEST), A(RES_QP_ENTRY, NEST),
	A(RES_CM_ID, NEST), A(RES_CM_ID_ENTRY, NEST), A(RES_CQ, NEST), A(RES_CQ_ENTRY, NEST),
	A(RES_MR, NEST), A(RES_MR_ENTRY, NEST), A(RES_PD, NEST), A(RES_PD_ENTRY, NEST),
	A(RES_CTX, NEST), A(RES_CTX_ENTRY, NEST), A(RES_SRQ, NEST), A(RES_SRQ_ENTRY, NEST),
	A(STAT_COUNTER, NEST), A(STAT_COUNTER_ENTRY, NEST), A(STAT_HWCOUNTERS, NEST),
	A(STAT_HWCOUNTER_ENTRY, NEST), A(FRMR_POOLS, NEST), A(FRMR_POOL_ENTRY, NEST),
	A(FRMR_POOL_KEY, NEST),

	A(DEV_INDEX, NUMBER), A(PORT_INDEX, NUMBER), A(CAP_FLAGS, NUMBER), A(LMC, NUMBER),
	A(PORT_STATE, NUMBER), A(PORT_PHYS_STATE, NUMBER), A(DEV_NODE_TYPE, NUMBER),
	A(NDEV_INDEX, NUMBER), A(DEV_DIM, NUMBER), A(DEV_TYPE, NUMBER), A(NAME_ASSIGN_TYPE, NUMBER),
	A(CHARDEV_ABI, NUMBER), A(CHARDEV, NUMBER), A(UVERBS_DRIVER_ID, NUMBER),
	A(EVENT_TYPE, NUMBER), A(DRIVER_DETAILS, NUMBER), A(RES_SUMMARY_ENTRY_CURR, NUMBER),
	A(RES_LQPN, NUMBER), A(RES_RQPN, NUMBER), A(RES_RQ_PSN, NUMBER), A(RES_SQ_PSN, NUMBER),
	A(RES_PATH_MIG_STATE, NUMBER), A(RES_TYPE, NUMBER), A(RES_STATE, NUMBER), A(RES_PID, NUMBER),
	A(RES_PS, NUMBER), A(RES_CQE, NUMBER), A(RES_USECNT, NUMBER), A(RES_POLL_CTX, NUMBER),
	A(RES_MRLEN, NUMBER), A(RES_PDN, NUMBER), A(RES_CQN, NUMBER), A(RES_MRN, NUMBER),
	A(RES_CM_IDN, NUMBER), A(RES_CTXN, NUMBER), A(RES_SRQN, NUMBER), A(MIN_RANGE, NUMBER),
	A(MAX_RANGE, NUMBER), A(SYS_NETNS_MODE, NUMBER), A(SYS_COPY_ON_FORK, NUMBER),
	A(SYS_PRIVILEGED_QKEY_MODE, NUMBER), A(SYS_MONITOR_MODE, NUMBER), A(STAT_MODE, NUMBER),
	A(STAT_RES, NUMBER), A(STAT_AUTO_MODE_MASK, NUMBER), A(STAT_COUNTER_ID, NUMBER),
	A(STAT_HWCOUNTER_ENTRY_VALUE, NUMBER), A(STAT_HWCOUNTER_INDEX, NUMBER),
	A(STAT_HWCOUNTER_DYNAMIC, NUMBER), A(STAT_OPCOUNTER_ENABLED, NUMBER),
	/* The key of a pool says what kind of MR it holds, and is no memory key. */
	A(FRMR_POOL_KEY_ATS, NUMBER), A(FRMR_POOL_KEY_ACCESS_FLAGS, NUMBER),
	A(FRMR_POOL_KEY_VENDOR_KEY, NUMBER), A(FRMR_POOL_KEY_KERNEL_VENDOR_KEY, NUMBER),
	A(FRMR_POOL_KEY_NUM_DMA_BLOCKS, NUMBER), A(FRMR_POOL_QUEUE_HANDLES, NUMBER),
	A(FRMR_POOL_MAX_IN_USE, NUMBER), A(FRMR_POOL_IN_USE, NUMBER),
	A(FRMR_POOLS_AGING_PERIOD, NUMBER), A(FRMR_POOL_PINNED_HANDLES, NUMBER),
	A(RES_SUMMARY_ENTRY_MAX, NUMBER),
};
/* clang-format on */

/* The details of drivers that are sizes, indexes and states. Others hold keys and addresses. */
static const char harmless_details[] =
	"odp implicit explicit arm_sn ba_pg_shift backlog buf_pg_shift cidx cons_index cq_depth "
	"cqe_size emss ext_sge_sge_cnt flushed in_use ird max_gs memsize ord pbl_hop_num pidx "
	"rq_max_gs rq_wqe_cnt size sq_max_gs sq_wqe_cnt srqn state vector wqe_cnt xrcdn";

struct rebuild {
	struct pseudonym_map *map;
	struct buf out;
};

static enum treatment get_treatment(uint64_t type)
{
	return type < NLDEV_ATTRIBUTE_COUNT ? treatments[type] : UNDECIDED;
}

bool attribute_has_rule(unsigned int type)
{
	return get_treatment(type) != UNDECIDED;
}

bool request_may_stay(const char *arguments)
{
	for (size_t length; *arguments == ' '; arguments += length) {
		const char *at = ++arguments;
		uint64_t type;

		length = strcspn(arguments, " ");
		if (is_listed("dump 97=x " UVERBS_ARGUMENT, arguments, length))
			continue;
		if (number_scan_digits(&at, 10, &type) || get_treatment(type) != NUMBER ||
		    *at++ != '=' || at + strspn(at, DECIMAL_DIGITS) != arguments + length)
			return false;
	}
	return !*arguments;
}

/* Returns where the attribute starts, for end_attribute(). */
static size_t begin_attribute(struct buf *out, const struct nlattr *original)
{
	size_t start = out->length;

	buf_add(out, original, sizeof(*original));
	return start;
}

static void end_attribute(struct buf *out, size_t start)
{
	uint16_t length = (uint16_t)(out->length - start);

	if (!out->failed)
		memcpy(out->data + start, &length, sizeof(length));
	buf_add_repeated(out, 0, MNL_ALIGN(out->length) - out->length);
}

/* The number is written as wide as the original. */
static void add_number(struct buf *out, const struct nlattr *original, uint64_t number)
{
	if (mnl_attr_get_payload_len(original) == sizeof(number))
		buf_add(out, &number, sizeof(number));
	else if (mnl_attr_get_payload_len(original) == sizeof(uint32_t))
		buf_add(out, &(uint32_t){ (uint32_t)number }, sizeof(uint32_t));
	else
		buf_add_char(out, (char)number);
}

static void add_text(struct buf *out, const struct nlattr *attr)
{
	buf_add(out, mnl_attr_get_str(attr), strlen(mnl_attr_get_str(attr)) + 1);
}

/* The family, the port and the address stay, and in AF_IB the P_Key. The rest becomes zeros. */
static void add_socket(struct rebuild *rebuild, const struct nlattr *attr)
{
	size_t length = mnl_attr_get_payload_len(attr);
	uint8_t input[32] = {}, output[32] = {};
	size_t used = length < sizeof(input) ? length : sizeof(input);
	sa_family_t family;

	memcpy(input, mnl_attr_get_payload(attr), used);
	memcpy(&family, input, sizeof(family));
	if (family == AF_INET) {
		memcpy(output, input, 8);
		pseudonymize_ipv4(rebuild->map, output + 4);
	} else if (family == AF_INET6 || family == AF_IB) {
		memcpy(output, input, 4);
		memcpy(output + 8, input + 8, 16);
		pseudonymize_gid(rebuild->map, output + 8);
		if (family == AF_IB)
			memcpy(output + 30, input + 30, 2);
	}
	buf_add(&rebuild->out, output, used);
	buf_add_repeated(&rebuild->out, 0, length - used);
}

static bool is_harmless(const struct nlattr *attr)
{
	return mnl_attr_get_type(attr) != NLDEV_DRIVER_STRING ||
	       is_listed(harmless_details, mnl_attr_get_str(attr), strlen(mnl_attr_get_str(attr)));
}

static void add_detail_part(struct buf *out, const struct nlattr *attr)
{
	size_t start = begin_attribute(out, attr);

	if (mnl_attr_get_type(attr) == NLDEV_DRIVER_STRING)
		add_text(out, attr);
	else
		add_number(out, attr, attr_get_number(attr));
	end_attribute(out, start);
}

/* Each detail is a name, an optional print type, optional padding and a value. */
static void add_details(struct buf *out, const struct nlattr *nest)
{
	const struct nlattr *name = nullptr, *print_type = nullptr;

	for (const struct nlattr *attr = nullptr; (attr = nest_next(nest, attr));) {
		unsigned int type = mnl_attr_get_type(attr);

		if (type == NLDEV_DRIVER_PRINT_TYPE) {
			print_type = attr;
		} else if (!name) {
			name = type == NLDEV_DRIVER_STRING ? attr : nullptr;
		} else if (type) {
			if (type >= NLDEV_DRIVER_STRING && type <= NLDEV_DRIVER_U64 &&
			    is_harmless(name) && is_harmless(attr)) {
				add_detail_part(out, name);
				if (print_type)
					add_detail_part(out, print_type);
				add_detail_part(out, attr);
			}
			name = print_type = nullptr;
		}
	}
}

static void add_attribute(struct rebuild *rebuild, const struct nlattr *attr)
{
	enum treatment treatment = get_treatment(mnl_attr_get_type(attr));
	struct buf *out = &rebuild->out;
	size_t start;

	if (treatment == UNDECIDED || treatment == DROP)
		return;
	start = begin_attribute(out, attr);
	switch (treatment) {
	case NUMBER:
		add_number(out, attr, attr_get_number(attr));
		break;
	case TEXT:
		add_text(out, attr);
		break;
	case NEST:
		for (const struct nlattr *inner = nullptr; (inner = nest_next(attr, inner));)
			add_attribute(rebuild, inner);
		break;
	case NAME:
		pseudonymize_name(rebuild->map, mnl_attr_get_str(attr), out);
		buf_add_char(out, '\0');
		break;
	case GUID:
		add_number(out, attr, pseudonymize_guid(rebuild->map, attr_get_number(attr)));
		break;
	case SUBNET:
		add_number(out, attr,
			   pseudonymize_subnet_prefix(rebuild->map, attr_get_number(attr)));
		break;
	case LID:
		add_number(out, attr,
			   pseudonymize_lid(rebuild->map, (uint32_t)attr_get_number(attr)));
		break;
	case SOCKET:
		add_socket(rebuild, attr);
		break;
	default:
		add_details(out, attr);
	}
	end_attribute(out, start);
}

/* @message has been checked. No pseudonym is longer than its original, so the result fits too. */
static void add_message(struct rebuild *rebuild, const struct nlmsghdr *message)
{
	struct nlmsghdr header = { 0, message->nlmsg_type, message->nlmsg_flags };
	struct buf *out = &rebuild->out;

	out->length = 0;
	buf_add(out, &header, sizeof(header));
	for (size_t at = MNL_NLMSG_HDRLEN; at < message->nlmsg_len;) {
		const struct nlattr *attr = (const void *)((const char *)message + at);

		add_attribute(rebuild, attr);
		at += MNL_ALIGN(attr->nla_len);
	}
	header.nlmsg_len = (uint32_t)out->length;
	if (!out->failed)
		memcpy(out->data, &header, sizeof(header));
}

int redact_messages(struct pseudonym_map *map, const void *bytes, size_t length,
		    const struct sink *sink, struct diag *diag)
{
	struct messages messages = { bytes, length };
	struct rebuild rebuild = { map };
	const struct nlmsghdr *message;
	struct attrs attrs;
	int err = 0;

	while (!err && (err = messages_next(&messages, &message, diag)) > 0) {
		err = attrs_parse_message(&attrs, message, 0, diag);
		if (err)
			break;
		add_message(&rebuild, message);
		err = rebuild.out.failed ?
			      diag_no_memory(diag) :
			      sink->write(rebuild.out.data, rebuild.out.length, sink->data);
	}
	buf_free(&rebuild.out);
	return err;
}
