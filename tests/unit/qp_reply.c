/* The Query QP part of the drivers' tables, on built replies. */
#include <unistd.h>

#include "base/util.h"
#include "check.h"
#include "listing/query/query.h"
#include "listing/query/session.h"
#include "objects/objects.h"
#include "source/uverbs/qp_reply.h"

static struct qp_reply build_stale_reply(uint8_t state)
{
	struct qp_reply reply = { .handle = 7 };

	memset(&reply.response, 0xa5, offsetof(struct ib_uverbs_query_qp_resp, reserved));
	reply.response.qp_state = state;
	return reply;
}

static size_t blank_and_count(struct qp_reply *reply, const char *driver, unsigned int conditions)
{
	const uint8_t *bytes = (const uint8_t *)reply;
	size_t left = 0;

	qp_reply_blank(reply,
		       qp_reply_get_filled(reply, &driver_find(driver)->query_qp, conditions));
	for (size_t i = 0; i < sizeof(*reply); i++)
		left += bytes[i] == 0xa5;
	return left;
}

static void only_what_the_driver_wrote_is_saved(void)
{
	struct qp_reply reply = build_stale_reply(3);

	/* Five capacities, the access flags, the MTU and two read depths. */
	CHECK_INT(blank_and_count(&reply, "siw", WHEN_IWARP), 5 * 4 + 4 + 1 + 2);
	CHECK(reply.handle == 7 && reply.response.qp_state == 3);
	reply = build_stale_reply(QP_STATE_RESET);
	CHECK_INT(blank_and_count(&reply, "vmw_pvrdma", 0), 0);
	reply = build_stale_reply(QP_STATE_RESET);
	CHECK_INT(blank_and_count(&reply, "mlx4", 0), 2 * 4 + 1);
}

static void a_saved_reply_has_the_attributes_that_it_had(void)
{
	for (size_t i = 0; driver_at(i); i++) {
		const struct query_qp *query = &driver_at(i)->query_qp;

		for (unsigned int variant = 0; variant < 16; variant++) {
			struct qp_reply reply = build_stale_reply(variant & 1 ? 3 : QP_STATE_RESET);
			unsigned int conditions = variant & 2 ? WHEN_IWARP : 0;
			uint32_t filled;

			reply.response.dest_qp_num = variant & 4;
			reply.response.dest.dlid = variant & 8;
			filled = qp_reply_get_filled(&reply, query, conditions);
			qp_reply_blank(&reply, filled);
			CHECK_INT(qp_reply_get_filled(&reply, query, conditions), filled);
		}
	}
}

static void no_mask_has_attributes_that_the_driver_rejects(void)
{
	/* State, P_Key index, port, Q_Key, RNR retries, send PSN and capacities. */
	CHECK(!(driver_find("efa")->query_qp.mask & ~0x90871U));
	CHECK(!(driver_find("efa")->query_qp.retry.mask & ~0x90071U));
	/* State, access, P_Key index, port, path, MTU and RNR timer. */
	CHECK(!(driver_find("mlx5")->query_qp.retry.mask & ~0x81b9U));
	CHECK(!(driver_find("ionic")->query_qp.mask & QP_MASK_AV));
}

static void a_table_that_fills_psns_declares_their_source(void)
{
	for (size_t i = 0; driver_at(i); i++) {
		const struct query_qp *query = &driver_at(i)->query_qp;

		CHECK_INT(!(query->fills & QP_PSNS), query->psns == PSNS_UNFILLED);
	}
}

static void build_siw_capture(const char *path)
{
	char command[256];
	FILE *tool;

	snprintf(command, sizeof(command), "\"$BUILD\"/tests/tools/mkcapture >%s", path);
	tool = popen(command, "w"); /* NOLINT(cert-env33-c) */
	CHECK(tool);
	fputs("fact devices\nmsg DEV_INDEX=0 DEV_NAME=siw0 PORT_INDEX=1 DEV_PROTOCOL=iw\n"
	      "fact nldev 15 1=0 69=x75766572627300\nmsg CHARDEV_NAME=uverbs0 UVERBS_DRIVER_ID=18\n"
	      "fact table qp 0\nrows RES_QP 1 RES_LQPN=2 RES_TYPE=2 RES_STATE=3 RES_RQPN=91 "
	      "RES_RQ_PSN=92 RES_SQ_PSN=93 RES_PATH_MIG_STATE=94\n",
	      tool);
	CHECK_INT(pclose(tool), 0);
}

static int count_attributes(struct row *row, void *count)
{
	static const char *const names[] = { "state", "rqpn", "rq-psn", "sq-psn",
					     "path-mig-state" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		*(int *)count += row_get(row, names[i])->type != 0;
	return 0;
}

static void only_rdmas_own_listing_shows_what_is_unfilled(void)
{
	char path[] = "/tmp/rdmatool-siw-XXXXXX";
	int in_view = 0, as_rdma = 0;
	struct session session;
	struct query *query;

	CHECK_INT(close(mkstemp(path)), 0);
	build_siw_capture(path);
	CHECK_INT(session_open(&session, nullptr, nullptr), 0);
	CHECK_INT(session_replay(&session, path), 0);
	CHECK_INT(query_new(&query, session.host, &qp_object), 0);
	CHECK_INT(query_each(query, count_attributes, &in_view), 0);
	query_set_level(query, LEVEL_ALWAYS);
	CHECK_INT(query_each(query, count_attributes, &as_rdma), 0);
	query_free(query);
	session_close(&session);
	unlink(path);
	CHECK_INT(in_view, 1);
	CHECK_INT(as_rdma, 5);
}

int main(void)
{
	RUN(only_what_the_driver_wrote_is_saved);
	RUN(a_saved_reply_has_the_attributes_that_it_had);
	RUN(no_mask_has_attributes_that_the_driver_rejects);
	RUN(a_table_that_fills_psns_declares_their_source);
	RUN(only_rdmas_own_listing_shows_what_is_unfilled);
}
