// SPDX-License-Identifier: MIT
/* Splits lines into messages, and joins those of one record although other ranks' lie between. */
#include "parse/log/read.h"

#include <sys/param.h>

#include "base/number.h"
#include "drivers/error_cqe.h"
#include "parse/log/envelope.h"
#include "parse/log/keys.h"
#include "parse/log/pattern.h"

/* A record waits this many lines for its next one, and this many records wait at once. */
constexpr uint64_t LOOKAHEAD_LINES_MAX = 2000;
constexpr size_t PENDING_MAX = 512;

constexpr uint64_t HELP_LINES_MAX = 60;
constexpr size_t HELP_RULE_MIN = 70;	/* Open MPI puts a line of dashes around a help text. */
constexpr size_t BEFORE_KEY_MAX = 1024; /* How much of a long message precedes its key. */
constexpr size_t ORIGIN_SIZE = 128;

struct pending {
	uint64_t awaits; /* One of the terms TERM_BEFORE_*. */
	uint64_t line;
	char origin[ORIGIN_SIZE]; /* The start of the line without times, spaces and "[". */
	struct log_message message;
};

struct log_reader {
	log_record_fn *visit;
	void *data;
	struct arena arena;
	const struct key_index *keys;
	const struct log_grammar *grammar;
	uint64_t line, rule_line;
	struct pending current;
	size_t pending_count;
	struct pending *pending[PENDING_MAX]; /* The oldest first, and then the unused ones. */
	struct pending storage[PENDING_MAX];
};

struct log_reader *log_reader_new(log_record_fn *visit, void *data)
{
	struct log_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return nullptr;
	reader->visit = visit;
	reader->data = data;
	reader->keys = key_index_build(&reader->arena);
	reader->grammar = grammar_compile(&reader->arena);
	for (size_t i = 0; i < PENDING_MAX; i++)
		reader->pending[i] = &reader->storage[i];
	if (reader->keys && reader->grammar)
		return reader;
	log_reader_free(reader);
	return nullptr;
}

void log_reader_free(struct log_reader *reader)
{
	if (reader)
		arena_free(&reader->arena);
	free(reader);
}

static int report_message(struct log_reader *reader, struct pending *pending)
{
	struct log_record record;

	if (!message_classify(&pending->message, &record))
		return 0;
	record.line = pending->line;
	return reader->visit(&record, reader->data);
}

static int report_pending(struct log_reader *reader, size_t index)
{
	struct pending *pending = reader->pending[index];

	memmove(&reader->pending[index], &reader->pending[index + 1],
		(--reader->pending_count - index) * sizeof(*reader->pending));
	reader->pending[reader->pending_count] = pending;
	return report_message(reader, pending);
}

/* A later line may have fewer prefixes than the first. But rank 12 is not rank 123. */
static bool has_same_writer(const struct pending *first, const struct pending *later)
{
	const struct log_message *a = &first->message, *b = &later->message;
	size_t length = strlen(later->origin);

	if (b->numbers[LOG_PID] && b->terms & TERM_LIBRARY)
		return a->numbers[LOG_PID] == b->numbers[LOG_PID] &&
		       a->numbers[LOG_RANK] == b->numbers[LOG_RANK] &&
		       !strcmp(a->texts[LOG_HOST], b->texts[LOG_HOST]);
	return !strncmp(first->origin, later->origin, length) &&
	       !(length && is_digit(later->origin[length - 1]) && is_digit(first->origin[length]));
}

/*
 * The index of the oldest record that the current line can continue, or -1. Where lines have no
 * prefixes, records of several hosts or devices may fit, and then all of them lose those names.
 */
static ssize_t find_pending(struct log_reader *reader, uint64_t awaits)
{
	ssize_t found = -1;
	bool ambiguous = false;

	for (size_t i = 0; i < reader->pending_count; i++) {
		const struct pending *pending = reader->pending[i];

		if (pending->awaits != awaits || !has_same_writer(pending, &reader->current))
			continue;
		found = found < 0 ? (ssize_t)i : found;
		for (int slot = LOG_HOST; slot <= LOG_DEVICE; slot++)
			ambiguous |= strcmp(reader->pending[found]->message.texts[slot],
					    pending->message.texts[slot]) != 0;
	}
	if (ambiguous && awaits != TERM_BEFORE_CQE)
		return -1;
	for (size_t i = 0; ambiguous && i < reader->pending_count; i++) {
		struct pending *pending = reader->pending[i];

		if (pending->awaits == awaits && has_same_writer(pending, &reader->current))
			pending->message = (struct log_message){ pending->message.terms };
	}
	return found;
}

/* Parses @text into the current message. Its origin ends with its prefixes unless @whole_origin. */
static void parse_current(struct log_reader *reader, const char *text,
			  const struct log_message *envelope, bool whole_origin)
{
	struct pending *current = &reader->current;
	size_t prefix_length, length = 0;
	char lower[LOWER_SIZE];
	uint64_t terms;

	current->message = *envelope;
	current->line = reader->line;
	prefix_length = grammar_parse(reader->grammar, text, lower, &current->message);
	terms = current->message.terms;
	current->awaits =
		terms & (TERM_BEFORE_CQE | TERM_BEFORE_STATUS) ?: terms & TERM_BEFORE_PATH;
	if (terms & TERM_BEFORE_HELP && reader->rule_line && reader->rule_line + 1 >= reader->line)
		current->awaits = TERM_BEFORE_HELP;
	if (!current->awaits && !reader->pending_count)
		return;
	for (size_t i = 0; lower[i] && length < ORIGIN_SIZE - 1 &&
			   (whole_origin || current->awaits || i < prefix_length);
	     i++)
		if (lower[i] != ' ' && lower[i] != '[')
			current->origin[length++] = text[i];
	current->origin[length] = '\0';
}

/* Reads @count groups of hex digits backward from @end. Returns their start, or nullptr. */
static char *scan_groups(const char *text, char *end, size_t count, uint8_t row[CQE_ROW_SIZE])
{
	size_t digits = 2 * CQE_ROW_SIZE / count, length = count * (digits + 1) - 1;
	char *start = (size_t)(end - text) >= length ? end - length : nullptr;
	const char *at = start;

	for (size_t i = 0; start && i < CQE_ROW_SIZE; i++, at += 2) {
		if ((i && 2 * i % digits == 0 && *at++ != ' ') || parse_hex_digit(at[0]) < 0 ||
		    parse_hex_digit(at[1]) < 0)
			return nullptr;
		row[i] = (uint8_t)(parse_hex_digit(at[0]) * 16 + parse_hex_digit(at[1]));
	}
	return start;
}

/* If @text ends with four words, or with an offset and sixteen bytes, returns where they start. */
static char *find_cqe_row(char *text, uint8_t row[CQE_ROW_SIZE])
{
	char *end = text + strlen(text), *start;

	while (end > text && end[-1] == ' ')
		end--;
	start = scan_groups(text, end, 4, row) ?: scan_groups(text, end, CQE_ROW_SIZE, row);
	if (!start)
		return nullptr;
	if (start - text >= 10 && !strncmp(start - 10, "000000", 6))
		start -= 10;
	return strstr(text, "cqe_dump: ") ?: start;
}

/* Only the last of a CQE's rows decodes, and it holds all that we use. */
static int handle_cqe_row(struct log_reader *reader, const char *prefixes, const uint8_t *row,
			  const struct log_message *envelope)
{
	struct log_message *message;
	struct error_cqe cqe;
	ssize_t index;

	if (!mlx5_error_cqe.decode(row, &cqe))
		return 0;
	parse_current(reader, prefixes, envelope, true);
	index = find_pending(reader, TERM_BEFORE_CQE);
	if (index < 0)
		return 0;
	message = &reader->pending[index]->message;
	message_set(message, LOG_STATUS, cqe.status);
	message_set(message, LOG_VENDOR_ERROR, cqe.vendor_error);
	message_set(message, LOG_LQPN, cqe.lqpn);
	strcpy(message->texts[LOG_OPCODE], cqe.opcode ?: "");
	return report_pending(reader, (size_t)index);
}

static void merge_message(struct log_message *into, const struct log_message *later)
{
	into->terms |= later->terms;
	for (int slot = 0; slot < NUMBER_SLOTS; slot++)
		if (message_has(later, slot) && !message_has(into, slot))
			message_set(into, slot, later->numbers[slot]);
	for (int slot = 0; slot < TEXT_SLOTS; slot++)
		if (!*into->texts[slot])
			strcpy(into->texts[slot], later->texts[slot]);
}

/* Adds the current message to the record that waits for it, or makes it wait, or reports it. */
static int handle_current(struct log_reader *reader, bool is_rule)
{
	struct pending *current = &reader->current;
	const struct log_message *message = &current->message;
	ssize_t index = message->terms & TERM_LIBRARY ? -1 : find_pending(reader, TERM_BEFORE_HELP);

	if (index >= 0) {
		merge_message(&reader->pending[index]->message, message);
		return is_rule || reader->line - reader->pending[index]->line > HELP_LINES_MAX ?
			       report_pending(reader, (size_t)index) :
			       0;
	}
	if (current->awaits) {
		current->message.terms |= current->awaits == TERM_BEFORE_HELP ? TERM_LIBRARY : 0;
		*reader->pending[reader->pending_count++] = *current;
		return reader->pending_count == PENDING_MAX ? report_pending(reader, 0) : 0;
	}
	if (message->terms & TERM_PATH)
		index = find_pending(reader, TERM_BEFORE_PATH);
	else if (message_has(message, LOG_STATUS) || message_has(message, SLOT_STATUS_CODE))
		index = find_pending(reader, TERM_BEFORE_STATUS);
	if (index >= 0) {
		merge_message(&reader->pending[index]->message, message);
		if (!(message->terms & TERM_PATH))
			strcpy(reader->pending[index]->message.excerpt, message->excerpt);
		return report_pending(reader, (size_t)index);
	}
	/* The path of a work request is no error by itself. */
	return message->terms & TERM_PATH && !(message->terms & SUGGESTS(COMPLETION)) ?
		       0 :
		       report_message(reader, current);
}

/*
 * Blanks the escape sequences that colour text, whose last letter would stick to the next word, and
 * the no-break spaces of a paste from a web page.
 */
static void blank_formatting(char *text)
{
	for (char *escape = text; (escape = strstr(escape, "\033["));) {
		size_t length = 2 + strspn(escape + 2, "0123456789;");

		memset(escape, ' ', length + (escape[length] != '\0'));
	}
	for (char *space = text; (space = strstr(space, "\u00a0"));)
		memset(space, ' ', strlen("\u00a0"));
}

static bool is_within_help(const struct log_reader *reader)
{
	return reader->pending_count && reader->line - reader->rule_line <= HELP_LINES_MAX + 2;
}

static int handle_message(struct log_reader *reader, char *text, size_t length,
			  const struct log_message *envelope)
{
	bool is_rule = length >= HELP_RULE_MIN &&
		       strspn(text + length - HELP_RULE_MIN, "-") == HELP_RULE_MIN;
	uint8_t row[CQE_ROW_SIZE];
	char *row_start;
	int err;

	blank_formatting(text);
	row_start = reader->pending_count ? find_cqe_row(text, row) : nullptr;
	if (row_start) {
		*row_start = '\0';
		return handle_cqe_row(reader, text, row, envelope);
	}
	if (!is_within_help(reader) && !key_index_search(reader->keys, text, length))
		return 0;
	parse_current(reader, text, envelope, false);
	err = handle_current(reader, is_rule);
	reader->rule_line = is_rule ? reader->line : reader->rule_line;
	return err;
}

/* A progress bar separates its updates with CR, and a crash can leave NULs. Both end a message. */
static int handle_text(char *text, size_t length, const struct log_message *envelope, void *data)
{
	struct log_reader *reader = data;
	int err = 0;

	for (char *end = text + length, *next; !err && text < end; text = next + 1) {
		next = text + strcspn(text, "\r\n");
		/* Only the text around each key of a long message is parsed. */
		while (!err && (size_t)(next - text) >= MESSAGE_MAX) {
			const char *key =
				key_index_search(reader->keys, text, (size_t)(next - text));

			text += MAX((key ?: next) - text - (ssize_t)BEFORE_KEY_MAX, 0);
			if ((size_t)(next - text) < MESSAGE_MAX)
				break;
			text[MESSAGE_MAX - 1] = '\0';
			err = handle_message(reader, text, MESSAGE_MAX - 1, envelope);
			text += MESSAGE_MAX;
		}
		*next = '\0';
		if (!err && next > text)
			err = handle_message(reader, text, (size_t)(next - text), envelope);
	}
	return err;
}

int log_reader_add_line(struct log_reader *reader, char *text, size_t length, uint64_t line)
{
	static const struct log_message no_envelope;
	int err = 0;

	if (!reader->pending_count && !key_index_search(reader->keys, text, length))
		return 0;
	reader->line = line;
	while (!err && reader->pending_count &&
	       line - reader->pending[0]->line > LOOKAHEAD_LINES_MAX)
		err = report_pending(reader, 0);
	return err ?: envelope_unwrap(text, length, &no_envelope, handle_text, reader);
}

int log_reader_flush(struct log_reader *reader)
{
	int err = 0;

	while (!err && reader->pending_count)
		err = report_pending(reader, 0);
	reader->rule_line = 0;
	return err;
}
