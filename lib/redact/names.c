// SPDX-License-Identifier: MIT
/* Pseudonyms for names. Only words that are listed here, and short numbers after them, stay. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "redact/pseudonyms.h"

#define SEPARATORS "_.-"
#define NUMBER_DIGITS_MAX 5
#define SEPARATE_NUMBERS_MAX 2 /* More may be an IP address. */
#define HEX_RUN_MAX 7	       /* More may be a MAC. */
#define FIRST_PSEUDONYM_ID 1000000000

/* The words in standard names of devices, interfaces and their sysfs paths. */
static const char standard_words[] =
	"all auto default lo eth em en eno enp ens enP np p s f d n v P vf pf sf rep bond team br "
	"vlan vrf veth dummy macvlan ipvlan net rail ib ibo ibp ibs ibP roce roceo rocep roces roceP "
	"iw iwo iwp iws op opp ops rdma rdmao rdmap rdmas smi mlx mthca bnxt re cxgb efa erdma hfi hns i "
	"ionic irdma mana ocrdma qedr qib rxe siw usnic vmw pvrdma hca core devices virtual "
	"infiniband platform bus pci drivers auxiliary virtio";

/* What distributions put in the release of a kernel. */
static const char release_words[] =
	"rc g el fc uek amzn azl cm deb u bpo ubuntu generic lowlatency default cloud aws azure gcp gke "
	"oracle nvidia rt k x amd arm aarch ppc le s arch lts debug dirty mkcapture";

bool is_listed(const char *list, const char *word, size_t length)
{
	for (; *list; list += strspn(list, " ")) {
		size_t listed = strcspn(list, " ");

		if (listed == length && !memcmp(list, word, length))
			return true;
		list += listed;
	}
	return false;
}

bool is_pci_address(const char *text)
{
	return consists_of(text, HEX_DIGITS ":.") && !fnmatch("????*:??:??.[0-7]", text, 0) &&
	       strlen(text) <= strlen("00000000:00:00.0");
}

void pseudonymize_label(const struct pseudonym_map *map, const char *kind, const char *text,
			struct buf *out)
{
	buf_printf(out, "%s-", kind);
	buf_add_hex(out, pseudonym_hash(map, kind, text, strlen(text)) >> 24, 10);
}

static unsigned int count_separate_numbers(const char *name)
{
	unsigned int count = 0;

	for (; *name; name++)
		count += strchr(SEPARATORS, *name) && isdigit((unsigned char)name[1]);
	return count;
}

static size_t scan_standard_prefix(const char *name)
{
	unsigned int numbers = count_separate_numbers(name);
	size_t at = 0, length;

	for (; name[at] && strspn(name + at, HEX_DIGITS) <= HEX_RUN_MAX; at += length) {
		if ((length = strspn(name + at, LETTERS))) {
			if (!is_listed(standard_words, name + at, length))
				break;
		} else if ((length = strspn(name + at, DECIMAL_DIGITS))) {
			if (length > NUMBER_DIGITS_MAX || numbers > SEPARATE_NUMBERS_MAX)
				break;
		} else if (!(length = strspn(name + at, SEPARATORS))) {
			break;
		}
	}
	return at;
}

/* udev can name an interface after its MAC, and a device after its GUID. */
static bool add_name_with_address(const struct pseudonym_map *map, const char *name,
				  struct buf *out)
{
	size_t start = strcspn(name, "x") + 1;
	const char *digits = name + start;
	unsigned int count;
	uint64_t number;

	if (!is_listed("en wl ib roce iw op rdma", name, start - 1) || !name[start - 1])
		return false;
	count = (unsigned int)strspn(digits, DECIMAL_DIGITS "abcdef");
	if ((count != 12 && count != 16) || digits[count] ||
	    number_scan_digits(&digits, 16, &number))
		return false;
	buf_add(out, name, start);
	buf_add_hex(out,
		    count == 12 ? pseudonymize_mac(map, number) : pseudonymize_guid(map, number),
		    count);
	return true;
}

/* Letters change case, so that a pseudonym is not mistaken for a standard name. */
static char substitute_character(char character, uint64_t hash)
{
	if (strchr(SEPARATORS, character))
		return character;
	if (character >= '0' && character <= '9')
		return (char)('0' + (character + hash % 10) % 10);
	return (char)((isupper((unsigned char)character) ? 'a' : 'A') +
		      ((unsigned char)character + hash % 26) % 26);
}

static void add_name(const struct pseudonym_map *map, const char *name, struct buf *out)
{
	size_t prefix_length = scan_standard_prefix(name);
	uint64_t hash = 0; /* Covers all the characters before the current one. */

	if (add_name_with_address(map, name, out))
		return;
	buf_add(out, name, prefix_length);
	for (size_t at = 0; name[prefix_length] && name[at]; at++) {
		hash = pseudonym_hash(map, "name", &hash, sizeof(hash));
		if (at >= prefix_length)
			buf_add_char(out, substitute_character(name[at], hash));
		hash ^= (uint8_t)name[at];
	}
}

bool pseudonymize_name(struct pseudonym_map *map, const char *text, struct buf *out)
{
	add_name(map, text, out);
	return true;
}

static bool is_pci_root(const char *text)
{
	return !strncmp(text, "pci", 3) && consists_of(text + 3, HEX_DIGITS ":") &&
	       !fnmatch("pci????:??", text, 0);
}

bool pseudonymize_names(struct pseudonym_map *map, const char *text, struct buf *out)
{
	static const char punctuation[] = "/:,^= ";
	CLEANUP(buf_free) struct buf part = {};
	uint64_t number;

	while (*text) {
		part.length = 0;
		buf_add(&part, text, strcspn(text, "/"));
		if (is_pci_address(buf_get_string(&part)) || is_pci_root(buf_get_string(&part))) {
			buf_add(out, text, part.length);
		} else {
			part.length = strcspn(buf_get_string(&part), punctuation);
			if (number_parse(buf_get_string(&part), UINT8_MAX, &number))
				add_name(map, buf_get_string(&part), out);
			else
				buf_add(out, text, part.length);
		}
		if (part.failed)
			break;
		text += part.length;
		buf_add(out, text, strspn(text, punctuation));
		text += strspn(text, punctuation);
	}
	out->failed |= part.failed;
	return true;
}

bool pseudonymize_id(struct pseudonym_map *map, const char *text, struct buf *out)
{
	uint64_t hash = pseudonym_hash(map, "id", text, strlen(text));

	buf_add_decimal(out,
			strcmp(text, "0") ? FIRST_PSEUDONYM_ID + hash % FIRST_PSEUDONYM_ID : 0);
	return consists_of(text, DECIMAL_DIGITS);
}

/* Only the digits are hashed, because systemd writes the UID of a pod with _ for each -. */
bool pseudonymize_uuid(struct pseudonym_map *map, const char *text, struct buf *out)
{
	uint64_t state = 0;

	for (const char *at = text; *at; at++)
		if (parse_hex_digit(*at) >= 0)
			state = pseudonym_hash(map, "uuid", &(uint64_t){ state ^ (uint8_t)*at },
					       sizeof(state));
	for (const char *at = text; *at; at++) {
		if (parse_hex_digit(*at) < 0) {
			buf_add_char(out, *at);
			continue;
		}
		state = pseudonym_hash(map, "uuid digit", &state, sizeof(state));
		buf_add_hex(out, state & 0xf, 1);
	}
	return consists_of(text, HEX_DIGITS "-_");
}

/* Whoever builds a kernel can put anything at the end of its release. */
bool pseudonymize_release(struct pseudonym_map *map, const char *text, struct buf *out)
{
	const char *at = text;
	size_t length;

	for (;; at += length) {
		length = strspn(at, LETTERS);
		if (!is_listed(release_words, at, length))
			length = strspn(at, DECIMAL_DIGITS SEPARATORS "+~");
		if (!length)
			break;
	}
	buf_add(out, text, (size_t)(at - text));
	if (*at)
		pseudonymize_label(map, "build", at, out);
	return true;
}
