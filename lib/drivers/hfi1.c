// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* Traffic is in the standard counters. Most of the hundreds of errors end in "Err". */
static const struct counter_kind counters[] = {
	{ "DRIVER_CtxtsOpen", .unit = UNIT_OBJECTS },
	{ "DcRcvFcn*", MEANS_ECN_MARKED },
	{ "DcMarkFcn*", MEANS_ECN_MARKED },
	{ "DcRcvBcn*", MEANS_CNP_RECEIVED },
	{ "TxWait*", MEANS_XMIT_WAIT },
	{ "TxFlowStall", MEANS_XMIT_WAIT },
	{ "RcResend", MEANS_RETRANSMIT },
	{ "RcTimeOut", MEANS_TIMEOUT },
	{ "RcSeqNak", MEANS_OUT_OF_SEQUENCE },
	{ "SeqNak", MEANS_OUT_OF_SEQUENCE },
	{ "RdmaSeq", MEANS_OUT_OF_SEQUENCE },
	{ "RcDupRew", MEANS_DUPLICATE },
	{ "RnrNak", MEANS_PEER_NOT_READY },
	{ "RcvOverflow", MEANS_DISCARD },
	{ "RcvHdrOvr*", MEANS_DISCARD },
	{ "XmitDscd*", MEANS_DISCARD },
	{ "DRIVER_Egr*Full", MEANS_DISCARD },
	{ "RxICrcErr", MEANS_CORRUPT_PACKET },
	{ "DcRecvErr", MEANS_CORRUPT_PACKET },
	{ "DcRmtPhyErr", MEANS_CORRUPT_PACKET },
	{ "SwLinkDown", MEANS_LINK_DOWN },
	{ "XmitCstrErr", MEANS_CONSTRAINT },
	{ "RcvCstrErr", MEANS_CONSTRAINT },
	{ "*[!_]Err", MEANS_ERROR },
	{ "DRIVER_*_Errs", MEANS_ERROR },
	{ "SDMAErrCt", MEANS_ERROR },
	{ "RxTIDFullEr", MEANS_ERROR },
	{ "RxTIDInvalid", MEANS_ERROR },
	{ "TxInvalLen", MEANS_ERROR },
	{ "TxUnderrun", MEANS_ERROR },
	{ "OtherNak", MEANS_ERROR },
	{},
};

const struct driver hfi1_driver = {
	.name = "hfi1",
	.uverbs_id = 15,
	.counters = counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_ALL,
		.psns = PSNS_LIVE,
	},
};
