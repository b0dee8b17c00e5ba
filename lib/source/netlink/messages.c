// SPDX-License-Identifier: MIT
#include "source/netlink/messages.h"

/* This avoids mnl_nlmsg_ok(), which in libmnl 1.0.4 accepts a length with the top bit set. */
int messages_next(struct messages *messages, const struct nlmsghdr **message, struct diag *diag)
{
	const struct nlmsghdr *next = (const void *)messages->next;
	size_t step;

	if (!messages->left)
		return 0;
	if (messages->left < MNL_NLMSG_HDRLEN)
		return netlink_malformed(diag, "its header is truncated");
	if (next->nlmsg_len < MNL_NLMSG_HDRLEN || next->nlmsg_len > messages->left)
		return netlink_malformed(diag, "it claims %u bytes and has %zu", next->nlmsg_len,
					 messages->left);
	step = MNL_ALIGN(next->nlmsg_len);
	step = step < messages->left ? step : messages->left;
	messages->next += step;
	messages->left -= step;
	*message = next;
	return 1;
}
