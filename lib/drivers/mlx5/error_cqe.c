// SPDX-License-Identifier: MIT
#include "drivers/error_cqe.h"

#include "model/value.h"

/* Offsets within the last row, which starts at byte 48 of the CQE. */
#define VENDOR_SYNDROME 6
#define SYNDROME 7
#define OPCODE 8
#define QP_NUMBER 9
#define KIND 15

#define KIND_REQUESTER_ERROR 0xd
#define KIND_RESPONDER_ERROR 0xe

static const struct name opcodes[] = {
	{ 0x01, "SEND_WITH_INV" },
	{ 0x08, "RDMA_WRITE" },
	{ 0x09, "RDMA_WRITE_WITH_IMM" },
	{ 0x0a, "SEND" },
	{ 0x0b, "SEND_WITH_IMM" },
	{ 0x10, "RDMA_READ" },
	{ 0x11, "ATOMIC_CMP_AND_SWP" },
	{ 0x12, "ATOMIC_FETCH_AND_ADD" },
	{ 0x18, "BIND_MW" },
	{ 0x25, "UMR" },
	{},
};

static int convert_syndrome_to_status(uint64_t syndrome)
{
	static const uint8_t statuses[] = {
		[0x01] = 1,  [0x02] = 2,  [0x04] = 4,  [0x05] = 5,  [0x06] = 6,
		[0x10] = 7,  [0x11] = 8,  [0x12] = 9,  [0x13] = 10, [0x14] = 11,
		[0x15] = 12, [0x16] = 13, [0x22] = 16,
	};

	return syndrome < ARRAY_SIZE(statuses) && statuses[syndrome] ? statuses[syndrome] : -1;
}

static bool decode_cqe(const uint8_t row[CQE_ROW_SIZE], struct error_cqe *cqe)
{
	const struct name *opcode = name_find_by_value(opcodes, row[OPCODE]);
	int kind = row[KIND] >> 4, status = convert_syndrome_to_status(row[SYNDROME]);

	if ((kind != KIND_REQUESTER_ERROR && kind != KIND_RESPONDER_ERROR) || status < 0)
		return false;
	cqe->status = (uint8_t)status;
	cqe->vendor_error = row[VENDOR_SYNDROME];
	cqe->lqpn = (uint32_t)(row[QP_NUMBER] << 16 | row[QP_NUMBER + 1] << 8 | row[QP_NUMBER + 2]);
	cqe->opcode = kind == KIND_RESPONDER_ERROR ? "RECV" : opcode ? opcode->name : nullptr;
	return true;
}

const struct error_cqe_layout mlx5_error_cqe = { decode_cqe, convert_syndrome_to_status };
