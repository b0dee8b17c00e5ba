// SPDX-License-Identifier: MIT
/* resource set frmr_pools. */
#include <strings.h>

#include "base/number.h"
#include "changes/engine.h"
#include "source/nldev/frmr_pools.h"

enum {
	VENDOR_KEY,
	DMA_BLOCKS,
	ACCESS_FLAGS,
	ATS,
	KEY_PARTS
};

static bool split_key(const char *text, uint64_t parts[KEY_PARTS])
{
	for (size_t i = 0; i < KEY_PARTS; i++) {
		if (i && *text++ != ':')
			return false;
		text += strncasecmp(text, "0x", 2) ? 0 : 2;
		if (number_scan_digits(&text, 16, &parts[i]))
			return false;
	}
	return !*text && parts[ACCESS_FLAGS] <= UINT32_MAX && parts[ATS] <= 1;
}

static int parse_pinned(struct change_call *call, struct change_argument *argument)
{
	uint64_t parts[KEY_PARTS];

	if (!split_key(argument->text, parts))
		return diag_usage(
			call->diag,
			"'%s' is not the key of a pool, which is VENDOR_KEY:DMA_BLOCKS:ACCESS_FLAGS:ATS in hex, with ATS 0 or 1",
			argument->text);
	return change_parse_number(call, "pinned KEY", change_next_word(call), &argument->number);
}

static int put_pinned(struct change_call *call, const struct change_argument *argument)
{
	struct nlmsghdr *request = &call->request.header;
	uint64_t parts[KEY_PARTS] = {};
	struct nlattr *key;

	split_key(argument->text, parts);
	mnl_attr_put_u32(request, NLDEV_FRMR_POOL_PINNED_HANDLES, (uint32_t)argument->number);
	key = mnl_attr_nest_start(request, NLDEV_FRMR_POOL_KEY);
	mnl_attr_put_u8(request, NLDEV_FRMR_POOL_KEY_ATS, (uint8_t)parts[ATS]);
	mnl_attr_put_u32(request, NLDEV_FRMR_POOL_KEY_ACCESS_FLAGS, (uint32_t)parts[ACCESS_FLAGS]);
	mnl_attr_put_u64(request, NLDEV_FRMR_POOL_KEY_VENDOR_KEY, parts[VENDOR_KEY]);
	mnl_attr_put_u64(request, NLDEV_FRMR_POOL_KEY_NUM_DMA_BLOCKS, parts[DMA_BLOCKS]);
	mnl_attr_nest_end(request, key);
	return 0;
}

static const char *explain_set(struct change_call *call, int err)
{
	if (err != -EINVAL)
		return nullptr;
	if (query_frmr_pools(call->host, call->device, nullptr, nullptr) == -EINVAL)
		return NO_FRMR_POOLS;
	return "its driver has no pools, or refuses that value";
}

const struct change frmr_pools_set_change = {
	"change the FRMR pools of",
	CMD_FRMR_POOLS_SET,
	{
		{ "dev", A_DEVICE },
		{ "aging", A_NUMBER("SECONDS", FRMR_POOLS_AGING_PERIOD), .presence = ALTERNATIVE },
		{ "pinned", "KEY COUNT", parse_pinned, put_pinned, .presence = ALTERNATIVE },
	},
	.explain = explain_set,
};
