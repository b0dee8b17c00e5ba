// SPDX-License-Identifier: MIT
#include "base/libarchive.h"

#include <dlfcn.h>

int libarchive_load(struct libarchive *library, struct diag *diag)
{
	void *handle = dlopen(LIBARCHIVE_SONAME, RTLD_LAZY);

#define RESOLVE(name) &&(library->name = dlsym(handle, "archive_" #name))
	if (handle LIBARCHIVE_FUNCTIONS(RESOLVE))
		return 0;
	return diag_fail(diag, -ELIBACC, "cannot load libarchive, which reads input files: %s",
			 dlerror());
}
