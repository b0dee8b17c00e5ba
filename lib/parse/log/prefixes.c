// SPDX-License-Identifier: MIT
/* What launchers, collectors and libraries put before a message. The first row that matches
 * applies. */
#include "parse/log/pattern.h"

#define LAST .opaque = true
#define WARNING TERM_LIBRARY
#define ERROR (TERM_LIBRARY | TERM_ERROR_LEVEL)
#define DRIVER (TERM_KERNEL | TERM_LIBRARY)

/* clang-format off */
const struct phrase log_prefixes[] = {
	/* srun -l, mpirun --tag-output, PyTorch and mpiexec -l. */
	{ "^<rank>: |[<word>,<rank>]<std{out|err}>:|[rank<rank>]:|^[<rank>] " },

	/* dmesg, syslog and container runtimes. */
	{ "[ <uptime>]", TERM_KERNEL },
	{ "[<epoch>]|[<time>]|<time>" },
	{ "<host> kernel:|kernel:", TERM_KERNEL },
	{ "^<host> <word>[<pid>]:|^std{out|err} {f|p} " },

	/* NCCL and RCCL. Their wrappers log a failure at INFO only if it is optional or retried. */
	{ "{<host>:<pid>:<n> [<n>] <any>|}nccl warn", ERROR, LAST },
	{ "nccl {trace|info {|net/mlx5 }call to|info failed to open libmlx5}", TERM_DEBUG_LEVEL, LAST },
	{ "nccl info", LAST },
	{ "<host>:<pid>:<n> [<n>]" },

	/* UCX. It has no level in the line with which it aborts. */
	{ "[<host>:<pid> :<n>:<n>] <word>:<n>", ERROR | TERM_UCX, LAST },
	{ "{[|}<host>:<pid> :<word>]" },
	{ "ucx {error|fatal}", ERROR | TERM_UCX, LAST },
	{ "ucx {warn|diag}", WARNING | TERM_UCX, LAST },
	{ "ucx {info|debug|trace|req|data|func|poll}", TERM_DEBUG_LEVEL, LAST },

	{ "libfabric:<pid>:{<epoch>:|}<word><warn>", WARNING, LAST },
	{ "libfabric:<word><{info|debug|trace}>", TERM_DEBUG_LEVEL, LAST },

	/* Open MPI. */
	{ "{[<host>]|}[[<n>,<n>],<rank>][<word>]", WARNING, LAST },
	{ "[[<n>,<n>],<rank>]{:|}|[<host>:<pid>]|[<host>][[<n>,<n>],<rank>]" },

	/* NVSHMEM. */
	{ "error status <macro-code> (nvshmem<word>)|non-zero status {<macro-code>|-<n>}|null value", ERROR, LAST },
	{ "<word>.cpp:<word>:<n>: ", WARNING, LAST },

	/* glog and Abseil, in Mooncake and NIXL. */
	{ "{e|f}<time> <n> <word>.{cpp|h}:<n>]", ERROR, LAST },
	{ "w<time> <n> <word>.{cpp|h}:<n>]", WARNING, LAST },
	{ "{e|f|w|i}<time> <n> <word>]", LAST },

	/* SPDK. */
	{ "\\*error\\*:", ERROR, LAST },
	{ "\\*{warning|notice}\\*:", WARNING, LAST },
	{ "\\*{info|debug}\\*:", TERM_DEBUG_LEVEL, LAST },

	/* rdma-core and its examples, and the code that NVSHMEM's transports share. */
	{ "{libibverbs|librdmacm|cmatose|mckey|udaddy|rping}:|mlx5: <host>:|^warn: ib:", WARNING | TERM_RDMA, LAST },

	/* The kernel. */
	{ "lneterror: <pid>:<n>:(<word>())", DRIVER | TERM_ERROR_LEVEL, LAST },
	{ "lnet: <pid>:<n>:(<word>())", DRIVER, LAST },
	{ "{<link>:|}<word>:<n>:(pid <pid>):", DRIVER, LAST },
	{ "{mlx5_core|mlx4_core|bnxt_en|ice|i40e|hns3|idpf|ionic|qede} <pci>{:|}|mlx4_en:", DRIVER | TERM_ADAPTER },
	{ "{efa|erdma|hfi1} <pci>{:|}", DRIVER | TERM_ADAPTER | TERM_RDMA },
	{ "^infiniband <link>:", DRIVER | TERM_RDMA },
	{ "nvme <controller>:", TERM_KERNEL | TERM_NVME, LAST },
	{ "iser: iser_<word>:|isert: isert_<word>:|{iser|isert|ib_srp|nvmet_rdma|nvme_rdma|rpcrdma|svcrdma|rdma_rxe|siw|irdma|bnxt_re|rds/ib}:|"
	  "^ib_srpt{:| }|rtrs_{client|server} l<n>:", DRIVER | TERM_RDMA, LAST },
	{ "^scsi host<n>:", TERM_KERNEL },
	{},
};
/* clang-format on */
