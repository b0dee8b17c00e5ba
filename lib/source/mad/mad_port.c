// SPDX-License-Identifier: MIT
#include "source/mad/mad_port.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/exhaustion.h"
#include "source/mad/libibumad.h"

#ifdef HAVE_LIBIBUMAD

/* VL15 has no flow control, so one SMP may be lost. Each further try could raise an M_Key trap. */
static constexpr int TIMEOUT_MS = 1000;
static constexpr int RETRY_COUNT = 1;
/* The kernel reports the timeout before this. */
static constexpr uint64_t RECEIVE_TIMEOUT = (RETRY_COUNT + 2) * TIMEOUT_MS * MILLISECOND;
static constexpr int GSI_QP = 1;
static constexpr int GSI_QKEY = (int)0x80010000;
static constexpr int LID_PERMISSIVE = 0xffff;

struct mad_port {
	struct libibumad library;
	int fd;
	int directed_agent, lid_routed_agent, performance_agent;
};

/* libibumad would print a warning if this file were missing. */
static bool is_module_loaded(void)
{
	AUTO_CLOSE int fd = open(IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE, O_RDONLY | O_CLOEXEC);

	return fd >= 0 || errno != ENOENT;
}

/* umad_open_port() gives EINVAL if the port has no umad device, and EIO if open() fails. */
static enum mad_access classify_open_failure(int result, int open_errno)
{
	if (result == -EIO && (open_errno == EACCES || open_errno == EPERM))
		return MAD_ACCESS_NO_PERMISSION;
	if (result == -EINVAL || (result == -EIO && open_errno == ENOENT))
		return MAD_ACCESS_NO_NODE;
	exhaustion_record(-open_errno);
	return MAD_ACCESS_FAILED;
}

static enum mad_access register_agents(struct mad_port *port)
{
	typeof(umad_register) *register_agent = port->library.umad_register;

	port->directed_agent = register_agent(port->fd, MAD_CLASS_DIRECTED, 1, 0, nullptr);
	if (port->directed_agent < 0)
		return errno == EPROTONOSUPPORT ? MAD_ACCESS_NO_QP0 : MAD_ACCESS_FAILED;
	port->lid_routed_agent = register_agent(port->fd, MAD_CLASS_LID_ROUTED, 1, 0, nullptr);
	/* An SMI sub-device has no QP 1, and then only the counters are missing. */
	port->performance_agent = register_agent(port->fd, MAD_CLASS_PERFORMANCE, 1, 0, nullptr);
	return MAD_ACCESS_USABLE;
}

enum mad_access mad_port_open(struct mad_port **ret_port, const char *device, uint32_t number)
{
	struct mad_port port;
	enum mad_access access;

	if (!is_module_loaded())
		return MAD_ACCESS_NO_MODULE;
	if (!libibumad_load(&port.library))
		return MAD_ACCESS_NO_LIBRARY;
	port.fd = port.library.umad_open_port(device, (int)number);
	if (port.fd < 0)
		return classify_open_failure(port.fd, errno);
	access = register_agents(&port);
	if (access == MAD_ACCESS_USABLE && (*ret_port = malloc(sizeof(port)))) {
		**ret_port = port;
		return access;
	}
	if (access == MAD_ACCESS_USABLE)
		exhaustion_record(-ENOMEM);
	port.library.umad_close_port(port.fd);
	return access ?: MAD_ACCESS_FAILED;
}

void mad_port_close(struct mad_port *port)
{
	if (port)
		port->library.umad_close_port(port->fd);
	free(port);
}

/* Skips the late replies to earlier requests. */
static int receive_reply(struct mad_port *port, void *umad, uint8_t mad[MAD_SIZE])
{
	const struct libibumad *library = &port->library;
	uint64_t deadline = clock_get_monotonic() + RECEIVE_TIMEOUT;

	for (uint64_t now; (now = clock_get_monotonic()) < deadline;) {
		int length = MAD_SIZE;

		if (library->umad_recv(port->fd, umad, &length,
				       (int)((deadline - now) / MILLISECOND) + 1) < 0) {
			if (errno == EINTR || errno == EAGAIN)
				continue;
			return errno ? -errno : -EIO;
		}
		if (!mad_has_same_id(library->umad_get_mad(umad), mad))
			continue;
		if (library->umad_status(umad))
			return library->umad_status(umad) == ETIMEDOUT ? -ETIMEDOUT : -EIO;
		if (length < (int)MAD_SIZE)
			return -EPROTO;
		memcpy(mad, library->umad_get_mad(umad), MAD_SIZE);
		return 0;
	}
	return -ETIMEDOUT;
}

int mad_port_exchange(struct mad_port *port, enum mad_class class, uint16_t lid,
		      uint8_t mad[MAD_SIZE])
{
	const struct libibumad *library = &port->library;
	alignas(uint64_t) char umad[sizeof(ib_user_mad_t) + MAD_SIZE] = {};
	bool uses_gsi = class == MAD_CLASS_PERFORMANCE;
	int agent = uses_gsi			? port->performance_agent :
		    class == MAD_CLASS_DIRECTED ? port->directed_agent :
						  port->lid_routed_agent;

	if (agent < 0)
		return -EOPNOTSUPP;
	memcpy(library->umad_get_mad(umad), mad, MAD_SIZE);
	library->umad_set_addr(umad, class == MAD_CLASS_DIRECTED ? LID_PERMISSIVE : lid,
			       uses_gsi ? GSI_QP : 0, 0, uses_gsi ? GSI_QKEY : 0);
	if (library->umad_send(port->fd, agent, umad, MAD_SIZE, TIMEOUT_MS, RETRY_COUNT))
		return errno ? -errno : -EIO;
	return receive_reply(port, umad, mad);
}

#else

enum mad_access mad_port_open(struct mad_port **ret_port, const char *device, uint32_t number)
{
	return MAD_ACCESS_NOT_BUILT;
}

void mad_port_close(struct mad_port *port)
{
}

int mad_port_exchange(struct mad_port *port, enum mad_class class, uint16_t lid,
		      uint8_t mad[MAD_SIZE])
{
	return -EOPNOTSUPP;
}

#endif
