// SPDX-License-Identifier: MIT
#include "redact/pattern.h"

#include "base/number.h"
#include "model/address.h"

#define BLANKS " \t"

/* These program names do not identify a user or a site. */
static const char common_programs[] =
	"bash sh systemd init python python3 pt_main_thread rdmatool opensm rping ucmatose "
	"ibv_rc_pingpong ib_read_bw ib_read_lat ib_send_bw ib_send_lat ib_write_bw ib_write_lat "
	"all_reduce_perf";

/* What the values of UCX_TLS and NCCL_NET are made of. */
static const char transport_words[] =
	"all ib rc ud dc srd gga x v verbs mlx tcp sm shm mm self posix sysv cma knem xpmem cuda copy "
	"ipc gdr rocm ze IB IBext gIB Socket OFI AWS Libfabric UCX";

static bool copy_text(const char *text, struct buf *out)
{
	buf_add_string(out, text);
	return true;
}

static bool copy_number(struct pseudonym_map *map, const char *text, struct buf *out)
{
	uint64_t number;

	return !number_parse(text + (*text == '-'), UINT64_MAX, &number) && copy_text(text, out);
}

static bool copy_hex(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return consists_of(text, HEX_DIGITS) && copy_text(text, out);
}

static bool copy_pci_address(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return is_pci_address(text) && copy_text(text, out);
}

static bool copy_word(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return consists_of(text, LETTERS DECIMAL_DIGITS "_.-") && copy_text(text, out);
}

static bool copy_words(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return consists_of(text, LETTERS DECIMAL_DIGITS "_.-+/() ") && copy_text(text, out);
}

static bool copy_holders(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return consists_of(text, DECIMAL_DIGITS ": ") && copy_text(text, out);
}

static bool drop_text(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return true;
}

static bool replace_message(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return copy_text("[redacted]", out);
}

static bool copy_errno(struct pseudonym_map *map, const char *text, struct buf *out)
{
	for (int number = 1; number <= EHWPOISON; number++)
		if (!strcmp(text, strerror(number)))
			return copy_text(text, out);
	return false;
}

static bool add_name(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return !strchr(text, '/') && pseudonymize_name(map, text, out);
}

static bool add_device(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return pattern_rewrite(map, "<name> index=<number>", text, out) || add_name(map, text, out);
}

/* A link to a driver, a bus or the like, whose name is the kernel's. */
static bool add_kernel_link(struct pseudonym_map *map, const char *text, struct buf *out)
{
	const char *slash = strrchr(text, '/');

	buf_add_string(out, "../");
	return copy_word(map, slash ? slash + 1 : text, out);
}

static bool add_mac(struct pseudonym_map *map, const char *text, struct buf *out)
{
	bool colons = strchr(text, ':');
	uint64_t mac = 0;

	if (strlen(text) != (colons ? 17U : 12U))
		return false;
	for (size_t i = 0; text[i]; i++) {
		if (colons && i % 3 == 2)
			continue;
		if (parse_hex_digit(text[i]) < 0)
			return false;
		mac = mac << 4 | (uint64_t)parse_hex_digit(text[i]);
	}
	mac = pseudonymize_mac(map, mac);
	for (int shift = 40; shift >= 0; shift -= 8)
		buf_printf(out, "%02x%s", (uint8_t)(mac >> shift), colons && shift ? ":" : "");
	return true;
}

/* An IPoIB interface's hardware address holds its port's GID, and a tunnel's an IP address. */
static bool add_hardware(struct pseudonym_map *map, const char *text, struct buf *out)
{
	size_t before = out->length;

	if (add_mac(map, text, out))
		return true;
	out->length = before;
	for (const char *at = text; *at; at++)
		buf_add_char(out, *at == ':' ? ':' : '0');
	return !text[strspn(text, HEX_DIGITS ":")];
}

static bool add_guid(struct pseudonym_map *map, const char *text, struct buf *out)
{
	uint64_t guid;

	if (number_parse(text, UINT64_MAX, &guid))
		return false;
	buf_add_string(out, "0x");
	buf_add_hex(out, pseudonymize_guid(map, guid), 16);
	return true;
}

static bool add_lid(struct pseudonym_map *map, const char *text, struct buf *out)
{
	uint64_t lid;

	if (number_parse(text, UINT16_MAX, &lid))
		return false;
	buf_add_decimal(out, pseudonymize_lid(map, (uint32_t)lid));
	return true;
}

/* Such as "traddr=192.0.2.1,trsvcid=4420". What is not an address reads as none afterwards too. */
static bool add_nvme_address(struct pseudonym_map *map, const char *text, struct buf *out)
{
	char copy[PATTERN_TEXT_MAX + 1], *rest = copy;
	size_t start = out->length;

	memcpy(copy, text, strlen(text) + 1);
	for (const char *part; (part = strsep(&rest, ","));) {
		if (pattern_rewrite(map, "<traddr|host_traddr|src_addr>=<address>", part, out) ||
		    pattern_rewrite(map, "trsvcid=<number>", part, out))
			buf_add_char(out, ',');
	}
	out->length -= out->length > start;
	return true;
}

static bool add_transports(struct pseudonym_map *map, const char *text, struct buf *out)
{
	for (size_t length; *text; text += length) {
		length = strspn(text, ",^\\_: ");
		length = length ?: strcspn(text, ",^\\_: ");
		if (strchr(",^\\_: ", *text) ||
		    (is_listed(transport_words, text, strspn(text, LETTERS)) &&
		     length <= strspn(text, LETTERS) + 2))
			buf_add(out, text, length);
		else
			buf_add_string(out, strncasecmp(text, "ib", 2) ? "other" : "ibother");
	}
	return true;
}

static bool add_label(struct pseudonym_map *map, const char *kind, const char *common,
		      const char *text, struct buf *out)
{
	if (!*text || is_listed(common, text, strlen(text)))
		return copy_text(text, out);
	pseudonymize_label(map, kind, text, out);
	return true;
}

static bool add_path(struct pseudonym_map *map, const char *text, struct buf *out)
{
	buf_add_char(out, '/');
	pseudonymize_label(map, "path", text, out);
	return true;
}

static bool add_netns(struct pseudonym_map *map, const char *text, struct buf *out)
{
	return pattern_rewrite(map, "net:[<number>]", text, out) ||
	       (strchr(text, '/') ? add_path(map, text, out) :
				    add_label(map, "netns", "host", text, out));
}

static const struct placeholder {
	const char *kind;
	pseudonymize_fn *add; /* Or NULL for a pseudonym that starts with the kind. */
	const char *common;   /* For such a kind, the names that stay. */
} placeholders[] = {
	/* These stay. Words are only for what a driver or its firmware has named. */
	{ "number", copy_number },
	{ "hex", copy_hex },
	{ "pci", copy_pci_address },
	{ "word", copy_word },
	{ "words", copy_words },
	{ "holders", copy_holders },
	{ "kernel-link", add_kernel_link },

	{ "dropped", drop_text },
	{ "name", add_name },
	{ "device", add_device },
	{ "names", pseudonymize_names },
	{ "address", pseudonymize_address },
	{ "hardware", add_hardware },
	{ "guid", add_guid },
	{ "lid", add_lid },
	{ "nvme-address", add_nvme_address },
	{ "id", pseudonymize_id },
	{ "uuid", pseudonymize_uuid },
	{ "cgroup", pseudonymize_cgroup },
	{ "release", pseudonymize_release },
	{ "message", replace_message },
	{ "errno", copy_errno },
	{ "transports", add_transports },
	{ "path", add_path },
	{ "netns", add_netns },
	{ "host", .common = "" },
	{ "user", .common = "root" },
	{ "proc", .common = common_programs },
	{ "ns", .common = "default kube-system" },
	{ "pod", .common = "" },
};

static bool add_choice(const char *choices, const char *text, struct buf *out)
{
	for (size_t length;; choices += length + 1) {
		length = strcspn(choices, "|>");
		if (length == strlen(text) && !strncmp(choices, text, length))
			return copy_text(text, out);
		if (choices[length] != '|')
			return false;
	}
}

static bool add_part(struct pseudonym_map *map, const char *kind, const char *text, struct buf *out)
{
	size_t length = strcspn(kind, "|>");

	for (size_t i = 0; kind[length] == '>' && i < ARRAY_SIZE(placeholders); i++) {
		const struct placeholder *row = &placeholders[i];

		if (strncmp(row->kind, kind, length) == 0 && !row->kind[length])
			return row->add ? row->add(map, text, out) :
					  add_label(map, row->kind, row->common, text, out);
	}
	return add_choice(kind, text, out);
}

static size_t get_part_length(const char *text, const char *rest_of_pattern)
{
	size_t length = strlen(text), suffix = strlen(rest_of_pattern);

	if (*rest_of_pattern == ' ')
		return strcspn(text, BLANKS);
	if (strchr(rest_of_pattern, '<'))
		return (size_t)(strchrnul(text, *rest_of_pattern) - text);
	return length > suffix ? length - suffix : 0;
}

static bool rewrite_text(struct pseudonym_map *map, const char *pattern, const char *text,
			 struct buf *out)
{
	char part[PATTERN_TEXT_MAX + 1];
	const char *whole = text;

	for (size_t length; *pattern; text += length) {
		const char *start = pattern;

		pattern = *start == '<' ? strchr(start, '>') + 1 : start + 1;
		if (*start == '<') {
			length = get_part_length(text, pattern);
			memcpy(part, text, length);
			part[length] = '\0';
			if (!add_part(map, start + 1, part, out))
				return false;
			continue;
		}
		length = *start == ' ' ? strspn(text, BLANKS) : *text == *start;
		if (!length && (*start != ' ' || (text != whole && *text)))
			return false;
		buf_add(out, text, length);
	}
	return !text[strspn(text, BLANKS)];
}

bool pattern_rewrite(struct pseudonym_map *map, const char *pattern, const char *text,
		     struct buf *out)
{
	size_t before = out->length;

	if (strnlen(text, PATTERN_TEXT_MAX + 1) <= PATTERN_TEXT_MAX &&
	    rewrite_text(map, pattern, text, out))
		return true;
	out->length = before;
	return false;
}
