// SPDX-License-Identifier: MIT
/*
 * The portable programs contain libarchive and libibumad, which a host may lack. The linker finds
 * these functions before those of librdmatool.a, which call dlopen().
 */
#include <stdlib.h>

#include "base/libarchive.h"
#include "source/mad/libibumad.h"

int libarchive_load(struct libarchive *library, struct diag *diag)
{
#define LINK_ARCHIVE_FUNCTION(name) .name = archive_##name,
	*library = (struct libarchive){ LIBARCHIVE_FUNCTIONS(LINK_ARCHIVE_FUNCTION) };
	return 0;
}

#ifdef HAVE_LIBIBUMAD
bool libibumad_load(struct libibumad *library)
{
#define LINK_UMAD_FUNCTION(name) .name = (name),
	*library = (struct libibumad){ LIBIBUMAD_FUNCTIONS(LINK_UMAD_FUNCTION) };
	return true;
}
#endif

int gnutls_global_init();
void gnutls_global_deinit();
[[noreturn]] void abort_tls_call();

/* GnuTLS cannot be linked statically. libmicrohttpd calls these two even though TLS is disabled. */
int gnutls_global_init()
{
	return 0;
}

void gnutls_global_deinit()
{
}

/* The script "link" makes every other function of GnuTLS an alias of this one. */
void abort_tls_call()
{
	abort();
}
