// SPDX-License-Identifier: MIT
/* Pseudonyms for the paths of cgroups, in which source/proc/job.c must find the same jobs. */
#include "base/cleanup.h"
#include "redact/pseudonyms.h"

#define SEPARATORS "/-_.@:,="
#define POD_ID_MIN 32
#define CONTAINER_ID 64
#define SLUID_ALPHABET DECIMAL_DIGITS "ABCDEFGHJKMNPQRSTVWXYZ"
#define SLUID_DIGITS 13

/* The words of controllers, systemd, Slurm, Kubernetes and container runtimes. */
static const char known_words[] =
	"name systemd unified cpu cpuacct cpuset memory devices freezer net cls prio blkio perf event "
	"hugetlb pids rdma misc system user machine init app session slice scope service slurm slurmd "
	"slurmstepd uid job step task batch extern interactive special kubepods kubelet burstable "
	"besteffort docker libpod conmon cri crio containerd container lxc payload ssh sshd";

static size_t scan_known_word(const char *text)
{
	size_t length = strcspn(text, SEPARATORS);

	return is_listed(known_words, text, length) ? length : 0;
}

static size_t scan_pod(const char *text)
{
	size_t length = strncmp(text, "pod", 3) ? 0 : strspn(text + 3, DECIMAL_DIGITS "abcdef-_");

	return length < POD_ID_MIN ? 0 : length + 3;
}

static bool is_container(const char *text)
{
	return strspn(text, DECIMAL_DIGITS "abcdef") == CONTAINER_ID;
}

/* Unknown words in a row get one pseudonym, which hides how many they were. */
static size_t scan_unknown_words(const char *text)
{
	size_t length = strcspn(text, SEPARATORS);

	for (;;) {
		const char *next = text + length + strspn(text + length, "-_.");
		size_t word = strcspn(next, SEPARATORS);

		if (!word || scan_known_word(next) || scan_pod(next) || is_container(next))
			return length;
		length = (size_t)(next - text) + word;
	}
}

static void add_sluid(const struct pseudonym_map *map, const char *word, struct buf *out)
{
	uint64_t hash = pseudonym_hash(map, "sluid", word, strlen(word));

	buf_add_char(out, 's');
	for (int i = 0; i < SLUID_DIGITS; i++, hash >>= 5)
		buf_add_char(out, SLUID_ALPHABET[hash & 31]);
}

static void add_unknown(struct pseudonym_map *map, const char *word, bool is_ordinal,
			struct buf *out)
{
	if (consists_of(word, DECIMAL_DIGITS) && is_ordinal) {
		buf_add_string(out, word);
	} else if (consists_of(word, DECIMAL_DIGITS)) {
		pseudonymize_id(map, word, out);
	} else if (*word == 's' && strlen(word + 1) == SLUID_DIGITS &&
		   consists_of(word + 1, SLUID_ALPHABET)) {
		add_sluid(map, word, out);
	} else {
		buf_add_char(out, 'x');
		buf_add_hex(out, pseudonym_hash(map, "cgroup", word, strlen(word)) >> 24, 10);
	}
}

static const char *copy_word(struct buf *word, const char *text, size_t length)
{
	word->length = 0;
	buf_add(word, text, length);
	return buf_get_string(word);
}

bool pseudonymize_cgroup(struct pseudonym_map *map, const char *text, struct buf *out)
{
	CLEANUP(buf_free) struct buf word = {};
	bool is_ordinal = false; /* A number here counts the steps or tasks of a job. */

	for (size_t length; *text; text += length) {
		if ((length = strspn(text, SEPARATORS))) {
			buf_add(out, text, length);
			continue;
		}
		if ((length = scan_known_word(text))) {
			buf_add(out, text, length);
		} else if ((length = scan_pod(text))) {
			buf_add_string(out, "pod");
			pseudonymize_uuid(map, copy_word(&word, text + 3, length - 3), out);
		} else if (is_container(text)) {
			length = CONTAINER_ID;
			pseudonymize_uuid(map, copy_word(&word, text, length), out);
		} else {
			length = scan_unknown_words(text);
			add_unknown(map, copy_word(&word, text, length), is_ordinal, out);
		}
		is_ordinal = is_listed("step task", text, length) && text[length] == '_';
	}
	out->failed |= word.failed;
	return true;
}
