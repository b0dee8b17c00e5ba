/* SPDX-License-Identifier: MIT */
/* The functions of libibumad that are used. */
#ifndef SOURCE_MAD_LIBIBUMAD_H
#define SOURCE_MAD_LIBIBUMAD_H
#ifdef HAVE_LIBIBUMAD

#include <infiniband/umad.h>

/* clang-format off */
#define LIBIBUMAD_FUNCTIONS(X) \
	X(umad_open_port) X(umad_close_port) X(umad_register) X(umad_get_mad) X(umad_set_addr) \
	X(umad_send) X(umad_recv) X(umad_status)
/* clang-format on */

struct libibumad {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name. */
#define DECLARE_MEMBER(name) typeof(name) *name;
	LIBIBUMAD_FUNCTIONS(DECLARE_MEMBER)
#undef DECLARE_MEMBER
};

bool libibumad_load(struct libibumad *library);

#endif
#endif
