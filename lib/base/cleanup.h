/* SPDX-License-Identifier: MIT */
/* Variables that are released when they go out of scope. Initialise each where it is declared. */
#ifndef BASE_CLEANUP_H
#define BASE_CLEANUP_H

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* For a function that gets the variable's address: CLEANUP(buf_free) struct buf text = {}; */
#define CLEANUP(function) [[gnu::cleanup(function)]]

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* For a function that gets the pointer itself. It defines FUNCTION_p, which skips a null one. */
#define DEFINE_POINTER_CLEANUP(type, function)                          \
	[[maybe_unused]] static inline void function##_p(type *pointer) \
	{                                                               \
		if (*pointer)                                           \
			function(*pointer);                             \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_close(const int *fd)
{
	int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved_errno;
}

#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)

/* Gives the variable's value and stores @empty in it, which moves a resource out of its scope. */
#define MOVE(variable, empty)             \
	({                                \
		auto moved_ = (variable); \
		(variable) = (empty);     \
		moved_;                   \
	})

#endif
