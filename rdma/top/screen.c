// SPDX-License-Identifier: MIT
/* Acquires the terminal, and restores it on every exit. */
#include "top/screen.h"

#ifdef HAVE_NCURSESW
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define TICK_MILLISECONDS 100

#define CRASH_SIGNAL_COUNT 5

/* The first CRASH_SIGNAL_COUNT of these mean that the program cannot go on. */
static const int fatal_signals[] = {
	SIGABRT, SIGBUS,  SIGFPE,  SIGILL,  SIGSEGV, SIGHUP,  SIGINT,
	SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU
};
static volatile sig_atomic_t ending_signal;

static void request_exit(int number)
{
	ending_signal = number;
}

/* endwin() is not async-signal-safe, but nothing else restores the terminal after a crash. */
static void handle_crash(int number)
{
	endwin(); /* NOLINT(bugprone-signal-handler) */
	signal(number, SIG_DFL);
	raise(number);
}

static void run_event_loop(struct display *display)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	for (bool changed = true; !display->done && !ending_signal;) {
		if (changed)
			draw_screen(display);
		if (poll(&input, 1, TICK_MILLISECONDS) > 0 &&
		    input.revents & (POLLHUP | POLLERR | POLLNVAL))
			return;
		changed = false;
		for (int key; !display->done && (key = getch()) != ERR; changed = true)
			handle_key(display, key);
		changed |= !display->paused && state_update(display->state);
	}
}

int screen_run(struct top_state *state, bool color)
{
	struct sigaction before[ARRAY_SIZE(fatal_signals)];
	struct display display = { state, PANE_OWNERS };
	const char *kind = getenv("TERM");
	SCREEN *screen;

	setlocale(LC_CTYPE, "");
	state->blocks = !strcmp(nl_langinfo(CODESET), "UTF-8");
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i],
			  &(struct sigaction){ .sa_handler = i < CRASH_SIGNAL_COUNT ?
								     handle_crash :
								     request_exit },
			  &before[i]);
	screen = kind && strcmp(kind, "dumb") != 0 ? newterm(nullptr, stdout, stdin) : nullptr;
	if (screen) {
		cbreak();
		noecho();
		nonl();
		curs_set(0);
		keypad(stdscr, true);
		nodelay(stdscr, true);
		set_escdelay(TICK_MILLISECONDS);
		display.color =
			color && has_colors() && start_color() == OK && use_default_colors() == OK;
		if (display.color)
			init_pair(PAIR_BAD, COLOR_RED, -1);
		run_event_loop(&display);
		endwin();
		delscreen(screen);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &before[i], nullptr);
	if (ending_signal)
		raise(ending_signal);
	if (screen)
		return 0;
	return diag_fail(
		state->diag, -ENOTTY,
		"cannot draw on a terminal of the kind '%s'; set TERM, or try 'rdmatool counters --interval 1'",
		kind ?: "");
}
#endif
