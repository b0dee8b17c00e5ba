// SPDX-License-Identifier: MIT
/* Lets 'top' run where there is no terminfo database, as in a container. */
#include <curses.h>
#include <stdlib.h>

/*
 * The compiled description of the terminal "screen", in a form that ncurses accepts as a directory.
 */
#ifndef SCREEN_TERMINFO
#define SCREEN_TERMINFO ""
#endif

/* The linker's --wrap sends each call of newterm() to the first, and the second is the original. */
typeof(newterm) __wrap_newterm, __real_newterm;

/* This comes before main(), since setenv() is not safe once there are threads. */
[[gnu::constructor]] static void set_default_terminfo()
{
	setenv("TERMINFO", SCREEN_TERMINFO, 0);
}

/* All of today's terminals understand what "screen" does. */
SCREEN *__wrap_newterm(const char *kind, FILE *out, FILE *in)
{
	return __real_newterm(kind, out, in) ?: __real_newterm("screen", out, in);
}
