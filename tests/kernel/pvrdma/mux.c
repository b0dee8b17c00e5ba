/*
 * A mock of rdmacm-mux, the daemon that QEMU's pvrdma device notifies of each of the guest's
 * GIDs. QEMU listens on the Unix socket $PVRDMA_MUX, and every request is granted.
 */
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "mux.h"

#define TYPE_RESPONSE 1

/* A response is the request with another type. Its error code is already 0. */
static void *grant_requests(void *unused)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct {
		uint32_t type;
		char rest[4092];
	} message;
	ssize_t size;

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", getenv("PVRDMA_MUX"));
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "%s", address.sun_path);
	while ((size = read(fd, &message, sizeof(message))) > 0) {
		message.type = TYPE_RESPONSE;
		if (write(fd, &message, size) != size)
			break;
	}
	close(fd);
	return NULL;
}

int start_mux(void)
{
	pthread_t thread;

	return -pthread_create(&thread, NULL, grant_requests, NULL);
}
