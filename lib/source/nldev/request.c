// SPDX-License-Identifier: MIT
#include "source/nldev/request.h"

#include "base/cleanup.h"
#include "source/fact_types.h"
#include "source/nldev/socket.h"

struct nlmsghdr *request_start(union request *request, enum nldev_command command, uint16_t flags)
{
	struct nlmsghdr *message;

	/* libmnl 1.0.4 leaves the padding of attributes as it finds it. */
	memset(request, 0, sizeof(*request));
	message = mnl_nlmsg_put_header(request);
	message->nlmsg_type = NLDEV_MESSAGE_TYPE(command);
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	return message;
}

struct nlmsghdr *request_start_device(union request *request, enum nldev_command command,
				      uint16_t flags, uint32_t index)
{
	struct nlmsghdr *message = request_start(request, command, flags);

	mnl_attr_put_u32(message, NLDEV_DEV_INDEX, index);
	return message;
}

static int produce_response(struct host *host, const void *request, const struct sink *sink)
{
	return nldev_exchange(host, request, sink);
}

const struct fact_type nldev_fact = {
	.key = "nldev <request>",
	.form = FORM_REQUEST,
	.produce = produce_response,
};

const struct fact_type nldev_statistics_fact = {
	.key = "nldev <request>",
	.form = FORM_REQUEST,
	.counter = true,
	.produce = produce_response,
};

const struct fact_type nldev_port_fact = {
	.key = "nldev <request>",
	.form = FORM_REQUEST,
	.scope = FACT_SCOPE_SHARED_NETNS,
	.cached = true,
	.produce = produce_response,
};

int nldev_query(struct host *host, const struct nlmsghdr *request, attrs_fn *visit, void *data)
{
	return nldev_query_with(host, request, nullptr, request, visit, data);
}

int nldev_query_with(struct host *host, const struct nlmsghdr *request, produce_fn *produce,
		     const void *argument, attrs_fn *visit, void *data)
{
	bool is_statistics = request->nlmsg_type == NLDEV_MESSAGE_TYPE(CMD_STAT_GET);
	CLEANUP(buf_free) struct buf text = {}, response = {};
	struct fact *fact = FACT(*(is_statistics ? &nldev_statistics_fact : &nldev_fact), argument,
				 request_format_key_part(&text, request));

	fact->produce = produce;
	int err = host_read_fact(host, fact, &response);
	return err || !visit ?
		       err :
		       messages_each(response.data, response.length, visit, data, host->diag);
}

/* The kernel resolves such a descriptor in the sender, and the I/O worker has none of ours. */
static bool has_fd_attribute(const struct nlmsghdr *request)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, request, 0)
		if (mnl_attr_get_type(attr) == NLDEV_NET_NS_FD)
			return true;
	return false;
}

int host_change(struct host *host, struct nlmsghdr *request)
{
	uint64_t io_timeout = host->io_timeout;
	int err;

	if (host_is_replay(host))
		return diag_usage(host->diag, "a capture cannot be changed; leave out --from");
	request->nlmsg_flags |= NLM_F_ACK;
	if (has_fd_attribute(request))
		host->io_timeout = 0;
	err = nldev_exchange(host, request, nullptr);
	host->io_timeout = io_timeout;
	return err;
}
