/* SPDX-License-Identifier: MIT */
/* top on the terminal. These exist only in a build with ncursesw. */
#ifndef TOP_SCREEN_H
#define TOP_SCREEN_H

#include "top/state.h"

struct display {
	struct top_state *state;
	size_t focus; /* The pane that keys act on. */
	bool color, paused, shows_help, edits_filter, done;
};

/* Acquires the terminal until the user quits, and then restores it. */
[[nodiscard]] int screen_run(struct top_state *state, bool color);

void draw_screen(struct display *display);
void handle_key(struct display *display, int key);

/* Tables of these end with a row that has no label. */
struct binding {
	const char *label, *help;
	int keys[4];
	void (*act)(struct display *display, long amount);
	long amount;
};

extern const struct binding bindings[];

#define PAIR_BAD 1

#endif
