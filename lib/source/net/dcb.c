// SPDX-License-Identifier: MIT
#include "source/net/dcb.h"

#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include "base/map.h"
#include "base/number.h"
#include "host/netns.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/net/rtnl.h"
#include "source/netlink/socket.h"

static const char *get_request_netdev(const struct nlmsghdr *request)
{
	return mnl_attr_get_str(mnl_nlmsg_get_payload_offset(request, sizeof(struct dcbmsg)));
}

static void describe_request(struct buf *text, const struct nlmsghdr *request)
{
	buf_printf(text, "rtnetlink dcb %s", get_request_netdev(request));
}

static struct io_target get_io_target(struct host *host, const struct nlmsghdr *request)
{
	return RTNETLINK;
}

static const struct netlink_family dcb_family = { NETLINK_ROUTE, "a routing", describe_request,
						  get_io_target };

static bool copy_payload(void *to, size_t size, const struct nlattr *attr)
{
	return mnl_attr_get_payload_len(attr) >= size &&
	       memcpy(to, mnl_attr_get_payload(attr), size);
}

static void add_classes(struct buf *text, const struct ieee_ets *ets)
{
	for (int priority = 0; priority < PRIORITIES; priority++) {
		unsigned int class = ets->prio_tc[priority];

		if (class < IEEE_8021QAZ_MAX_TCS)
			buf_printf(text, "class %d %u %u %u\n", priority, class, ets->tc_tsa[class],
				   ets->tc_tx_bw[class]);
	}
}

static void add_dscps(struct buf *text, const struct nlattr *table)
{
	const struct nlattr *entry;
	struct dcb_app app;

	mnl_attr_for_each_nested(entry, table)
		if (copy_payload(&app, sizeof(app), entry) &&
		    app.selector == IEEE_8021QAZ_APP_SEL_DSCP)
			buf_printf(text, "dscp %u %u\n", app.protocol, app.priority);
}

static void add_settings(struct buf *text, const struct nlattr *nest)
{
	const struct nlattr *attr;
	struct ieee_pfc pfc;
	struct ieee_ets ets;

	mnl_attr_for_each_nested(attr, nest) {
		uint16_t type = mnl_attr_get_type(attr);

		if (type == DCB_ATTR_IEEE_PFC && copy_payload(&pfc, sizeof(pfc), attr))
			buf_printf(text, "pfc 0x%02x\n", pfc.pfc_en);
		else if (type == DCB_ATTR_IEEE_ETS && copy_payload(&ets, sizeof(ets), attr))
			add_classes(text, &ets);
		else if (type == DCB_ATTR_IEEE_APP_TABLE)
			add_dscps(text, attr);
	}
}

static int parse_reply(const void *bytes, size_t length, void *text)
{
	const struct nlmsghdr *reply = bytes;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, sizeof(struct dcbmsg))
		if (mnl_attr_get_type(attr) == DCB_ATTR_IEEE)
			add_settings(text, attr);
	return 0;
}

static int produce_dcb(struct host *host, const void *netdev, const struct sink *sink)
{
	alignas(struct nlmsghdr) char bytes[64] = {};
	struct nlmsghdr *request = mnl_nlmsg_put_header(bytes);
	struct dcbmsg *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	struct buf text = {};

	if (strlen(netdev) >= IF_NAMESIZE)
		return host_fail_errno(host, -ENODEV);
	request->nlmsg_type = RTM_GETDCB;
	request->nlmsg_flags = NLM_F_REQUEST;
	header->cmd = DCB_CMD_IEEE_GET;
	mnl_attr_put_strz(request, DCB_ATTR_IFNAME, netdev);
	return text_fact_send(
		host, sink, &text,
		netlink_exchange(host, &dcb_family, request, &(struct sink){ parse_reply, &text }));
}

const struct fact_type dcb_fact = {
	.key = "dcb <name>",
	.lines = "pfc <number>\nclass <number> <number> <number> <number>\ndscp <number> <number>",
	.scope = FACT_SCOPE_NETNS,
	.produce = produce_dcb,
};

/* Returns how many numbers of one byte @words starts with. */
static size_t parse_bytes(char *words, uint8_t *bytes, size_t max_count)
{
	size_t count = 0;
	uint64_t number;

	while (count < max_count && words && !number_parse(strsep(&words, " "), UINT8_MAX, &number))
		bytes[count++] = (uint8_t)number;
	return count;
}

static void parse_line(struct dcb *dcb, const char *word, char *rest)
{
	uint8_t n[4];
	size_t count = parse_bytes(rest, n, ARRAY_SIZE(n));

	if (!strcmp(word, "pfc") && count >= 1) {
		dcb->has_pfc = true;
		dcb->pfc = n[0];
	} else if (!strcmp(word, "class") && count >= 4 && n[0] < PRIORITIES) {
		dcb->priorities[n[0]] = (struct dcb_priority){ true, n[1], n[2], n[3] };
	} else if (!strcmp(word, "dscp") && count >= 2 && n[0] < DSCPS && n[1] < PRIORITIES) {
		dcb->trusts_dscp = true;
		dcb->of_dscp[n[0]] |= 1U << n[1];
	}
}

static int read_dcb(struct host *host, const char *netdev, struct arena *arena, struct dcb *dcb)
{
	char *text, *word, *rest;
	int err = host_read_text_fact(host, FACT(dcb_fact, netdev, netdev), arena, &text);

	while (!err && text_fact_next(&text, &word, &rest))
		parse_line(dcb, word, rest);
	return err;
}

int host_read_dcb(struct host *host, const char *netdev, const struct dcb **dcb)
{
	static const struct cache_kind by_name = MAP_CACHE;
	struct map *known = netns_get_cache(host, &by_name);
	bool added = false;
	struct {
		int err;
		const struct saved_error *cause;
		struct dcb dcb;
	} *entry = known ? map_add(known, netdev, strlen(netdev), sizeof(*entry), &added) : nullptr;

	if (!entry)
		return diag_result(host_fail_no_memory(host));
	if (added) {
		entry->err = read_dcb(host, netdev, &known->arena, &entry->dcb);
		entry->cause = entry->err ? diag_save_to_arena(host->diag, &known->arena) : nullptr;
	}
	*dcb = &entry->dcb;
	if (!entry->err)
		return 0;
	int err = diag_restore(host->diag, entry->err, entry->cause);
	if (err == -ETIME)
		return err;
	if (err == -EOPNOTSUPP)
		return diag_fail(host->diag, err, "the interface's driver has no DCB");
	return diag_wrap(host->diag, err, "cannot read the DCB of %s: %s", netdev,
			 host->diag->error);
}
