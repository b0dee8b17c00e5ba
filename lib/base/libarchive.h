/* SPDX-License-Identifier: MIT */
/*
 * The functions of libarchive that are used. It is loaded on first use, because it depends on a
 * dozen libraries, which would slow the start of every command.
 */
#ifndef BASE_LIBARCHIVE_H
#define BASE_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include "base/diag.h"

#define LIBARCHIVE_SONAME "libarchive.so.13"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
	X(read_new) X(read_free) X(read_open) X(read_next_header) X(read_data) \
	X(read_support_filter_gzip) X(read_support_filter_xz) X(read_support_filter_zstd) \
	X(read_support_filter_bzip2) X(read_support_format_tar) \
	X(read_support_format_zip_streamable) X(read_support_format_raw) \
	X(read_support_format_empty) X(filter_code) X(format) X(error_string) \
	X(entry_pathname) X(entry_filetype) X(entry_hardlink)
/* clang-format on */

struct libarchive {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name. */
#define DECLARE_MEMBER(name) typeof(archive_##name) *name;
	LIBARCHIVE_FUNCTIONS(DECLARE_MEMBER)
#undef DECLARE_MEMBER
};

/* The library is never unloaded, so later calls only resolve the symbols. */
[[nodiscard]] int libarchive_load(struct libarchive *library, struct diag *diag);

#endif
