// SPDX-License-Identifier: MIT
#include "source/nldev/settings.h"

int query_system_settings(struct host *host, attrs_fn *visit, void *data)
{
	union request request;

	return nldev_query(host, request_start(&request, CMD_SYS_GET, 0), visit, data);
}

struct setting {
	enum nldev_attribute attribute;
	uint64_t value;
	bool found;
};

static int store_setting(const struct attrs *attrs, void *data)
{
	struct setting *setting = data;

	setting->found = attrs_get_number(attrs, setting->attribute, &setting->value);
	return 0;
}

int host_read_setting(struct host *host, enum nldev_attribute attribute, uint64_t *value)
{
	struct setting setting = { attribute };
	int err = query_system_settings(host, store_setting, &setting);

	*value = setting.value;
	if (err || setting.found)
		return err;
	return diag_fail(host->diag, -EOPNOTSUPP, "this kernel has no such setting");
}
