/* SPDX-License-Identifier: MIT */
/*
 * What replaces a name or an address in a redacted capture. A pseudonym depends only on
 * the key and the original, so hosts that share a key need share nothing else.
 */
#ifndef REDACT_PSEUDONYMS_H
#define REDACT_PSEUDONYMS_H

#include "base/buf.h"
#include "base/diag.h"

#define DECIMAL_DIGITS "0123456789"
#define HEX_DIGITS DECIMAL_DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct pseudonym_map {
	uint64_t key[2];
};

/* Reads the key from the file at @path, or makes a random one if that is NULL. */
[[nodiscard]] int pseudonym_map_init(struct pseudonym_map *map, const char *path,
				     struct diag *diag);

/*
 * Uses the key that all captures in @directory share. It is in a file beside the directory, so that
 * it is not posted with them. This creates the directory if it is missing. If the file is missing,
 * the key is random, and only with @store_key is it written to the file.
 */
[[nodiscard]] int pseudonym_map_init_for_directory(struct pseudonym_map *map, const char *directory,
						   bool store_key, struct diag *diag);

/* Hashes of different @kind are unrelated. */
uint64_t pseudonym_hash(const struct pseudonym_map *map, const char *kind, const void *bytes,
			size_t length);

/* Two of these share as many leading bits as the originals do. See addresses.c. */
uint64_t pseudonymize_mac(const struct pseudonym_map *map, uint64_t mac);
uint64_t pseudonymize_guid(const struct pseudonym_map *map, uint64_t guid);
uint64_t pseudonymize_subnet_prefix(const struct pseudonym_map *map, uint64_t prefix);
uint32_t pseudonymize_lid(const struct pseudonym_map *map, uint32_t lid);
void pseudonymize_ipv4(const struct pseudonym_map *map, uint8_t bytes[4]);
void pseudonymize_gid(const struct pseudonym_map *map, uint8_t bytes[16]); /* Or an IPv6 address. */

/* Appends the pseudonym for @text. False means that @text is not of that kind. */
typedef bool pseudonymize_fn(struct pseudonym_map *map, const char *text, struct buf *out);

/* An IP address or a GID, with any prefix length or port. */
pseudonymize_fn pseudonymize_address;

/* A device or an interface. The pseudonym is as long as the name, and prefixes stay prefixes. */
pseudonymize_fn pseudonymize_name;

/* Names and numbers between punctuation, as in NCCL_IB_HCA or the target of a link in sysfs. */
pseudonymize_fn pseudonymize_names;

pseudonymize_fn pseudonymize_cgroup;  /* A path, in which jobs stay recognisable. */
pseudonymize_fn pseudonymize_id;      /* The number of a user or a job. */
pseudonymize_fn pseudonymize_uuid;    /* Hex digits, and perhaps - or _ between them. */
pseudonymize_fn pseudonymize_release; /* The version of a kernel or a program. */

/* Appends @kind, a dash and ten hex digits. */
void pseudonymize_label(const struct pseudonym_map *map, const char *kind, const char *text,
			struct buf *out);

bool is_pci_address(const char *text);

/* Whether those bytes are one of the words in @list, which has a space between each two. */
bool is_listed(const char *list, const char *word, size_t length);

static inline bool consists_of(const char *text, const char *bytes)
{
	return *text && !text[strspn(text, bytes)];
}

#endif
