/* Dumps that the kernel marks as interrupted. The marks are added to this host's real responses. */
#include <linux/netlink.h>
#include <sys/socket.h>

#include "check.h"
#include "source/fact_types.h"

static unsigned int interruptions, dumps;

ssize_t recv(int fd, void *buf, size_t n, int flags)
{
	ssize_t length = recvfrom(fd, buf, n, flags, nullptr, nullptr), left = length;

	for (struct nlmsghdr *message = buf; left > 0 && NLMSG_OK(message, (size_t)left);
	     message = NLMSG_NEXT(message, left)) {
		if (message->nlmsg_flags & NLM_F_MULTI && dumps < interruptions)
			message->nlmsg_flags |= NLM_F_DUMP_INTR;
		dumps += message->nlmsg_type == NLMSG_DONE;
	}
	return length;
}

static int discard_bytes(const void *bytes, size_t length, void *data)
{
	return 0;
}

static int produce_despite(unsigned int count, produce_fn *produce)
{
	struct diag diag = {};
	struct host *host = host_new(&diag);
	int err;

	interruptions = count;
	dumps = 0;
	CHECK_INT(snapshot_begin(host), 0);
	err = produce(host, "lo", &(struct sink){ discard_bytes });
	CHECK(!err || strstr(diag.error, "changed during each of 32 attempts"));
	snapshot_end(host);
	host_free(host);
	return err;
}

static void check_repeats(produce_fn *produce)
{
	CHECK_INT(produce_despite(3, produce), 0);
	CHECK(dumps > 3);
	CHECK_INT(produce_despite(1000, produce), -EAGAIN);
	CHECK_INT(dumps, 32);
}

static void a_dump_of_links_is_repeated_but_not_for_ever(void)
{
	check_repeats(ipoib_fact.produce);
}

static void a_dump_of_addresses_is_repeated_but_not_for_ever(void)
{
	check_repeats(netdev_fact.produce);
}

int main(void)
{
	RUN(a_dump_of_links_is_repeated_but_not_for_ever);
	RUN(a_dump_of_addresses_is_repeated_but_not_for_ever);
}
