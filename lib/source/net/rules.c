// SPDX-License-Identifier: MIT
#include "source/net/rules.h"

#include <netlink/route/rule.h>

#include "host/text_fact.h"
#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/rtnl.h"

static int produce_rules(struct host *host, const void *unused, const struct sink *sink)
{
	char address[sizeof("255.255.255.255/32")];
	struct buf text = {};
	struct nl_sock *socket;
	struct nl_cache *rules;
	int err = rtnl_get_socket(host, &socket), code;

	if (err)
		return err;
	code = rtnl_rule_alloc_cache(socket, AF_INET, &rules);
	if (code)
		return rtnl_fail(host, code);
	for (struct nl_object *rule = nl_cache_get_first(rules); rule;
	     rule = nl_cache_get_next(rule)) {
		struct nl_addr *source = rtnl_rule_get_src((struct rtnl_rule *)rule);

		if (source && nl_addr_get_prefixlen(source))
			buf_printf(&text, "from %s\n",
				   nl_addr2str(source, address, sizeof(address)));
	}
	nl_cache_free(rules);
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type source_rules_fact = {
	.key = "source-rules",
	.lines = "from <address>",
	.scope = FACT_SCOPE_NETNS,
	.expected = true,
	.produce = produce_rules,
};

int host_has_source_rule(struct host *host, const struct address *address, bool *found)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct address source;
	char *text, *word, *value;
	int err = host_read_text_fact(host, FACT(source_rules_fact, nullptr), &arena, &text);

	*found = false;
	while (!err && text_fact_next(&text, &word, &value))
		*found |= !strcmp(word, "from") && address_parse(&source, value) &&
			  address_matches(address, &source);
	return err;
}
