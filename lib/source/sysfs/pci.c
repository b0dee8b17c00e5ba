// SPDX-License-Identifier: MIT
#include "source/sysfs/pci.h"

#include <endian.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/exhaustion.h"
#include "base/number.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "host/timeout.h"
#include "source/fact_types.h"

#define ADDRESS_PATTERN "[0-9a-f]*:[0-9a-f][0-9a-f]:[01][0-9a-f].[0-7]"

static constexpr int VENDOR_QEMU = 0x1b36;
static constexpr int VENDOR_VMWARE = 0x15ad;
static constexpr int VENDOR_AMAZON = 0x1d0f;

#define UNPRIVILEGED_CONFIG_SIZE 64
#define FIRST_EXTENDED_CAPABILITY 0x100
static constexpr int EXTENDED_CAPABILITIES_MAX = 480;
#define CAPABILITY_ACS 0x0d
static constexpr int ACS_CONTROL_OFFSET = 6;

static bool read_optional_path(struct host *host, enum path_kind kind, struct buf *out,
			       const char *directory, const char *name, const char *file)
{
	OPTIONAL_FACTS_SCOPE(host);

	return !host_read_path(host, kind, out, "%s/%s%s%s", directory, name, file ? "/" : "",
			       file ?: "");
}

bool pci_read(struct host *host, const char *address, const char *file, struct buf *text)
{
	return read_optional_path(host, PATH_FILE, text, SYSFS_PCI, address, file);
}

bool pci_read_number(struct host *host, const char *address, const char *file, uint64_t *number)
{
	CLEANUP(buf_free) struct buf text = {};

	return pci_read(host, address, file, &text) &&
	       !number_parse(buf_get_string(&text), UINT64_MAX, number);
}

bool pci_read_link(struct host *host, const char *address, const char *link, struct buf *name)
{
	const char *last;

	if (!read_optional_path(host, PATH_LINK, name, SYSFS_PCI, address, link))
		return false;
	last = basename(buf_get_string(name));
	name->length = strlen(last);
	memmove(name->data, last, name->length + 1);
	return true;
}

static bool is_address(const char *text)
{
	return strlen(text) < PCI_ADDRESS_SIZE && !fnmatch(ADDRESS_PATTERN, text, 0);
}

/* Sysfs nests each function's directory in its bridge's, so a link to one spells out the path. */
static bool read_path(struct host *host, const char *directory, const char *name,
		      struct pci_path *path)
{
	CLEANUP(buf_free) struct buf target = {};
	char *slash;

	path->count = 0;
	if (read_optional_path(host, PATH_LINK, &target, directory, name, nullptr))
		for (; path->count < PCI_DEPTH_MAX && (slash = strrchr(target.data, '/'));
		     *slash = '\0')
			if (is_address(slash + 1))
				snprintf(path->hops[path->count++], PCI_ADDRESS_SIZE, "%s",
					 slash + 1);
	return path->count;
}

bool pci_read_path(struct host *host, const char *address, struct pci_path *path)
{
	return read_path(host, SYSFS_PCI, address, path);
}

bool device_read_pci_path(struct host *host, const struct device *device, struct pci_path *path)
{
	CLEANUP(buf_free) struct buf physical = {};

	if (!read_path(host, SYSFS_DEVICES, device_get_unique_name(device), path))
		return false;
	if (pci_read_link(host, path->hops[0], "physfn", &physical) && is_address(physical.data))
		snprintf(path->hops[0], PCI_ADDRESS_SIZE, "%s", physical.data);
	return true;
}

size_t pci_count_hops_below_switch(const struct pci_path *path, const struct pci_path *other)
{
	for (size_t i = 2; i < path->count; i += 2)
		for (size_t j = 2; j < other->count; j += 2)
			if (!strcmp(path->hops[i], other->hops[j]))
				return i;
	return 0;
}

/* A speed is "16.0 GT/s PCIe", or "16 GT/s" on older kernels. An unknown width is 0, 63 or 255. */
static bool read_rate(struct host *host, const char *address, const char *speed_file,
		      const char *width_file, struct pcie_rate *rate)
{
	CLEANUP(buf_free) struct buf text = {};
	const char *rest = pci_read(host, address, speed_file, &text) ? text.data : "";

	return !number_scan_real(&rest, &rate->speed) && !strncmp(rest, " GT/s", 5) &&
	       pci_read_number(host, address, width_file, &rate->width) && rate->width &&
	       rate->width <= 32;
}

bool pcie_read_current_rate(struct host *host, const char *address, struct pcie_rate *rate)
{
	return read_rate(host, address, "current_link_speed", "current_link_width", rate);
}

bool pcie_read_max_rate(struct host *host, const char *address, struct pcie_rate *rate)
{
	return read_rate(host, address, "max_link_speed", "max_link_width", rate);
}

double pcie_get_bandwidth(const struct pcie_rate *rate)
{
	double payload = rate->speed < 8 ? 8.0 / 10 : rate->speed < 64 ? 128.0 / 130 : 242.0 / 256;

	return rate->speed * (double)rate->width * payload;
}

/* A hypervisor's bridge claims a maximum that says nothing of the real slot. */
static bool is_emulated(struct host *host, const char *address)
{
	uint64_t vendor;

	return pci_read_number(host, address, "vendor", &vendor) &&
	       (vendor == VENDOR_QEMU || vendor == VENDOR_VMWARE || vendor == VENDOR_AMAZON);
}

bool pcie_link_at(struct host *host, const struct pci_path *path, size_t index,
		  struct pcie_link *link)
{
	size_t lower = 2 * index;
	struct pcie_rate upper;

	*link = (struct pcie_link){ path->hops[lower] };
	if (!pcie_read_current_rate(host, link->lower, &link->current) ||
	    !pcie_read_max_rate(host, link->lower, &link->possible))
		return false;
	if (lower + 1 == path->count || is_emulated(host, path->hops[lower + 1]) ||
	    !pcie_read_max_rate(host, path->hops[lower + 1], &upper))
		return true;
	link->upper = path->hops[lower + 1];
	if (upper.speed < link->possible.speed)
		link->possible.speed = upper.speed;
	if (upper.width < link->possible.width)
		link->possible.width = upper.width;
	return true;
}

/* The file has a line for each kind of error, and ends with one such as "TOTAL_ERR_COR 3". */
bool pcie_read_error_count(struct host *host, const char *address, const char *file,
			   uint64_t *count)
{
	CLEANUP(buf_free) struct buf text = {};
	const char *total =
		pci_read(host, address, file, &text) ? strstr(text.data, "TOTAL_ERR_") : nullptr;
	const char *number = total ? strchr(total, ' ') : nullptr;

	return number && !number_parse(number + 1, UINT64_MAX, count);
}

/* Reads only the headers of the capabilities, since some registers are unsafe to read. */
static ssize_t find_acs_control(const struct blocking_call *call)
{
	off_t at = FIRST_EXTENDED_CAPABILITY;
	uint32_t header;

	if (pread(call->fd, &header, sizeof(header), UNPRIVILEGED_CONFIG_SIZE) != sizeof(header))
		return -EACCES;
	for (int i = 0; i < EXTENDED_CAPABILITIES_MAX && at >= FIRST_EXTENDED_CAPABILITY &&
			pread(call->fd, &header, sizeof(header), at) == sizeof(header);
	     i++) {
		if ((le32toh(header) & 0xffff) == CAPABILITY_ACS)
			return pread(call->fd, call->out, call->out_size, at + ACS_CONTROL_OFFSET) <
					       0 ?
				       -errno :
				       (ssize_t)call->out_size;
		at = le32toh(header) >> 20 & ~3U;
	}
	return 0;
}

static int produce_acs(struct host *host, const void *argument, const struct sink *sink)
{
	char path[sizeof(SYSFS_PCI "//config") + PCI_ADDRESS_SIZE];
	uint16_t control = 0;
	struct blocking_call call = { find_acs_control, .out = &control,
				      .out_size = sizeof(control) };
	const char *address = argument;
	struct buf text = {};
	ssize_t result;

	snprintf(path, sizeof(path), SYSFS_PCI "/%s/config", address);
	call.fd = open(path, O_RDONLY | O_CLOEXEC);
	if (call.fd < 0)
		return host_fail_errno(host, exhaustion_record(-errno));
	result = timed_call(host, io_target_printf("PCI function %s", address), &call);
	close(call.fd);
	buf_printf(&text, "0x%04x", le16toh(control));
	return text_fact_send(host, sink, &text, result < 0 ? (int)result : 0);
}

const struct fact_type pci_acs_fact = {
	.key = "pci-acs <pci>",
	.lines = "<number>",
	.produce = produce_acs,
};

int pci_read_acs_control(struct host *host, const char *address, uint64_t *control)
{
	CLEANUP(buf_free) struct buf text = {};
	int err = host_read_fact(host, FACT(pci_acs_fact, address, address), &text);

	if (!err && number_parse(buf_get_string(&text), UINT16_MAX, control))
		err = diag_fail(host->diag, -EBADMSG, "the fact 'pci-acs %s' is not a number",
				address);
	return err;
}

/* Stops at the first CPU's flags. The whole file is slow to make on a large machine. */
static int produce_hypervisor(struct host *host, const void *unused, const struct sink *sink)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	const char *word = "no";
	char *line = nullptr;
	size_t size = 0;

	if (!file)
		return host_fail_errno(host, exhaustion_record(-errno));
	while (getline(&line, &size, file) > 1)
		if (!fnmatch("flags* hypervisor[ \n]*", line, 0))
			word = "yes";
	free(line);
	fclose(file);
	return sink->write(word, strlen(word), sink->data);
}

const struct fact_type hypervisor_fact = {
	.key = "hypervisor",
	.lines = "<yes|no>",
	.cached = true,
	.produce = produce_hypervisor,
};

bool host_is_virtual_machine(struct host *host)
{
	CLEANUP(buf_free) struct buf word = {};

	return !host_read_fact(host, FACT(hypervisor_fact, nullptr), &word) &&
	       !strcmp(buf_get_string(&word), "yes");
}
