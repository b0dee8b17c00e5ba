// SPDX-License-Identifier: MIT
/* The pseudonyms of capture --redact preserve what listings and checks rely on. */
#include "check.h"
#include "model/address.h"
#include "objects/device/gid.h"
#include "redact/internal.h"
#include "redact/siphash.h"
#include "source/nldev/nldev.h"
#include "source/proc/job.h"

#define KEYS 200

static struct pseudonym_map map;

static void new_key(void)
{
	map.key[0] = random_u64();
	map.key[1] = random_u64();
}

/* The result lasts for three more calls. */
static const char *rewrite_text(const char *pattern, const char *text)
{
	static struct buf results[4];
	static unsigned int calls;
	struct buf *out = &results[calls++ % ARRAY_SIZE(results)];

	out->length = 0;
	return pattern_rewrite(&map, pattern, text, out) ? buf_get_string(out) : nullptr;
}

/* The key and the messages count up from 0, as in the reference implementation's vectors. */
static void siphash_gives_the_published_values(void)
{
	static const uint64_t key[] = { 0x0706050403020100, 0x0f0e0d0c0b0a0908 };
	static const uint8_t message[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 };

	CHECK(siphash(key, message, 0) == 0x726fdb47dd0e0e31);
	CHECK(siphash(key, message, 1) == 0x74f839c593dc67fd);
	CHECK(siphash(key, message, 7) == 0xab0200f58b01d137);
	CHECK(siphash(key, message, 8) == 0x93f5f5799a932462);
	CHECK(siphash(key, message, 15) == 0xa129ca6149be45e5);
}

static unsigned int shared_bits(const struct address *a, const struct address *b)
{
	unsigned int bits = 0;

	while (bits < 128 && !((a->bytes[bits / 8] ^ b->bytes[bits / 8]) & 0x80 >> bits % 8))
		bits++;
	return bits;
}

static void subnets_of_every_size_survive(void)
{
	static const char *const samples[] = { "10.1.2.3", "198.51.100.77", "2001:db8:1:2::1",
					       "fd12:3456:789a:1:cccc:dddd:eeee:1234" };

	for (int i = 0; i < 20; i++) {
		struct address a, b, mapped;

		new_key();
		CHECK(address_parse(&a, samples[i % ARRAY_SIZE(samples)]));
		mapped = a;
		pseudonymize_gid(&map, mapped.bytes);
		CHECK(shared_bits(&a, &mapped) < 128);
		for (unsigned int bit = a.ipv4 ? 96 : 0; bit < 128; bit++) {
			b = a;
			b.bytes[bit / 8] ^= 0x80 >> bit % 8;
			pseudonymize_gid(&map, b.bytes);
			CHECK_INT(shared_bits(&mapped, &b), bit);
		}
	}
}

static void scopes_survive(void)
{
	static const char *const samples[] = { "127.0.0.1",   "126.0.0.1", "169.254.3.4",
					       "169.255.0.1", "8.8.8.8",   "::1",
					       "fe80::1:2",   "fec0::5",   "fe00:0:0:1::5",
					       "2001:db8::1", "fe80::",	   "fe12:3456:789a::" };

	for (int i = 0; i < KEYS; i++) {
		new_key();
		for (size_t j = 0; j < ARRAY_SIZE(samples); j++) {
			struct gid before = {}, after = {};

			CHECK(address_parse(&before.value, samples[j]));
			CHECK(address_parse(&after.value, rewrite_text("<address>", samples[j])));
			CHECK_INT(gid_get_scope(&after), gid_get_scope(&before));
		}
		CHECK(!strncmp(rewrite_text("<address>", "192.168.1.1"), "192.168.", 8));
		CHECK_STR(rewrite_text("<address>", "0.0.0.0:7"), "0.0.0.0:7");
		CHECK_STR(rewrite_text("<address>", "::"), "::");
	}
}

static void a_mac_stays_within_its_guids(void)
{
	for (int i = 0; i < KEYS; i++) {
		uint64_t mac, high, low;

		new_key();
		mac = pseudonymize_mac(&map, 0xb8cef6a1b2c3);
		high = mac >> 24 << 40;
		low = mac & 0xffffff;
		CHECK(mac >> 24 != 0xb8cef6 && low != 0xa1b2c3 && !(mac >> 40 & 3));
		CHECK(pseudonymize_guid(&map, 0xb8cef60300a1b2c3) == (high | 0x0300000000 | low));
		CHECK(pseudonymize_guid(&map, 0xbacef6fffea1b2c3) ==
		      (high | 0x20000fffe000000 | low));
		CHECK(!pseudonymize_guid(&map, 0) && !pseudonymize_mac(&map, 0));
	}
}

static void lids_stay_distinct_and_unicast(void)
{
	static bool is_used[0xc000];

	new_key();
	CHECK_INT(pseudonymize_lid(&map, 0), 0);
	CHECK_INT(pseudonymize_lid(&map, 0xffff), 0xffff);
	CHECK_INT(pseudonymize_lid(&map, 0x1237), pseudonymize_lid(&map, 0x1234) + 3);
	for (uint32_t lid = 1; lid < ARRAY_SIZE(is_used); lid++) {
		uint32_t mapped = pseudonymize_lid(&map, lid);

		CHECK(mapped && mapped < ARRAY_SIZE(is_used) && !is_used[mapped]);
		is_used[mapped] = true;
	}
}

static void standard_names_stay_and_others_keep_their_prefixes(void)
{
	static const char *const standard[] = { "mlx5_12",	"mlx5_bond_0", "bnxt_re3",
						"rdmap113s0",	"rocep24s0f1", "ens1f0np0.100",
						"enP30832s1v2", "ib0.8001",    "hfi1_0" };
	static const char *const others[] = { "acme0", "eth10.1.2.3", "eth0c42a1d4e5f6",
					      "enx0c42a1d4e5f6", "cali1234abcd" };

	for (size_t i = 0; i < ARRAY_SIZE(standard); i++)
		CHECK_STR(rewrite_text("<name>", standard[i]), standard[i]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		CHECK(strcmp(rewrite_text("<name>", others[i]), others[i]) != 0);
		CHECK_INT(strlen(rewrite_text("<name>", others[i])), strlen(others[i]));
	}
	CHECK(!strncmp(rewrite_text("<name>", "acme_10"), rewrite_text("<names>", "acme_1:1"), 6));
}

static void jobs_stay_of_their_kind(void)
{
	static const char *const paths[] = {
		"/slurm/uid_1000/job_4242/step_0/task_1",
		"/slurm_gpu-17/uid_1000/job_4242",
		"/system.slice/gpu17_slurmstepd.scope/job_7/step_batch",
		"/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0",
		"/user.slice/user-1000.slice/user@1000.service/slurm/uid_1/job_2",
		"/kubepods/burstable/pod7c9e6679-7425-40de-944b-e07fc1f90ae7/x",
		"/docker/4f3c2b1a0d9e8f7a6b5c4d3e2f1a0b9c8d7e6f5a4b3c2d1e0f9a8b7c6d5e4f3a",
		"/lxc.payload.web/init.scope",
		"/lxc/web",
		"/system.slice/my-store.service",
		"/../home-slurm/job_3",
	};
	struct buf before = {}, after = {};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		enum job_kind kind = cgroup_parse_job(&before, paths[i]);

		CHECK_INT(cgroup_parse_job(&after, rewrite_text("<cgroup>", paths[i])), kind);
		CHECK(kind == JOB_NONE ||
		      strcmp(buf_get_string(&before), buf_get_string(&after)) != 0);
	}
	buf_free(&before);
	buf_free(&after);
}

static void messages_are_replaced_and_errnos_stay(void)
{
	CHECK_STR(rewrite_text("<message>", "device mlx5_0 timed out after 1 second"),
		  "[redacted]");
	CHECK_STR(rewrite_text("<message>: <errno>", "/home/a: Permission denied"),
		  "[redacted]: Permission denied");
}

static void only_a_distributions_release_stays_whole(void)
{
	CHECK_STR(rewrite_text("<release>", "5.14.0-427.13.1.el9_4.x86_64"),
		  "5.14.0-427.13.1.el9_4.x86_64");
	CHECK(!strncmp(rewrite_text("<release>", "6.8.0-acme7"), "6.8.0-build-", 12));
}

static void every_netlink_attribute_has_a_rule(void)
{
#define X(name, number, wire)            \
	if (!attribute_has_rule(number)) \
		FAIL("lib/redact/netlink.c does not say what becomes of " #name);
	NLDEV_ATTRIBUTES(X)
#undef X
}

int main(void)
{
	RUN(siphash_gives_the_published_values);
	RUN(subnets_of_every_size_survive);
	RUN(scopes_survive);
	RUN(a_mac_stays_within_its_guids);
	RUN(lids_stay_distinct_and_unicast);
	RUN(standard_names_stay_and_others_keep_their_prefixes);
	RUN(jobs_stay_of_their_kind);
	RUN(messages_are_replaced_and_errnos_stay);
	RUN(only_a_distributions_release_stays_whole);
	RUN(every_netlink_attribute_has_a_rule);
	return 0;
}
