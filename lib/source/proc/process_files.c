// SPDX-License-Identifier: MIT
/*
 * The file is read by a child that has adopted the process's credentials, so that the kernel does
 * the permission checks. The I/O worker cannot do that: it shares our memory, which rules out
 * setns().
 */
#include "source/proc/process_files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/timeout.h"
#include "source/proc/credentials.h"

static constexpr size_t CONTENT_MAX = 64 << 10;

/* The child's one datagram. Only the first @result bytes of @content are sent. */
struct file_reply {
	ssize_t result;	     /* A length, or a negative errno. */
	bool in_credentials; /* The error is from credentials_adopt(). */
	char content[CONTENT_MAX];
};

struct process_file_request {
	char process_directory[32];
	char path[PATH_MAX];
};

static int init_request(struct host *host, struct process_file_request *request, uint32_t pid,
			const char *path)
{
	snprintf(request->process_directory, sizeof(request->process_directory), "/proc/%u", pid);
	if (snprintf(request->path, sizeof(request->path), "%s", path) >= PATH_MAX)
		return host_fail_errno(host, -ENAMETOOLONG);
	return 0;
}

static struct io_target make_file_target(const char *path)
{
	return io_target_printf("file %s", path);
}

static int resolve_path(int directory_fd, const char *path, uint64_t resolve_flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = resolve_flags };

	return (int)syscall(SYS_openat2, directory_fd, path, &how, sizeof(how));
}

/* Runs in the I/O worker. Any other result than ENOENT is left to process_read_file(). */
static ssize_t probe_path(const struct blocking_call *call)
{
	const struct process_file_request *request = call->in;
	char root[sizeof(request->process_directory) + sizeof("/root")];

	stpcpy(stpcpy(root, request->process_directory), "/root");
	AUTO_CLOSE int root_fd = open(root, O_PATH | O_CLOEXEC);
	if (root_fd < 0)
		return 0;
	AUTO_CLOSE int fd =
		resolve_path(root_fd, request->path, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
	return fd < 0 && errno == ENOENT ? -ENOENT : 0;
}

int process_check_path(struct host *host, uint32_t pid, const char *path)
{
	struct process_file_request request;
	const struct blocking_call call = {
		.run = probe_path, .fd = -1, .in = &request, .in_size = sizeof(request)
	};

	if (*path != '/')
		return 0;
	return init_request(host, &request, pid, path) ?:
		       (int)timed_call(host, make_file_target(path), &call);
}

/*
 * Magic links are refused, since /proc/self is this child and not the process. Without chroot(),
 * openat2() confines the lookup. Before Linux 5.6 there is no openat2(), and then an unconfined
 * lookup is made only if we have no privilege to misuse.
 */
static int open_in_process(int root_fd, int cwd_fd, const char *path, bool is_chrooted)
{
	bool needs_confinement = !is_chrooted && !geteuid();
	int directory_fd = *path == '/' ? root_fd : cwd_fd;
	uint64_t flags = RESOLVE_NO_MAGICLINKS;

	if (*path == '/')
		flags |= RESOLVE_IN_ROOT;
	else if (needs_confinement)
		flags |= RESOLVE_BENEATH;
	int fd = resolve_path(directory_fd, path, flags);
	if (fd < 0 && errno == ENOSYS && !needs_confinement)
		fd = openat(directory_fd, path + strspn(path, "/"), O_PATH);
	return fd;
}

/* Reopening the O_PATH descriptor through @own_fds, which is /proc/self/fd, leaves no race. */
static ssize_t read_regular_file(int own_fds, int path_fd, char content[static CONTENT_MAX])
{
	struct stat status;
	char name[16];

	if (path_fd < 0 || fstat(path_fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return 0;
	snprintf(name, sizeof(name), "%d", path_fd);
	int fd = openat(own_fds, name, O_RDONLY | O_NONBLOCK);
	ssize_t length = fd < 0 ? -1 : read(fd, content, CONTENT_MAX);
	if (length < 0)
		return -errno;
	return (size_t)length == CONTENT_MAX ? -EFBIG : length;
}

/* Runs in the child, whose exit closes the descriptors. */
static ssize_t read_as_process(const struct process_file_request *request,
			       const struct credentials *credentials, struct file_reply *reply)
{
	int process_fd, root_fd, cwd_fd, own_fds;

	if ((process_fd = open(request->process_directory, O_PATH)) < 0 ||
	    (root_fd = openat(process_fd, "root", O_PATH)) < 0 ||
	    (cwd_fd = openat(process_fd, "cwd", O_PATH)) < 0 ||
	    (own_fds = open("/proc/self/fd", O_PATH)) < 0)
		return -errno;
	bool is_chrooted = !fchdir(root_fd) && !chroot(".") && !chdir("/");
	int err = credentials_adopt(credentials, process_fd);
	reply->in_credentials = err;
	if (err)
		return err;
	return read_regular_file(own_fds,
				 open_in_process(root_fd, cwd_fd, request->path, is_chrooted),
				 reply->content);
}

/* The child keeps none of our descriptors, since it may get stuck on a file server. */
[[noreturn]] static void run_child(const struct process_file_request *request,
				   const struct credentials *credentials, struct file_reply *reply,
				   int socket_fd)
{
	dup2(socket_fd, STDIN_FILENO);
	close_descriptors_from(STDIN_FILENO + 1);
	prctl(PR_SET_NAME, "rdmatool-file");
	reply->result = read_as_process(request, credentials, reply);
	send(STDIN_FILENO, reply,
	     offsetof(struct file_reply, content) + (size_t)(reply->result > 0 ? reply->result : 0),
	     MSG_NOSIGNAL);
	_exit(0);
}

/*
 * _Fork() runs no atfork handlers, which could wait for a thread that is stuck in an NSS module.
 * The child blocks all signals, so no handler of the program runs in it.
 */
static pid_t fork_without_handlers()
{
	sigset_t all, previous;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	pid_t child = _Fork();
	if (child)
		pthread_sigmask(SIG_SETMASK, &previous, nullptr);
	return child;
}

static int read_in_child(struct host *host, const struct process_file_request *request,
			 const struct credentials *credentials, struct file_reply *reply)
{
	const struct io_target target = make_file_target(request->path);
	int sockets[2], err = timeout_check(host, target);

	if (err)
		return err;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return host_fail_errno(host, exhaustion_record(-errno));
	*reply = (struct file_reply){ .result = -ECHILD }; /* If the child sends nothing. */
	pid_t child = fork_without_handlers();
	if (!child)
		run_child(request, credentials, reply, sockets[1]);
	err = child < 0 ? host_fail_errno(host, -errno) : 0;
	close(sockets[1]);
	ssize_t length = err ?: timed_receive(host, target, sockets[0], reply, sizeof(*reply));
	close(sockets[0]);
	if (length >= 0)
		TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
	else if (child > 0)
		abandon_child(child);
	return length < 0 ? (int)length : 0;
}

int process_read_file(struct host *host, uint32_t pid, const char *path, struct buf *out)
{
	CLEANUP(credentials_free) struct credentials credentials = {};
	CLEANUP(buf_free) struct buf storage = {};
	struct file_reply *reply = (void *)buf_reserve(&storage, sizeof(*reply));
	struct process_file_request request;

	out->length = 0;
	if (!reply)
		return host_fail_no_memory(host);
	int err = init_request(host, &request, pid, path)	    ?:
			  credentials_read(host, pid, &credentials) ?:
			  read_in_child(host, &request, &credentials, reply);
	if (err)
		return err;
	if (reply->in_credentials)
		return diag_fail(host->diag, -EPERM, "cannot read it as user %u: %s",
				 credentials.uid, strerror((int)-reply->result));
	if (reply->result < 0)
		return host_fail_errno(host, exhaustion_record((int)reply->result));
	buf_add(out, reply->content, (size_t)reply->result);
	buf_get_string(out);
	return out->failed ? host_fail_no_memory(host) : 0;
}
