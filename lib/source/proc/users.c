// SPDX-License-Identifier: MIT
/*
 * NSS modules allocate and lock, so they cannot run in the I/O worker. They wait in interruptible
 * system calls, so a thread that is abandoned in one does not keep the process from exiting. Unlike
 * fork(), a thread is cheap in a process of any size, and keeps the modules' connections and
 * caches.
 */
#include "source/proc/users.h"

#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/map.h"
#include "host/timeout.h"

#define IO_TARGET_USERS "the user database"

static constexpr size_t ENTRY_SIZE_MAX = 16 << 10;

struct user_reply {
	int err;
	char name[LOGIN_NAME_MAX], home[PATH_MAX];
};

/* The thread frees it, and closes @fd after it has sent a struct user_reply. */
struct user_request {
	uid_t uid;
	int fd;
};

static void fill_reply(struct user_reply *reply, const struct passwd *entry)
{
	reply->err = 0;
	snprintf(reply->name, sizeof(reply->name), "%s", entry->pw_name);
	snprintf(reply->home, sizeof(reply->home), "%s", entry->pw_dir ?: "");
}

static void query_nss(uid_t uid, struct user_reply *reply)
{
	char strings[ENTRY_SIZE_MAX];
	struct passwd entry, *found;
	int code = getpwuid_r(uid, &entry, strings, sizeof(strings), &found);

	if (!code && found)
		fill_reply(reply, found);
	else
		reply->err = code ? -code : -ENOENT;
}

static bool search_passwd_file(uid_t uid, struct user_reply *reply)
{
	FILE *file = fopen("/etc/passwd", "re");
	char strings[ENTRY_SIZE_MAX];
	struct passwd entry, *found = nullptr;

	if (!file)
		return false;
	/* A name that starts with + or - is a directive for nss_compat. */
	while (!fgetpwent_r(file, &entry, strings, sizeof(strings), &found) &&
	       (entry.pw_uid != uid || strchr("+-", *entry.pw_name)))
		continue;
	fclose(file);
	if (found)
		fill_reply(reply, found);
	return found;
}

static void *serve_request(void *argument)
{
	struct user_request *request = argument;
	struct user_reply reply = {};

	query_nss(request->uid, &reply);
	send(request->fd, &reply, sizeof(reply), MSG_NOSIGNAL);
	close(request->fd);
	free(request);
	return nullptr;
}

/*
 * On success the thread owns @fd. It blocks the program's signals, except SIGSEGV: a blocked fault
 * in an NSS module would kill the process without running its crash handler.
 */
static bool start_request(pthread_t *thread, uid_t uid, int fd)
{
	struct user_request *request = malloc(sizeof(*request));
	sigset_t all, previous;

	if (!request)
		return false;
	*request = (struct user_request){ .uid = uid, .fd = fd };
	sigfillset(&all);
	sigdelset(&all, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	int code = pthread_create(thread, nullptr, serve_request, request);
	pthread_sigmask(SIG_SETMASK, &previous, nullptr);
	if (code)
		free(request);
	return !code;
}

static int query_with_timeout(struct host *host, uid_t uid, struct user_reply *reply)
{
	const struct io_target target = io_target_printf(IO_TARGET_USERS);
	int sockets[2], err = timeout_check(host, target);
	pthread_t thread;

	if (err)
		return err;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return host_fail_errno(host, exhaustion_record(-errno));
	/* At the process limit no read has a timeout, and timed_call() warns of that. */
	if (!start_request(&thread, uid, sockets[1])) {
		close(sockets[0]);
		close(sockets[1]);
		query_nss(uid, reply);
		return 0;
	}
	ssize_t length = timed_receive(host, target, sockets[0], reply, sizeof(*reply));
	close(sockets[0]);
	if (length < 0) {
		pthread_detach(thread);
		return (int)length;
	}
	pthread_join(thread, nullptr);
	return 0;
}

struct cached_user {
	struct user user;
	int err;
};

int host_find_user(struct host *host, uid_t uid, const struct user **user)
{
	static const struct cache_kind kind = MAP_CACHE;
	struct map *users = snapshot_get_cache(host, &kind);

	if (!users)
		return host_fail_no_memory(host);
	struct cached_user *cached = map_find(users, &uid, sizeof(uid));
	if (!cached) {
		struct user_reply reply = {};
		int err = query_with_timeout(host, uid, &reply);

		if (err && !(host_is_timeout(host, err) && search_passwd_file(uid, &reply)))
			return err;
		cached = map_add(users, &uid, sizeof(uid), sizeof(*cached), nullptr);
		if (cached)
			*cached = (struct cached_user){
				.user.name = arena_string(&users->arena, reply.name),
				.user.home = arena_string(&users->arena, reply.home),
				.err = exhaustion_record(reply.err),
			};
	}
	if (!cached || users->arena.failed)
		return host_fail_no_memory(host);
	*user = &cached->user;
	return cached->err ? host_fail_errno(host, cached->err) : 0;
}
