/* SPDX-License-Identifier: MIT */
/* Private to this directory. Other code finds a table with driver_find(). */
#ifndef DRIVERS_TABLES_H
#define DRIVERS_TABLES_H

#include "drivers/counters.h"
#include "drivers/models.h"

extern const struct adapter_model mlx5_models[];

extern const struct driver bnxt_re_driver;
extern const struct driver cxgb4_driver;
extern const struct driver efa_driver;
extern const struct driver erdma_driver;
extern const struct driver hfi1_driver;
extern const struct driver hns_driver;
extern const struct driver ionic_driver;
extern const struct driver irdma_driver;
extern const struct driver mana_driver;
extern const struct driver mlx4_driver;
extern const struct driver mlx5_driver;
extern const struct driver mthca_driver;
extern const struct driver ocrdma_driver;
extern const struct driver qedr_driver;
extern const struct driver rxe_driver;
extern const struct driver siw_driver;
extern const struct driver usnic_driver;
extern const struct driver vmw_pvrdma_driver;

#endif
