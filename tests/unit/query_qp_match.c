/* Matching Query QP replies to rows, on simulated QPs whose true pairs are known. */
#include "check.h"
#include "views/query_qp/match.h"

#define QPS 40

enum {
	INIT = 1,
	RTS = 3
};

static const uint32_t process = 100;

static struct qp_traits build_traits(uint32_t rqpn, uint32_t psn)
{
	return (struct qp_traits){ RTS, rqpn, 1, psn & PSN_MASK, psn & PSN_MASK };
}

static struct match_row build_row(struct qp_traits before, struct qp_traits after)
{
	return (struct match_row){ before, after, process, true, true, true };
}

static struct match_reply build_reply(struct qp_traits seen)
{
	return (struct match_reply){ seen, &process, 1 };
}

static void distinct_remote_qpns_match_whatever_the_psns_do(void)
{
	struct match_reply replies[QPS];
	struct match_row rows[QPS];

	for (uint32_t i = 0; i < QPS; i++) {
		rows[i] = build_row(build_traits(i, random_below(PSN_MASK)),
				    build_traits(i, random_below(PSN_MASK)));
		replies[QPS - 1 - i] = build_reply(build_traits(i, random_below(PSN_MASK)));
	}
	CHECK_INT(match_replies(rows, QPS, replies, QPS), 0);
	for (size_t i = 0; i < QPS; i++)
		CHECK(rows[i].reply == &replies[QPS - 1 - i]);
}

static void changing_psns_distinguish_qps_with_one_remote_qpn(void)
{
	struct match_row rows[] = { build_row(build_traits(7, PSN_MASK - 5), build_traits(7, 20)),
				    build_row(build_traits(7, 5000), build_traits(7, 6000)) };
	struct match_reply replies[] = { build_reply(build_traits(7, 5500)),
					 build_reply(build_traits(7, 3)) };

	replies[0].traits.sq_psn = 4900; /* It is resending. */
	CHECK_INT(match_replies(rows, 2, replies, 2), 0);
	CHECK(rows[0].reply == &replies[1] && rows[1].reply == &replies[0]);
}

static void overlapping_psn_ranges_match_nothing(void)
{
	struct match_row rows[] = { build_row(build_traits(7, 10), build_traits(7, 90)),
				    build_row(build_traits(7, 20), build_traits(7, 99)) };
	struct match_reply replies[] = { build_reply(build_traits(7, 30)),
					 build_reply(build_traits(7, 80)) };

	CHECK_INT(match_replies(rows, 2, replies, 2), 0);
	CHECK(!replies[0].row && !replies[1].row && !rows[0].reply && !rows[1].reply);
	CHECK_INT(replies[0].fits, 2);
}

static void a_short_lived_qp_is_not_matched_to_a_row_whose_reply_is_missing(void)
{
	struct match_row rows[] = { build_row(build_traits(7, 1), build_traits(7, 1)),
				    { .process = process } };
	struct match_reply replies[] = { build_reply(build_traits(7, 1)) };

	rows[0].responded = false;
	CHECK_INT(match_replies(rows, 2, replies, 1), 0);
	CHECK(!replies[0].row);
}

/* Netlink gives no remote QPN for a DCI or an XRC QP, so every reply fits such a row. */
static void a_row_that_fits_everything_gets_the_reply_that_is_left(void)
{
	struct match_row rows[] = { build_row(build_traits(MATCH_UNKNOWN, 1),
					      build_traits(MATCH_UNKNOWN, 1)),
				    build_row(build_traits(7, 1), build_traits(7, 1)),
				    build_row(build_traits(8, 1), build_traits(8, 1)) };
	struct match_reply replies[] = { build_reply(build_traits(8, 1)),
					 build_reply(build_traits(7, 1)),
					 build_reply(build_traits(9, 1)) };

	CHECK_INT(match_replies(rows, 3, replies, 3), 0);
	for (size_t i = 0; i < 3; i++)
		CHECK(rows[i].reply == &replies[2 - i]);
}

/* Few remote QPNs and close PSNs, QPs that connect meanwhile, and QPs that no dump saw. */
static void no_reply_is_ever_matched_to_the_wrong_row(void)
{
	size_t matched = 0, unmatched = 0;

	for (int round = 0; round < 2000; round++) {
		size_t count = 1 + random_below(QPS), unseen = random_below(count) / 4;
		struct match_reply replies[QPS];
		struct match_row rows[QPS];

		for (size_t i = 0; i < count; i++) {
			uint32_t rqpn = 1 + random_below(8),
				 psn = PSN_MASK - 100 + random_below(200);
			uint32_t run = random_below(2) * random_below(30);

			rows[i] = build_row(build_traits(rqpn, psn), build_traits(rqpn, psn + run));
			replies[i] = build_reply(build_traits(rqpn, psn + random_below(run + 1)));
			rows[i].stable = random_below(10);
			if (!random_below(20)) {
				rows[i].before = (struct qp_traits){ .state = INIT, .port = 1 };
				if (random_below(2))
					replies[i].traits = rows[i].before;
			}
			if (!random_below(20))
				rows[i].before.rqpn = rows[i].after.rqpn = MATCH_UNKNOWN;
		}
		CHECK_INT(match_replies(rows, count - unseen, replies, count), 0);
		for (size_t i = 0; i < count; i++) {
			CHECK(!replies[i].row || replies[i].row == &rows[i]);
			*(replies[i].row ? &matched : &unmatched) += 1;
		}
	}
	CHECK(matched > 5000 && unmatched > 5000);
}

/* The index may leave out only rows that cannot fit, also where PSNs wrap. */
static void count_possible(struct match_row *row, void *data)
{
	struct match_reply *reply = data;

	reply->fits += match_is_possible(row, reply);
	reply->claims++;
}

static void the_index_finds_every_row_that_fits(void)
{
	for (int round = 0; round < 2000; round++) {
		uint32_t scale = 1U << random_below(23), base = PSN_MASK - random_below(2 * scale);
		struct match_reply one =
			build_reply(build_traits(7, base + random_below(4 * scale)));
		struct match_row rows[QPS];
		struct match_index index;
		size_t possible = 0;

		for (size_t i = 0; i < QPS; i++) {
			uint32_t psn = base + random_below(4 * scale);

			rows[i] = build_row(build_traits(7, psn),
					    build_traits(7, psn + random_below(scale)));
			rows[i].resends = random_below(2);
			rows[i].process = random_below(2) * process;
			possible += match_is_possible(&rows[i], &one);
		}
		CHECK_INT(match_index_build(&index, rows, QPS), 0);
		match_index_each(&index, &one, true, count_possible, &one);
		match_index_free(&index);
		CHECK_INT(one.fits, possible);
	}
}

static void a_reply_is_compared_with_few_of_many_qps_that_differ_only_in_psn(void)
{
	static struct match_row rows[5000];
	struct match_reply one = build_reply(build_traits(0, 2500 * 100 + 1));
	struct match_index index;

	for (uint32_t i = 0; i < 5000; i++) {
		rows[i] =
			build_row(build_traits(0, i * 100), build_traits(0, i * 100 + i % 3 * 20));
		rows[i].resends = false;
	}
	CHECK_INT(match_index_build(&index, rows, 5000), 0);
	match_index_each(&index, &one, true, count_possible, &one);
	match_index_free(&index);
	CHECK(one.fits == 1 && one.claims < 10);
}

int main(void)
{
	RUN(distinct_remote_qpns_match_whatever_the_psns_do);
	RUN(changing_psns_distinguish_qps_with_one_remote_qpn);
	RUN(overlapping_psn_ranges_match_nothing);
	RUN(a_short_lived_qp_is_not_matched_to_a_row_whose_reply_is_missing);
	RUN(a_row_that_fits_everything_gets_the_reply_that_is_left);
	RUN(the_index_finds_every_row_that_fits);
	RUN(a_reply_is_compared_with_few_of_many_qps_that_differ_only_in_psn);
	RUN(no_reply_is_ever_matched_to_the_wrong_row);
}
