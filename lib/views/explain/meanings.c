// SPDX-License-Identifier: MIT
/*
 * What each error means. Vendors publish no table of their own codes, so those get no meaning.
 * Each command reads the host and no process, so that it helps after the job has ended.
 */
#include <errno.h>

#include "views/explain/explain.h"

#define DOCTOR "rdmatool doctor", SCOPE_LINK
#define CHECK(name) "rdmatool doctor check " name, SCOPE_HOST
#define COUNTERS "rdmatool counters", SCOPE_LINK
#define GIDS "rdmatool gid", SCOPE_LINK
#define PORTS "rdmatool port", SCOPE_LINK
#define ALL_PORTS "rdmatool port", SCOPE_HOST
#define LIMITS "rdmatool res", SCOPE_HOST
#define KERNEL_LOG "dmesg | rdmatool explain", SCOPE_HOST

/* clang-format off */
static const struct explanation completions[] = {
	[0] = { "The work request succeeded." },
	[1] = { "The message did not fit: it was longer than the receive buffer that was posted here, or than the port allows.",
		SUSPECT_EITHER_END, PORTS },
	[2] = { "The adapter refused the work request as inconsistent with its QP.", SUSPECT_LOCAL, KERNEL_LOG },
	[4] = { "A buffer of the work request lies outside the memory region of its key, or the adapter could not reach it. With GPU memory, check ACS and the IOMMU.",
		SUSPECT_LOCAL, DOCTOR },
	[5] = { "The QP had already failed or been disconnected, and this work request was thrown away. It is a consequence: find the first other error, here or on the peer.",
		SUSPECT_EARLIER_ERROR },
	[6] = { "A memory window could not be bound, or a memory region could not be registered or invalidated.", SUSPECT_LOCAL },
	[7] = { "The peer answered with a packet that did not fit the request.", SUSPECT_PEER, COUNTERS },
	[8] = { "The peer's RDMA write with immediate data was refused here, because the memory region does not allow it.",
		SUSPECT_EITHER_END, COUNTERS },
	[9] = { "The peer refused the request as invalid: its QP does not allow the operation, its receive buffer was too short, or the two ends disagree in path MTU or read depth.",
		SUSPECT_EITHER_END, PORTS },
	[10] = { "The peer refused the remote key or address: the region was deregistered, does not cover the range, or does not allow the operation.",
		 SUSPECT_EITHER_END, COUNTERS },
	[11] = { "The peer could not complete a valid request, because of an error on its own side. Its log has the cause.", SUSPECT_PEER },
	[12] = { "No acknowledgement came, however often the packet was sent again. The peer's process or QP is gone, or packets are lost on the way: a link that is down, a wrong GID index or route, an MTU that does not fit, or congestion.",
		 SUSPECT_PEER_OR_NETWORK, DOCTOR },
	[13] = { "The peer had no receive posted for any retry. The network works; the peer's program is stopped, stuck or too slow.",
		 SUSPECT_PEER, COUNTERS },
	[16] = { "The peer aborted the operation.", SUSPECT_PEER },
	[19] = { "The adapter failed. The kernel's log has the cause.", SUSPECT_LOCAL, KERNEL_LOG },
	[20] = { "No response came in time.", SUSPECT_PEER_OR_NETWORK, DOCTOR },
	[21] = { "The adapter reported an error that verbs has no name for. The kernel's log may say more.", SUSPECT_UNKNOWN, KERNEL_LOG },
};

static const struct explanation rare_completion = {
	"This status belongs to reliable datagrams or to tag matching, which few programs use."
};

/* A record matches a row of its kind if it has each of the row's values. The first row applies. */
#define IS(which, value) { true, LOG_##which, value }
#define TOPIC(name) IS(TOPIC, TOPIC_##name)
#define EVENT(name) LOG_KIND_ASYNC, { IS(EVENT, EVENT_##name) }
#define CM_EVENT(name, ...) LOG_KIND_CM, { IS(CM_EVENT, CM_EVENT_##name), __VA_ARGS__ }
#define CALL(operation, ...) LOG_KIND_CALL, { IS(OPERATION, OPERATION_##operation), __VA_ARGS__ }
#define ERRNO(value) IS(ERRNO, value)

static const struct meaning_rule {
	enum log_kind kind;
	struct { bool used; enum log_number which; uint32_t value; } values[2];
	struct explanation explanation;
	bool needs_process; /* The row does not apply to the kernel's messages. */
} meanings[] = {
	{ LOG_KIND_COMPLETION, { TOPIC(UNRESPONSIVE_PEER) },
	  { "The peer did not respond. Likely its process is gone, or on EFA the security group lacks a rule that allows all traffic to and from itself.",
	    SUSPECT_PEER_OR_NETWORK, COUNTERS } },
	{ LOG_KIND_COMPLETION, { ERRNO(EHOSTUNREACH) },
	  { "The peer could not be reached. On EFA, likely the security group lacks a rule that allows all traffic to and from itself.",
	    SUSPECT_PEER_OR_NETWORK, COUNTERS } },
	{ LOG_KIND_COMPLETION, {},
	  { "A work request failed, but the log lacks its status or has one that is not known. If a CQE follows, paste all four of its rows.",
	    SUSPECT_UNKNOWN, DOCTOR } },

	{ EVENT(CQ_ERR), { "A completion queue overflowed, or the adapter could not write to it.", SUSPECT_LOCAL, DOCTOR } },
	{ EVENT(QP_FATAL), { "A QP failed in a way that no completion could report. The kernel's log may say more.", SUSPECT_LOCAL, KERNEL_LOG } },
	{ EVENT(QP_REQ_ERR), { "The peer sent a request that is invalid for the QP here, and has got REM_INV_REQ_ERR for it. Likely the two ends disagree in path MTU or read depth.",
			       SUSPECT_EITHER_END, PORTS } },
	{ EVENT(QP_ACCESS_ERR), { "The peer's read or write was refused here: for its key or address, for a packet that does not fit the path MTU, or because the adapter could not reach the memory. With GPU memory, check ACS and the IOMMU.",
				  SUSPECT_EITHER_END, DOCTOR } },
	{ EVENT(DEVICE_FATAL), { "The adapter failed or was reset. The kernel's log has the cause.", SUSPECT_LOCAL, KERNEL_LOG } },
	{ EVENT(GID_CHANGE), { "The port's GID table changed, because an address was added or removed. That likely caused any error that follows.",
			       SUSPECT_LOCAL, GIDS } },
	{ LOG_KIND_ASYNC, {}, { "The adapter reported an error of a queue outside any completion. The kernel's log may say more.", SUSPECT_UNKNOWN, KERNEL_LOG } },

	{ LOG_KIND_LINK_DOWN, { IS(EVENT, EVENT_PORT_ERR) },
	  { "The port's link went down. Every process that has the device open is told, whether or not it uses the port.", SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_LINK_DOWN, { TOPIC(CABLE) }, { "The cable was unplugged, or its module reports a fault.", SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_LINK_DOWN, {}, { "The link went down. A driver also logs this when the interface is configured, as at boot.", SUSPECT_LOCAL, DOCTOR } },

	{ CM_EVENT(REJECTED, IS(REJECT_REASON, REJECT_NO_LISTENER)),
	  { "The peer's host rejected the connection, because nothing listens on that address and port. The network works. Likely the server is not running, or listens on another port or on another rail's address.",
	    SUSPECT_PEER } },
	{ CM_EVENT(REJECTED, IS(REJECT_REASON, REJECT_STALE_CONNECTION)),
	  { "The peer still has an earlier connection to a QP of this number, and rejected the new one. A retry likely succeeds.", SUSPECT_PEER } },
	{ CM_EVENT(REJECTED, IS(REJECT_REASON, REJECT_BY_CONSUMER)),
	  { "The peer's program rejected the connection. The network works, and the peer's log has the cause.", SUSPECT_PEER } },
	{ CM_EVENT(REJECTED), { "The peer rejected the connection, so the network works. Likely nothing listens on that address and port.", SUSPECT_PEER } },
	{ CM_EVENT(ADDR_ERROR, ERRNO(ENODEV)), { "The route to the peer uses an interface that has no RDMA device.", SUSPECT_LOCAL, GIDS } },
	{ CM_EVENT(ADDR_ERROR), { "The peer's address could not be resolved. Likely no host answers ARP or neighbour discovery for it: the address is wrong, or the peer is down or on another rail.",
				  SUSPECT_PEER_OR_NETWORK, DOCTOR } },
	{ CM_EVENT(ROUTE_ERROR), { "No path to the peer was found. On InfiniBand, likely the subnet manager does not respond, or the two ports share no P_Key.",
				   SUSPECT_PEER_OR_NETWORK, DOCTOR } },
	{ CM_EVENT(UNREACHABLE), { "The peer did not answer the connection request. Likely RDMA packets are lost on the way, or the peer's program does not accept it.",
				   SUSPECT_PEER_OR_NETWORK, DOCTOR } },
	{ CM_EVENT(DEVICE_REMOVAL), { "The RDMA device was removed or reset under the connection.", SUSPECT_LOCAL, KERNEL_LOG } },
	{ CM_EVENT(MULTICAST_ERROR), { "A multicast group could not be joined, or has failed.", SUSPECT_UNKNOWN, DOCTOR } },
	{ LOG_KIND_CM, { ERRNO(ECONNREFUSED) }, { "The peer rejected the connection, so the network works. Likely nothing listens on that address and port.", SUSPECT_PEER } },
	{ LOG_KIND_CM, {}, { "A connection could not be established. The line does not show whether the peer rejected it or did not answer.",
			     SUSPECT_PEER_OR_NETWORK, DOCTOR } },

	{ LOG_KIND_CALL, { TOPIC(ADAPTER_LIMIT) }, { "The request exceeds a limit of the adapter.", SUSPECT_LOCAL, LIMITS } },
	{ CALL(MODIFY_QP, ERRNO(ETIMEDOUT)),
	  { "On RoCE, the peer or the gateway did not answer ARP or neighbour discovery on the interface of the chosen GID. Likely the two ends are on different rails or subnets, or the GID index is wrong.",
	    SUSPECT_PEER_OR_NETWORK, GIDS }, true },
	{ CALL(MODIFY_QP, ERRNO(ENETUNREACH)), { "There is no route to the peer from the address of the chosen GID.", SUSPECT_LOCAL, GIDS } },
	{ CALL(MODIFY_QP, ERRNO(EHOSTUNREACH)), { "The peer cannot be reached from the address of the chosen GID.", SUSPECT_PEER_OR_NETWORK, GIDS } },
	{ CALL(MODIFY_QP, ERRNO(ENODEV)), { "Likely the interface of the chosen GID belongs to another network namespace, or is gone.", SUSPECT_LOCAL, GIDS }, true },
	{ CALL(MODIFY_QP, ERRNO(ENODATA)), { "The chosen GID index is unused. A GID moves when its address is removed and added again.", SUSPECT_LOCAL, GIDS } },
	{ CALL(MODIFY_QP, ERRNO(EINVAL)),
	  { "An attribute does not fit the port. Likely the GID index is unused or of another IP version than the peer's, or an InfiniBand port is paired with a RoCE port.",
	    SUSPECT_EITHER_END, DOCTOR }, true },
	{ LOG_KIND_CALL, { ERRNO(EREMOTEIO) }, { "The firmware refused the command. Its vendor can interpret the syndrome.", SUSPECT_UNKNOWN, DOCTOR } },
	{ CALL(MODIFY_QP), { "The QP could not be connected, or its state could not be changed.", SUSPECT_UNKNOWN, DOCTOR } },
	{ CALL(CREATE_AH), { "The address of the peer could not be resolved. The cause may be the GID index, the route, or the program's own attributes.",
			     SUSPECT_UNKNOWN, GIDS } },
	{ LOG_KIND_CALL, { TOPIC(MEMLOCK), ERRNO(ENOMEM) }, { "The memory could not be pinned, likely because the process has reached the memlock limit that the line shows.",
							      SUSPECT_LOCAL, CHECK("memlock") } },
	{ CALL(REG_MR, ERRNO(ENOMEM)), { "The memory could not be pinned, likely because the process has reached its memlock limit. If the adapter is out of memory keys instead, the kernel's log says so.",
					 SUSPECT_LOCAL, CHECK("memlock") }, true },
	{ CALL(REG_MR, ERRNO(EPERM)), { "The process may not pin memory: its memlock limit is likely 0.", SUSPECT_LOCAL, CHECK("memlock") }, true },
	{ CALL(REG_MR, ERRNO(EFAULT)), { "The kernel cannot pin that address. Likely it is GPU memory, and a peer memory module or dma-buf is missing.",
					 SUSPECT_LOCAL, CHECK("gpu-memory") } },
	{ CALL(REG_MR, ERRNO(EOPNOTSUPP)), { "The driver cannot register this kind of memory. Likely it is GPU memory, and the kernel or the GPU's driver lacks dma-buf.",
					     SUSPECT_LOCAL, CHECK("gpu-memory") } },
	{ CALL(REG_MR, ERRNO(EAGAIN)), { "The process's rdma cgroup has likely reached its limit of objects.", SUSPECT_LOCAL, CHECK("cgroup") }, true },
	{ CALL(REG_MR, ERRNO(0)), { "The memory could not be registered. The line has no errno; the likely cause is the memlock limit.", SUSPECT_LOCAL, CHECK("memlock") }, true },
	{ CALL(REG_MR), { "The memory could not be registered.", SUSPECT_LOCAL, DOCTOR } },
	{ CALL(CREATE, ERRNO(ENOMEM)), { "The object could not be created, likely because the process has reached its memlock limit. If the adapter is out of such objects instead, the kernel's log says so.",
					 SUSPECT_LOCAL, CHECK("memlock") }, true },
	{ CALL(CREATE, ERRNO(EAGAIN)), { "The process's rdma cgroup has likely reached its limit of objects.", SUSPECT_LOCAL, CHECK("cgroup") }, true },
	{ CALL(CREATE, ERRNO(EINVAL)), { "The object could not be created. Likely a size or a feature that the program requested exceeds what the adapter has.", SUSPECT_LOCAL, DOCTOR } },
	{ CALL(CREATE), { "The object could not be created.", SUSPECT_LOCAL, DOCTOR } },
	{ CALL(OPEN), { "No device could be opened. Likely its node in /dev/infiniband is missing or not permitted, as in a container, or a module or provider is missing.",
			SUSPECT_LOCAL, DOCTOR } },
	{ CALL(RESOLVE), { "The peer's address could not be resolved. Likely there is no route to it through an interface that has an RDMA device.", SUSPECT_LOCAL, GIDS } },
	{ CALL(BIND, ERRNO(EADDRINUSE)), { "Another listener has that address and port.", SUSPECT_LOCAL, "rdmatool res show cm_id state LISTEN" } },
	{ CALL(BIND), { "The address could not be bound. Likely no interface with an RDMA device has it.", SUSPECT_LOCAL, GIDS } },
	{ CALL(CONNECT), { "A connection could not be established.", SUSPECT_UNKNOWN, DOCTOR } },
	{ CALL(POST, ERRNO(ENOMEM)), { "The work queue is full: the program posted more requests than it has room for.", SUSPECT_LOCAL } },
	{ CALL(POST), { "A work request was refused. Likely its QP had already failed, or the request does not fit the QP.", SUSPECT_LOCAL } },
	{ CALL(DESTROY), { "An object could not be released. That likely follows from an earlier error, or the object is still in use.", SUSPECT_EARLIER_ERROR } },
	{ LOG_KIND_CALL, {}, { "The call failed. The kernel's log may say more.", SUSPECT_UNKNOWN, KERNEL_LOG } },

	{ LOG_KIND_FIRMWARE_COMMAND, { TOPIC(ADAPTER_LIMIT), IS(OPERATION, OPERATION_REG_MR) },
	  { "The adapter is out of memory keys, so its firmware refused another. Programs get ENOMEM for that, but it is no limit of theirs.", SUSPECT_LOCAL, LIMITS } },
	{ LOG_KIND_FIRMWARE_COMMAND, { TOPIC(ADAPTER_LIMIT) },
	  { "The adapter is out of such objects, so its firmware refused another. That can happen below the maximum that the device reports.", SUSPECT_LOCAL, LIMITS } },
	{ LOG_KIND_FIRMWARE_COMMAND, { TOPIC(NO_RESPONSE) }, { "The firmware did not complete a command in time. Likely it is overloaded or has stopped.", SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_FIRMWARE_COMMAND, {}, { "A command to the firmware failed. Its vendor can interpret the status and the syndrome.", SUSPECT_LOCAL, DOCTOR } },

	{ LOG_KIND_HEALTH, { TOPIC(NO_RESPONSE) }, { "The adapter's firmware has stopped responding. The adapter likely needs a reset.", SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_HEALTH, { TOPIC(TEMPERATURE) }, { "The adapter or its module is too hot, and may shut down.", SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_HEALTH, { TOPIC(POWER) }, { "The PCIe slot advertises less power than the adapter needs.", SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_HEALTH, {}, { "The adapter's firmware reports a fault, or is being reset.", SUSPECT_LOCAL, DOCTOR } },

	{ LOG_KIND_PROVIDER, { TOPIC(VERSION) }, { "The versions of the library or provider, the kernel's driver and the firmware do not match. In a container, likely its rdma-core does not fit the host's driver.",
						   SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_PROVIDER, { TOPIC(GPU_MEMORY) }, { "The adapter cannot access GPU memory. Likely a peer memory module or dma-buf is missing.", SUSPECT_LOCAL, CHECK("gpu-memory") } },
	{ LOG_KIND_PROVIDER, {}, { "A library or a provider of verbs could not be loaded. Likely it is not installed where the program runs.", SUSPECT_LOCAL, DOCTOR } },

	{ LOG_KIND_FALLBACK, {}, { "The library does not use this RDMA transport. Unless it has another, it falls back to TCP, which is much slower.", SUSPECT_LOCAL, DOCTOR } },

	{ LOG_KIND_DEVICE, { TOPIC(NO_DEVICE) }, { "The program found no usable RDMA device. Likely a device node, a provider or an active port is missing, or a setting selects none.",
						   SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_DEVICE, { TOPIC(DEVICE_NODE) }, { "The device's node in /dev/infiniband is missing or not permitted, as in a container that was not given it.", SUSPECT_LOCAL, DOCTOR } },
	{ LOG_KIND_DEVICE, { TOPIC(PORT_DOWN) }, { "The port is not active, so the program cannot use it.", SUSPECT_LOCAL, PORTS } },
	{ LOG_KIND_DEVICE, { TOPIC(GID) }, { "The port has no GID that the program can use. Likely its interface has no address, or the GID index is wrong.", SUSPECT_LOCAL, GIDS } },
	{ LOG_KIND_DEVICE, { TOPIC(NOT_AVAILABLE) },
	  { "UCX cannot use the device or transport that was requested. Likely the port is down or absent, or UCX_IB_GID_INDEX names an unused GID index.", SUSPECT_LOCAL, GIDS } },
	{ LOG_KIND_DEVICE, {}, { "A device or a port could not be used. The message has the reason.", SUSPECT_UNKNOWN, DOCTOR } },

	{ LOG_KIND_CONFIG, { TOPIC(MIXED_TRANSPORTS) },
	  { "The two ends expect different kinds of connection. Likely some ranks use RDMA and others sockets, because one host has no usable device.", SUSPECT_EITHER_END, DOCTOR } },
	{ LOG_KIND_CONFIG, { TOPIC(LINK_LAYER) }, { "The job uses InfiniBand and RoCE ports together, which cannot reach each other. Select ports of one link layer.",
						    SUSPECT_EITHER_END, ALL_PORTS } },
	{ LOG_KIND_CONFIG, { TOPIC(GID) }, { "The two ends use GIDs of different types or IP versions.", SUSPECT_EITHER_END, GIDS } },
	{ LOG_KIND_CONFIG, { TOPIC(PKEY) }, { "The port does not have the P_Key that was requested.", SUSPECT_LOCAL, "rdmatool pkey", SCOPE_LINK } },
	{ LOG_KIND_CONFIG, { TOPIC(MEMLOCK) }, { "The memlock limit is likely too low for the memory that the program registers.", SUSPECT_LOCAL, CHECK("memlock") } },

	{ LOG_KIND_TIMEOUT, { TOPIC(UD) },
	  { "UD packets, with which UCX also sets up its connections, were not acknowledged. Likely they are lost on the way or exceed an MTU, or the peer's process is stopped or gone.",
	    SUSPECT_PEER_OR_NETWORK, DOCTOR } },
	{ LOG_KIND_TIMEOUT, {}, { "The peer did not respond in time. Likely packets are lost on the way, or the peer is stopped or gone.", SUSPECT_PEER_OR_NETWORK, DOCTOR } },
};

static const struct explanation ofi_completion = {
	"A request of libfabric, which carries NCCL on EFA, failed. The message gives the provider's reason in words.",
	SUSPECT_UNKNOWN, DOCTOR
};

static const struct explanation unclassified = {
	"The RDMA code of a library or driver reports a failure. The message has the reason.", SUSPECT_UNKNOWN, DOCTOR
};
/* clang-format on */

static bool matches_meaning(const struct log_record *record, const struct meaning_rule *meaning)
{
	for (size_t i = 0; i < ARRAY_SIZE(meaning->values); i++)
		if (meaning->values[i].used &&
		    record->numbers[meaning->values[i].which] != meaning->values[i].value)
			return false;
	return record->kind == meaning->kind && !(meaning->needs_process && record->from_kernel);
}

const struct explanation *find_explanation(const struct log_record *record)
{
	uint32_t status = record->numbers[LOG_STATUS], errno_value = record->numbers[LOG_ERRNO];
	struct log_record key = *record;

	if (log_has(record, LOG_STATUS))
		return status < ARRAY_SIZE(completions) && completions[status].meaning ?
			       &completions[status] :
			       &rare_completion;
	/* Both calls resolve the peer's address, and these errnos come from that. */
	if (key.numbers[LOG_OPERATION] == OPERATION_CREATE_AH &&
	    (errno_value == ETIMEDOUT || errno_value == ENETUNREACH ||
	     errno_value == EHOSTUNREACH || errno_value == ENODEV || errno_value == ENODATA))
		key.numbers[LOG_OPERATION] = OPERATION_MODIFY_QP;
	for (const struct meaning_rule *meaning = meanings;
	     meaning < meanings + ARRAY_SIZE(meanings); meaning++) {
		if (!matches_meaning(&key, meaning))
			continue;
		return record->kind == LOG_KIND_COMPLETION && !meaning->values->used &&
				       *record->texts[LOG_CALL] ?
			       &ofi_completion :
			       &meaning->explanation;
	}
	return &unclassified;
}
