// SPDX-License-Identifier: MIT
#include "source/mad/libibumad.h"

#include <dlfcn.h>

#ifdef HAVE_LIBIBUMAD
bool libibumad_load(struct libibumad *library)
{
	void *handle = dlopen("libibumad.so.3", RTLD_LAZY);

#define RESOLVE(name) &&(library->name = dlsym(handle, #name))
	return handle LIBIBUMAD_FUNCTIONS(RESOLVE);
}
#endif
