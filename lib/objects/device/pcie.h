/* SPDX-License-Identifier: MIT */
/* The fields of a port that describe its PCIe link and the GPUs near it. */
#ifndef OBJECTS_DEVICE_PCIE_H
#define OBJECTS_DEVICE_PCIE_H

#include "listing/getters.h"
#include "source/sysfs/gpus.h"

get_fn get_pcie_rate, get_pcie_downgraded, get_pcie_errors, get_gpus, get_gpu_distance;

/* clang-format off */
#define PCIE_FIELDS \
	{ "pcie-speed", "Speed at which the adapter's PCIe link has trained", REAL, .unit = "GT/s", \
	  .get = get_pcie_rate, EXTRA }, \
	{ "pcie-width", "Lanes at which that link has trained", NUMBER, .get = get_pcie_rate, EXTRA }, \
	{ "pcie-max-speed", "Highest PCIe speed of the adapter", REAL, .unit = "GT/s", \
	  .get = get_pcie_rate, .at = true, EXTRA }, \
	{ "pcie-max-width", "Maximum number of PCIe lanes of the adapter", NUMBER, .get = get_pcie_rate, \
	  .at = true, EXTRA }, \
	{ "pcie-downgraded", "Whether a link on the way to the root runs below what both its ends can do", \
	  BOOL, .get = get_pcie_downgraded, .flags = FIELD_ALARM, EXTRA }, \
	{ "pcie-correctable-errors", "PCIe errors that the adapter's link corrected", NUMBER, \
	  .get = get_pcie_errors, .path = "aer_dev_correctable", EXTRA }, \
	{ "pcie-nonfatal-errors", "PCIe errors that failed one transaction", NUMBER, \
	  .get = get_pcie_errors, .path = "aer_dev_nonfatal", .flags = FIELD_ALARM, EXTRA }, \
	{ "pcie-fatal-errors", "PCIe errors that made the link unreliable", NUMBER, \
	  .get = get_pcie_errors, .path = "aer_dev_fatal", .flags = FIELD_ALARM, EXTRA }, \
	{ "gpus", "PCI addresses of the nearest GPUs, each with its distance", MAP_OF(TYPE_TEXT), \
	  .get = get_gpus, EXTRA }, \
	{ "gpu-distance", "That distance, as NCCL names it", ENUM(gpu_distances), \
	  .get = get_gpu_distance, EXTRA }
/* clang-format on */

#endif
