// SPDX-License-Identifier: MIT
/* The values that a pattern can capture. */
#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>

#include "base/clock.h"
#include "base/number.h"
#include "parse/log/pattern.h"

constexpr uint32_t QPN_MAX = 0xffffff;
constexpr uint64_t DAY = 24 * 60 * 60;
constexpr uint64_t EPOCH_MIN = 1'000'000'000; /* A smaller number of seconds is an uptime. */
constexpr uint64_t EPOCH_MAX = 9'000'000'000;

static const char *add_number(struct match *match, int slot, uint64_t number, const char *end)
{
	match->captures[match->count++] = (struct matched_value){ slot, number };
	return end;
}

static const char *add_text(struct match *match, int slot, const char *start, const char *end)
{
	if (end == start || (size_t)(end - start) >= LOG_NAME_SIZE || *start == '-')
		return nullptr;
	match->captures[match->count++] =
		(struct matched_value){ slot, .text = match->original + (start - match->lower),
					(size_t)(end - start) };
	return end;
}

/* The first digits of "8a" or "192.0.2.1" are no number. */
static const char *add_in_range(struct match *match, const struct log_placeholder *self,
				uint64_t number, const char *end)
{
	if (is_word_byte(*end) || (*end == '.' && is_digit(end[1])) || number < self->min ||
	    number > (self->max ?: UINT32_MAX))
		return nullptr;
	return add_number(match, self->slot, number, end);
}

static const char *scan_number(struct match *match, const struct log_placeholder *self,
			       const char *at)
{
	uint64_t number;

	return number_scan(&at, &number) ? nullptr : add_in_range(match, self, number, at);
}

static const char *scan_hex(struct match *match, const struct log_placeholder *self, const char *at)
{
	uint64_t number;

	at += at[0] == '0' && at[1] == 'x' ? 2 : 0;
	return number_scan_digits(&at, 16, &number) ? nullptr :
						      add_in_range(match, self, number, at);
}

static const char *skip_number(struct match *match, const struct log_placeholder *self,
			       const char *at)
{
	uint64_t number;

	return number_scan(&at, &number) ? nullptr : at;
}

/* Digits after a minus sign that is no hyphen, or 32 bits in hex. */
static const char *scan_negative(struct match *match, const struct log_placeholder *self,
				 const char *at)
{
	const char *start = at;
	uint64_t number;

	if (!strncmp(at, "0xffffff", 8) && !number_scan(&at, &number) && number <= UINT32_MAX)
		return add_in_range(match, self, -(uint32_t)number, at);
	if (start - match->lower < 2 || start[-1] != '-' || !strchr(" =([:,", start[-2]))
		return nullptr;
	return scan_number(match, self, start);
}

static const char *scan_after_colon(struct match *match, const struct log_placeholder *self,
				    const char *at)
{
	return at - match->lower >= 2 && at[-1] == ' ' && (at[-2] == ':' || at[-2] == ',') ?
		       scan_number(match, self, at) :
		       nullptr;
}

static const char *skip_name(const char *at)
{
	while (is_word_byte(*at) || *at == '_' ||
	       ((*at == '.' || *at == '-') && is_word_byte(at[1])))
		at++;
	return at;
}

static bool has_digit(const char *at, const char *end)
{
	while (at < end && !is_digit(*at))
		at++;
	return at < end;
}

static const char *scan_host(struct match *match, const struct log_placeholder *self,
			     const char *at)
{
	static const char *const levels[] = { "error ", "warn ",  "warning ", "info ",
					      "debug ", "fatal ", "stdout ",  "stderr " };
	const char *end = skip_name(at), *letter = at;

	while (is_digit(*letter))
		letter++;
	for (size_t i = 0; *end == ' ' && i < ARRAY_SIZE(levels); i++)
		if (!strncmp(at, levels[i], strlen(levels[i])))
			return nullptr;
	return letter < end ? add_text(match, self->slot, at, end) : nullptr;
}

/* DEVICE, DEVICE:PORT or DEVICE/PORT. A word is a name only with a digit in it or a port. */
static const char *scan_link(struct match *match, const struct log_placeholder *self,
			     const char *at)
{
	static const struct log_placeholder port = { .slot = LOG_PORT, .min = 1, .max = 255 };
	const char *end = skip_name(at), *port_end = nullptr;

	if (!is_lower(*at))
		return nullptr;
	if (self->slot == LOG_DEVICE && (*end == ':' || *end == '/'))
		port_end = scan_number(match, &port, end + 1);
	if (!(port_end || has_digit(at, end)) || !add_text(match, self->slot, at, end))
		return nullptr;
	return port_end ?: end;
}

static const char *scan_matched_link(struct match *match, const struct log_placeholder *self,
				     const char *at)
{
	return scan_link(match, self, match->start);
}

/* The name before the pattern, if there is one. */
static const char *scan_previous_name(struct match *match, const struct log_placeholder *self,
				      const char *at)
{
	const char *start = match->start;

	while (start > match->message && strchr(": ", start[-1]))
		start--;
	while (start > match->message && (is_word_byte(start[-1]) || strchr("_.-", start[-1])))
		start--;
	scan_link(match, self, start);
	return at;
}

/* The identifier that the pattern starts. libfabric may join a capitalised word to it. */
static const char *scan_function(struct match *match, const struct log_placeholder *self,
				 const char *at)
{
	const char *original = match->original + (match->start - match->lower);
	const char *end = match->start + strspn(original, "abcdefghijklmnopqrstuvwxyz0123456789_");

	return end >= at && !(*end == '.' && is_lower(end[1])) ?
		       add_text(match, self->slot, match->start, end) :
		       nullptr;
}

/* A name in upper case, or a number in hex. */
static const char *scan_command(struct match *match, const struct log_placeholder *self,
				const char *at)
{
	const char *original = match->original + (at - match->lower);

	if (!strncmp(at, "0x", 2))
		return add_text(match, self->slot, at, skip_name(at));
	return add_text(match, self->slot, at,
			at + strspn(original, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"));
}

static const char *scan_opcode(struct match *match, const struct log_placeholder *self,
			       const char *at)
{
	static const char *const starts[] = { "send",	"recv",	 "flush",    "rdma_",
					      "atomic", "cswap", "fetch_add" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(at, starts[i], strlen(starts[i])))
			return add_text(match, self->slot, at, skip_name(at));
	return nullptr;
}

static const char *scan_pci(struct match *match, const struct log_placeholder *self, const char *at)
{
	size_t length = strspn(at, "0123456789abcdef:");

	return length >= 10 && at[length - 3] == ':' && at[length] == '.' &&
			       is_digit(at[length + 1]) ?
		       add_text(match, self->slot, at, at + length + 2) :
		       nullptr;
}

/* An address or a name. A port after it is skipped. */
static const char *scan_peer(struct match *match, const struct log_placeholder *self,
			     const char *at)
{
	const char *end = skip_name(at), *rest = end;
	int colon_count = 0;

	for (; *rest == ':' && (is_word_byte(rest[1]) || rest[1] == ':'); colon_count++)
		rest = skip_name(rest + 1);
	return add_text(match, self->slot, at, colon_count > 1 ? rest : end) ? rest : nullptr;
}

static const char *scan_address(struct match *match, const struct log_placeholder *self,
				const char *at)
{
	const char *end = scan_peer(match, self, at + (*at == '['));
	char text[LOG_NAME_SIZE] = "";
	struct in6_addr address;

	if (!end)
		return nullptr;
	memcpy(text, match->captures[match->count - 1].text,
	       match->captures[match->count - 1].length);
	return inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, &address) == 1 ? end :
											nullptr;
}

/* NVSHMEM prints the halves of a GID as numbers, on a little-endian host. */
static const char *scan_gid_halves(struct match *match, const struct log_placeholder *self,
				   const char *at)
{
	uint64_t halves[2];

	if (strncmp(at, "0x", 2) != 0 || number_scan(&at, &halves[0]) || *at++ != ':' ||
	    number_scan(&at, &halves[1]))
		return nullptr;
	inet_ntop(AF_INET6, (uint64_t[]){ htole64(halves[0]), htole64(halves[1]) }, match->gid,
		  sizeof(match->gid));
	match->captures[match->count++] =
		(struct matched_value){ self->slot, .text = match->gid, strlen(match->gid) };
	return at;
}

static const char *scan_seconds(struct match *match, const struct log_placeholder *self,
				const char *at)
{
	uint64_t seconds, fraction;

	if (number_scan_digits(&at, 10, &seconds) || seconds > EPOCH_MAX ||
	    (self->slot == SLOT_TIME ? seconds < EPOCH_MIN : seconds >= EPOCH_MIN || *at != '.'))
		return nullptr;
	fraction = number_scan_nanoseconds(&at);
	return add_number(match, self->slot, seconds * SECOND + fraction, at);
}

/* mktime() would examine the file of the time zone in each call. */
static time_t convert_local_time(struct tm *parts)
{
	time_t seconds = timegm(parts), guess = seconds;
	struct tm local = {};

	for (int i = 0; i < 2 && localtime_r(&guess, &local); i++)
		guess = seconds - local.tm_gmtoff;
	return guess;
}

/* A date without a year is the latest one that is not in the future. */
static time_t convert_with_recent_year(struct tm parts)
{
	time_t now = time(nullptr), seconds;
	struct tm today;

	parts.tm_year = gmtime_r(&now, &today) ? today.tm_year + 1 : 0;
	for (struct tm copy = parts; (seconds = convert_local_time(&copy)) > now + (time_t)DAY;
	     copy = parts)
		parts.tm_year--;
	return seconds;
}

const char *log_scan_time(const char *text, uint64_t *ret_time, bool *ret_has_zone)
{
	/* By the offset of the first colon, which spares most calls of strptime(). */
	static const struct {
		size_t min, max;
		const char *format;
	} formats[] = {
		{ 13, 13, "%Y-%m-%d %T" },    { 13, 13, "%Y-%m-%dT%T" }, { 13, 13, "%Y/%m/%d %T" },
		{ 11, 11, "%Y%m%d %T" },      { 7, 7, "%m%d %T" },	 { 8, 9, "%b %d %T" },
		{ 12, 13, "%a %b %d %T %Y" },
	};
	const char *colon = memchr(text, ':', strnlen(text, 14)), *end = nullptr, *zone_end;
	struct tm parts, zone = {};
	uint64_t fraction;
	time_t seconds;

	if (!colon || !is_digit(colon[1]) || !is_digit(colon[2]) || colon[3] != ':')
		return nullptr;
	for (size_t i = 0; !end && i < ARRAY_SIZE(formats); i++) {
		parts = (struct tm){};
		if ((size_t)(colon - text) >= formats[i].min &&
		    (size_t)(colon - text) <= formats[i].max)
			end = strptime(text, formats[i].format, &parts);
	}
	if (!end)
		return nullptr;
	fraction = number_scan_nanoseconds(&end);
	end += *end == ',' ? 1 + strspn(end + 1, "0123456789") : 0;
	zone_end = *end && strchr("Z+-", *end) ? strptime(end, "%z", &zone) : nullptr;
	seconds = !parts.tm_year ? convert_with_recent_year(parts) :
		  zone_end	 ? timegm(&parts) - zone.tm_gmtoff :
				   convert_local_time(&parts);
	*ret_time = (uint64_t)seconds * SECOND + fraction;
	*ret_has_zone = zone_end;
	return seconds > 0 && (uint64_t)seconds < EPOCH_MAX ? zone_end ?: end : nullptr;
}

static const char *scan_time(struct match *match, const struct log_placeholder *self,
			     const char *at)
{
	const char *start = match->original + (at - match->lower), *end;
	uint64_t time;
	bool has_zone;

	end = log_scan_time(start, &time, &has_zone);
	return end ? add_number(match, has_zone ? SLOT_TIME : SLOT_LOCAL_TIME, time,
				at + (end - start)) :
		     nullptr;
}

/* clang-format off */
const struct log_placeholder log_placeholders[] = {
	{ "n", skip_number },
	{ "time", scan_time },
	{ "epoch", scan_seconds, SLOT_TIME },
	{ "uptime", scan_seconds, SLOT_UPTIME },
	{ "host", scan_host, LOG_HOST },
	{ "rank", scan_number, LOG_RANK },
	{ "pid", scan_number, LOG_PID },
	{ "signal", scan_number, LOG_SIGNAL, 1, 64 },

	{ "link", scan_link, LOG_DEVICE },
	{ "matched-link", scan_matched_link, LOG_DEVICE },
	{ "port", scan_number, LOG_PORT, 1, 255 },
	{ "pci", scan_pci, LOG_PCI },
	{ "netdev", scan_link, LOG_NETDEV },
	{ "previous-netdev", scan_previous_name, LOG_NETDEV },
	{ "controller", scan_link, LOG_CONTROLLER },
	{ "gid", scan_address, LOG_GID },
	{ "gid-halves", scan_gid_halves, LOG_GID },
	{ "gid-index", scan_number, LOG_GID_INDEX },
	{ "lqpn", scan_number, LOG_LQPN, 0, QPN_MAX },
	{ "large-lqpn", scan_number, LOG_LQPN, 16, QPN_MAX }, /* A small number may be an index. */
	{ "hex-lqpn", scan_hex, LOG_LQPN, 0, QPN_MAX },

	{ "peer", scan_peer, LOG_PEER },
	{ "peer-address", scan_address, LOG_PEER },
	{ "peer-gid", scan_address, LOG_PEER_GID },
	{ "peer-gid-halves", scan_gid_halves, LOG_PEER_GID },
	{ "peer-lid", scan_number, LOG_PEER_LID, 0, UINT16_MAX },
	{ "peer-device", scan_link, LOG_PEER_DEVICE },
	{ "rqpn", scan_number, LOG_RQPN, 0, QPN_MAX },

	{ "function", scan_function, LOG_CALL },
	{ "opcode", scan_opcode, LOG_OPCODE },
	{ "status", scan_number, LOG_STATUS, 0, WC_STATUS_MAX },
	{ "status-code", scan_number, SLOT_STATUS_CODE },
	{ "mlx5-syndrome", scan_hex, SLOT_MLX5_SYNDROME },
	{ "bnxt-syndrome", scan_hex, SLOT_BNXT_SYNDROME },
	{ "vendor", scan_number, LOG_VENDOR_ERROR },
	{ "hex-vendor", scan_hex, LOG_VENDOR_ERROR },
	{ "event", scan_number, LOG_EVENT },
	{ "cm-event", scan_number, LOG_CM_EVENT },
	{ "reason", scan_number, LOG_REJECT_REASON, 1, 255 },
	{ "command", scan_command, LOG_COMMAND },
	{ "command-status", scan_number, LOG_COMMAND_STATUS },
	{ "syndrome", scan_hex, LOG_SYNDROME },

	/* A call that returns -1 has its errno elsewhere. */
	{ "negative", scan_negative, SLOT_NEGATIVE, 2, EHWPOISON },
	{ "code", scan_number, SLOT_CODE, 1, EHWPOISON },
	{ "code-after-colon", scan_after_colon, SLOT_CODE, 1, EHWPOISON },
	{ "macro-code", scan_number, SLOT_MACRO_CODE },
	{},
};
/* clang-format on */
