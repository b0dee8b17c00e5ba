// SPDX-License-Identifier: MIT
#include "source/uverbs/ibverbs_child.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef HAVE_LIBIBVERBS
#include <infiniband/verbs.h>
#endif

#include "base/cleanup.h"
#include "host/netns.h"
#include "host/timeout.h"
#include "source/uverbs/verbs.h"

#define LIBRARY "libibverbs.so.1"
#define LIBRARY_IO_TARGET "libibverbs"
static constexpr size_t RESULT_MAX = 1 << 20;
static constexpr int QUOTED_MAX = 400;
static constexpr int STEPS_FILENO = 3;

/* The child has two steps: loading libibverbs and its providers, and querying the device. */
static void report_step(void)
{
	if (write(STEPS_FILENO, "", 1) != 1)
		_exit(1);
}

#ifdef HAVE_LIBIBVERBS

/* verbs.h wraps some of these in macros. The exported functions fill the same structs' start. */
struct ibverbs_calls {
	struct ibv_device **(*get_device_list)(int *count);
	struct ibv_context *(*open_device)(struct ibv_device *device);
	int (*query_device)(struct ibv_context *context, struct ibv_device_attr *attr);
	int (*query_port)(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr);
	int (*close_device)(struct ibv_context *context);
};

static bool load_library(struct ibverbs_calls *ibv)
{
	void *handle = dlopen(LIBRARY, RTLD_NOW);

	return handle && (ibv->get_device_list = dlsym(handle, "ibv_get_device_list")) &&
	       (ibv->open_device = dlsym(handle, "ibv_open_device")) &&
	       (ibv->query_device = dlsym(handle, "ibv_query_device")) &&
	       (ibv->query_port = dlsym(handle, "ibv_query_port")) &&
	       (ibv->close_device = dlsym(handle, "ibv_close_device"));
}

static void add_limits(const struct ibverbs_calls *ibv, struct ibv_context *context,
		       const struct ibverbs_request *request, struct buf *text)
{
	struct ibv_device_attr limits = {};
	int code = ibv->query_device(context, &limits);

	if (code) {
		verbs_add_obstacle(text, VERBS_FAILED, "libibverbs cannot query the device: %s",
				   strerror(code));
		return;
	}
	buf_printf(text, "state usable\nmax qp %d\nmax cq %d\nmax mr %d\nmax pd %d\nmax srq %d\n",
		   limits.max_qp, limits.max_cq, limits.max_mr, limits.max_pd, limits.max_srq);
	for (uint32_t port = request->first_port; port <= request->last_port && port <= UINT8_MAX;
	     port++) {
		struct ibv_port_attr attr = {};

		if (!ibv->query_port(context, (uint8_t)port, &attr) &&
		    attr.active_mtu >= IBV_MTU_256 && attr.active_mtu <= IBV_MTU_4096)
			buf_printf(text, "active-mtu %u %u\n", port, 128U << attr.active_mtu);
	}
}

/* Where seccomp has the low half of a system call's argument. */
#define SECCOMP_ARGUMENT(n) \
	(offsetof(struct seccomp_data, args[n]) + (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))

/*
 * libibverbs sends GET_CHARDEV for every device, and for one without verbs that runs modprobe.
 * Without a NETLINK_RDMA socket it reads sysfs instead, as it does on old kernels.
 */
static int block_rdma_netlink(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 5),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SECCOMP_ARGUMENT(0)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_NETLINK, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SECCOMP_ARGUMENT(2)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NETLINK_RDMA, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPROTONOSUPPORT),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) ||
	       prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ ARRAY_SIZE(filter), filter });
}

#define NOT_QUERIED \
	"a full libibverbs query would run modprobe, since another device has no verbs; try ibv_devinfo"

static void query_library(const struct ibverbs_request *request, struct buf *text)
{
	struct ibv_context *context;
	struct ibv_device **found;
	struct ibverbs_calls ibv;

	if (!load_library(&ibv)) {
		verbs_add_obstacle(text, VERBS_NO_LIBRARY,
				   "cannot load libibverbs (%s); install it", dlerror());
		return;
	}
	if (request->by_sysfs && block_rdma_netlink()) {
		verbs_add_obstacle(text, VERBS_UNKNOWN, NOT_QUERIED);
		return;
	}
	found = ibv.get_device_list(nullptr);
	while (found && *found && strcmp((*found)->name, request->device) != 0)
		found++;
	/* Sysfs lacks the driver's id, which some providers need in order to know their devices. */
	if (request->by_sysfs && (!found || !*found)) {
		verbs_add_obstacle(
			text, VERBS_UNKNOWN,
			"no provider knows the device from sysfs alone, and " NOT_QUERIED);
		return;
	}
	if (!found) {
		verbs_add_obstacle(text, VERBS_FAILED, "libibverbs cannot list devices: %s",
				   strerror(errno));
		return;
	}
	if (!*found) {
		verbs_add_obstacle(
			text, VERBS_NO_PROVIDER,
			"libibverbs has no provider for this device; one that fits the driver comes with ibverbs-providers or from the vendor");
		return;
	}
	report_step();
	context = ibv.open_device(*found);
	if (!context) {
		verbs_add_obstacle(text,
				   errno == EACCES || errno == EPERM ? VERBS_NO_PERMISSION :
								       VERBS_FAILED,
				   "libibverbs cannot open the device: %s", strerror(errno));
		return;
	}
	add_limits(&ibv, context, request, text);
	ibv.close_device(context);
}

#else

static void query_library(const struct ibverbs_request *request, struct buf *text)
{
	verbs_add_obstacle(
		text, VERBS_NOT_BUILT,
		"this rdmatool was built without libibverbs; rebuild it with libibverbs-dev");
}

#endif

static int read_from_start(struct buf *text, int fd)
{
	return lseek(fd, 0, SEEK_SET) ? -errno : buf_read(text, fd, RESULT_MAX);
}

/* What the library printed may explain a failure. It is ignored otherwise. */
static void append_library_output(struct buf *text, int output_fd)
{
	CLEANUP(buf_free) struct buf output = {};

	read_from_start(&output, output_fd);
	for (size_t i = 0; i < output.length; i++)
		if (output.data[i] == '\n')
			output.data[i] = i + 1 < output.length ? ' ' : '\0';
	if (output.length)
		buf_printf(text, " (its output: %.*s)", QUOTED_MAX, buf_get_string(&output));
	/* libibverbs reports a provider that does not match the driver only on stderr. */
	if (strstr(buf_get_string(&output), "kernel ABI"))
		buf_add_string(text, "\ncause kernel-abi");
}

/* The child closes all of the caller's descriptors, since it may get stuck in the kernel. */
[[noreturn]] static void run_child(const struct ibverbs_request *request, int result_fd,
				   int output_fd, int steps)
{
	struct buf text = {};
	int err;

	dup2(result_fd, STDIN_FILENO);
	dup2(output_fd, STDOUT_FILENO);
	dup2(output_fd, STDERR_FILENO);
	dup2(steps, STEPS_FILENO);
	close_descriptors_from(STEPS_FILENO + 1);
	query_library(request, &text);
	err = buf_flush(&text, STDIN_FILENO);
	/* A fork of another thread may hold the pipe open, so its end is not enough. */
	report_step();
	report_step();
	_exit(err != 0);
}

static ssize_t await_step(const struct blocking_call *call)
{
	char step;

	return TEMP_FAILURE_RETRY(read(call->fd, &step, 1)) < 0 ? -errno : 0;
}

/*
 * glibc resets the locks of malloc, stdio and the loader in the child of a process with threads.
 * Should the child hang on another lock, it does so in its first step, and no device is blamed.
 */
static int await_child(struct host *host, const struct ibverbs_request *request, pid_t child,
		       int steps, int *status)
{
	const struct blocking_call call = { await_step, steps };
	ssize_t err = timed_call(host, io_target_printf(LIBRARY_IO_TARGET), &call);

	if (!err)
		err = timed_call(host, io_target_from_device(request->unique_name), &call);
	if (err)
		abandon_child(child);
	else
		TEMP_FAILURE_RETRY(waitpid(child, status, 0));
	return (int)err;
}

static int query_in_child(struct host *host, const struct ibverbs_request *request, int result_fd,
			  int output_fd, struct buf *text)
{
	int steps[2], status = 0, original_netns_fd, err;
	pid_t child;

	if (pipe2(steps, O_CLOEXEC))
		return host_fail_errno(host, exhaustion_record(-errno));
	err = netns_enter(host, request->netns, &original_netns_fd);
	if (err) {
		close(steps[0]);
		close(steps[1]);
		return err;
	}
	child = fork();
	if (!child)
		run_child(request, result_fd, output_fd, steps[1]);
	netns_leave(original_netns_fd);
	if (child < 0)
		verbs_add_obstacle(text, VERBS_FAILED, "cannot fork to query libibverbs: %s",
				   strerror(errno));
	close(steps[1]);
	err = child < 0 ? 0 : await_child(host, request, child, steps[0], &status);
	close(steps[0]);
	if (err || child < 0)
		return err;
	if (read_from_start(text, result_fd) || !text->length) {
		text->length = 0;
		verbs_add_obstacle(text, VERBS_FAILED,
				   "the libibverbs child ended without a result: %s",
				   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
	}
	if (strncmp(buf_get_string(text), "state usable\n", strlen("state usable\n")) != 0)
		append_library_output(text, output_fd);
	return 0;
}

int ibverbs_run_query(struct host *host, const struct ibverbs_request *request, struct buf *text)
{
	int err = timeout_check(host, io_target_printf(LIBRARY_IO_TARGET));

	if (err)
		return err;
	/* In this order, the child replaces no descriptor before it has copied it. */
	AUTO_CLOSE int result_fd = memfd_create("result", MFD_CLOEXEC);
	AUTO_CLOSE int output_fd = result_fd < 0 ? -1 : memfd_create("messages", MFD_CLOEXEC);
	if (output_fd < 0)
		return host_fail_errno(host, exhaustion_record(-errno));
	return query_in_child(host, request, result_fd, output_fd, text);
}
