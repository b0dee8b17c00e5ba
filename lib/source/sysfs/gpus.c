// SPDX-License-Identifier: MIT
#include "source/sysfs/gpus.h"

#include <stdio.h>

#include "base/number.h"
#include "drivers/driver.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "source/fact_types.h"

static constexpr int CLASS_VGA = 0x0300;
static constexpr int CLASS_3D = 0x0302;
static constexpr int CLASS_OTHER_DISPLAY = 0x0380;
static constexpr int CLASS_DMA_CONTROLLER = 0x0801;
static constexpr int CLASS_ACCELERATOR = 0x1200;

/* A switch's vendor, device and subsystem vendor, and the first digit of its subsystem device. */
#define BROADCOM_GEN4 0x1000c0101000a
#define BROADCOM_GEN5_UPPER 0x1000c03010000
#define BROADCOM_GEN5_LOWER 0x1000c03010001

const struct name gpu_distances[] = {
	{ DISTANCE_PIX, "PIX" },
	{ DISTANCE_PXB, "PXB" },
	{ DISTANCE_PHB, "PHB" },
	{ DISTANCE_SYS, "SYS" },
	{},
};

/* Nearly every server has a VGA function in its management controller, which is no GPU. */
static bool is_gpu(struct host *host, const char *address, uint64_t class)
{
	uint64_t vendor;

	if (class >> 8 == CLASS_3D || class >> 8 == CLASS_OTHER_DISPLAY)
		return true;
	return (class >> 8 == CLASS_VGA || class >> 8 == CLASS_ACCELERATOR) &&
	       pci_read_number(host, address, "vendor", &vendor) &&
	       (vendor == PCI_VENDOR_NVIDIA || vendor == PCI_VENDOR_AMD);
}

static bool is_dma_function(struct host *host, const char *address, uint64_t class)
{
	uint64_t vendor, device;

	if (class >> 8 != CLASS_DMA_CONTROLLER ||
	    !pci_read_number(host, address, "vendor", &vendor) ||
	    !pci_read_number(host, address, "device", &device))
		return false;
	for (size_t i = 0; driver_at(i); i++)
		if (driver_at(i)->dma_function[0] == vendor &&
		    driver_at(i)->dma_function[1] == device)
			return true;
	return false;
}

/* One fact, so that a capture does not hold a file for each of hundreds of functions. */
static int produce_gpus(struct host *host, const void *unused, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf addresses = {}, driver = {};
	struct buf text = {};
	int err = host_read_directory(host, &addresses, SYSFS_PCI);

	for (const char *address = nullptr; (address = name_list_next(&addresses, address));) {
		uint64_t class;
		bool is_vfio;

		if (!pci_read_number(host, address, "class", &class))
			continue;
		if (is_dma_function(host, address, class))
			buf_printf(&text, "dma %s\n", address);
		if (!is_gpu(host, address, class))
			continue;
		is_vfio = pci_read_link(host, address, "driver", &driver) &&
			  strstr(driver.data, "vfio");
		buf_printf(&text, "%s %s\n", is_vfio ? "vfio" : "gpu", address);
	}
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type gpus_fact = {
	.key = "gpus",
	.lines = "<gpu|vfio|dma> <pci>",
	.produce = produce_gpus,
};

struct known_gpus {
	struct buf gpus;	  /* Of struct gpu. */
	struct buf dma_functions; /* Of struct pci_path. */
	bool loaded, passed_through;
};

static void release_gpus(void *state)
{
	buf_free(&((struct known_gpus *)state)->gpus);
	buf_free(&((struct known_gpus *)state)->dma_functions);
}

static int load_gpus(struct host *host, struct known_gpus *known)
{
	CLEANUP(buf_free) struct buf text = {};
	int err = host_read_fact(host, FACT(gpus_fact, nullptr), &text);
	char *rest = err ? nullptr : text.data, *word, *address;

	while (text_fact_next(&rest, &word, &address)) {
		struct gpu gpu = {};

		known->passed_through |= !strcmp(word, "vfio");
		if (!strcmp(word, "dma") && pci_read_path(host, address, &gpu.path))
			buf_add(&known->dma_functions, &gpu.path, sizeof(gpu.path));
		if (strcmp(word, "gpu") != 0 || !pci_read_path(host, address, &gpu.path))
			continue;
		pci_read_number(host, address, "vendor", &gpu.vendor);
		buf_add(&known->gpus, &gpu, sizeof(gpu));
	}
	known->loaded = !err;
	return known->gpus.failed || known->dma_functions.failed ? host_fail_no_memory(host) : err;
}

int host_read_gpus(struct host *host, struct gpu_list *list)
{
	static const struct cache_kind kind = { sizeof(struct known_gpus), release_gpus };
	struct known_gpus *known = snapshot_get_cache(host, &kind);
	int err = !known ? -ENOMEM : known->loaded ? 0 : load_gpus(host, known);

	*list = (struct gpu_list){};
	if (!err)
		*list = (struct gpu_list){ BUF_ITEMS(&known->gpus, struct gpu),
					   BUF_COUNT(&known->gpus, struct gpu),
					   known->passed_through,
					   BUF_ITEMS(&known->dma_functions, struct pci_path),
					   BUF_COUNT(&known->dma_functions, struct pci_path) };
	return err;
}

/* Rewrites [DOMAIN:]BUS:DEVICE.FUNCTION as sysfs spells it. */
static bool normalize_address(char normal[PCI_ADDRESS_SIZE], const char *text)
{
	const char *separators = strchr(text, ':') == strrchr(text, ':') ? ":." : "::.";
	uint64_t parts[4] = {};

	for (size_t i = 3 - strlen(separators); i < 4; i++, separators++)
		if (number_scan_digits(&text, 16, &parts[i]) ||
		    parts[i] > (i ? 0xff : UINT32_MAX) || *text++ != *separators)
			return false;
	return snprintf(normal, PCI_ADDRESS_SIZE, "%04x:%02x:%02x.%x", (uint32_t)parts[0],
			(uint8_t)parts[1], (uint8_t)parts[2],
			(uint8_t)parts[3]) < (int)PCI_ADDRESS_SIZE;
}

int host_read_gpu(struct host *host, const char *address, const struct gpu **gpu)
{
	char normal[PCI_ADDRESS_SIZE];
	struct gpu_list list;
	CLEANUP(buf_free) struct buf all = {};
	int err;

	if (!normalize_address(normal, address))
		return diag_usage(host->diag, "'%s' is not a PCI address such as 0000:18:00.0",
				  address);
	err = host_read_gpus(host, &list);
	for (*gpu = list.gpus; *gpu && list.count--; ++*gpu) {
		if (!strcmp((*gpu)->path.hops[0], normal))
			return 0;
		buf_printf(&all, "%s%s", all.length ? ", " : "the GPUs are ", (*gpu)->path.hops[0]);
	}
	return err   ?:
		       diag_fail(host->diag, -ENODEV, "there is no GPU at %s (%s)", normal,
				 all.length ? buf_get_string(&all) : "there are none at all");
}

static uint64_t read_switch_model(struct host *host, const char *address)
{
	static const char *const files[] = { "vendor", "device", "subsystem_vendor",
					     "subsystem_device" };
	uint64_t model = 0, part;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!pci_read_number(host, address, files[i], &part))
			return 0;
		model = model << 16 | part;
	}
	return model >> 12;
}

/*
 * The hop that is the upstream port of the switch above the function, or past the path's end if
 * there is none. Some of Broadcom's switches show as two levels, which NCCL counts as one.
 */
static size_t find_first_switch(struct host *host, const struct pci_path *path)
{
	uint64_t lower = path->count > 4 ? read_switch_model(host, path->hops[2]) : 0;

	if ((lower == BROADCOM_GEN4 && read_switch_model(host, path->hops[4]) == BROADCOM_GEN4) ||
	    (lower == BROADCOM_GEN5_LOWER &&
	     read_switch_model(host, path->hops[4]) == BROADCOM_GEN5_UPPER))
		return 4;
	return 2;
}

/* A function without a node reads -1, which is no number. */
static uint64_t read_numa_node(struct host *host, const struct pci_path *path)
{
	uint64_t node;

	return pci_read_number(host, path->hops[0], "numa_node", &node) ? node : UINT64_MAX;
}

enum gpu_distance pci_get_distance(struct host *host, const struct pci_path *a,
				   const struct pci_path *b)
{
	size_t below_a = pci_count_hops_below_switch(a, b);

	if (!below_a)
		return read_numa_node(host, a) == read_numa_node(host, b) ? DISTANCE_PHB :
									    DISTANCE_SYS;
	if (below_a <= find_first_switch(host, a) &&
	    pci_count_hops_below_switch(b, a) <= find_first_switch(host, b))
		return DISTANCE_PIX;
	return DISTANCE_PXB;
}

enum gpu_distance get_nearest_gpu_distance(struct host *host, const struct gpu_list *list,
					   const struct pci_path *path)
{
	enum gpu_distance nearest = DISTANCE_SYS;

	for (size_t i = 0; i < list->count; i++) {
		enum gpu_distance distance = pci_get_distance(host, path, &list->gpus[i].path);

		nearest = distance < nearest ? distance : nearest;
	}
	return nearest;
}

/* Only root can read the VPD that pairs the two functions, so the NUMA node has to do. */
bool has_dma_function_near_gpu(struct host *host, const struct gpu_list *list,
			       const struct pci_path *adapter)
{
	for (size_t i = 0; i < list->dma_function_count; i++)
		if (pci_get_distance(host, adapter, &list->dma_functions[i]) <= DISTANCE_PHB &&
		    get_nearest_gpu_distance(host, list, &list->dma_functions[i]) <= DISTANCE_PXB)
			return true;
	return false;
}
