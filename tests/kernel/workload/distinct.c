/* QPs whose attributes all differ, and what their owner learns of them from ibv_query_qp. */
#include <arpa/inet.h>
#include <errno.h>

#include "workload.h"

#define ALL_ATTRIBUTES ((IBV_QP_DEST_QPN << 1) - 1)
/* efa and mlx5's DCT refuse a mask with any other bit. */
#define EFA_ATTRIBUTES                                                                  \
	(IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY | IBV_QP_SQ_PSN | \
	 IBV_QP_CAP | IBV_QP_RNR_RETRY)
#define DCT_ATTRIBUTES                                                                      \
	(IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | IBV_QP_AV | \
	 IBV_QP_PATH_MTU | IBV_QP_MIN_RNR_TIMER)

static void print_number(const char *prefix, const char *name, unsigned int value)
{
	printf(",\"%s%s\":%u", prefix, name, value);
}

static void print_path(const char *prefix, const struct ibv_ah_attr *path)
{
	print_number(prefix, "dlid", path->dlid);
	print_number(prefix, "sl", path->sl);
	print_number(prefix, "src-path-bits", path->src_path_bits);
	print_number(prefix, "static-rate", path->static_rate);
	if (!path->is_global)
		return;
	print_number(prefix, "sgid-index", path->grh.sgid_index);
	print_number(prefix, "traffic-class", path->grh.traffic_class);
	print_number(prefix, "hop-limit", path->grh.hop_limit);
	print_number(prefix, "flow-label", path->grh.flow_label);
	printf(",\"%sdgid\":\"", prefix);
	for (size_t i = 0; i < sizeof(path->grh.dgid); i++)
		printf("%s%02x", i && i % 2 == 0 ? ":" : "", path->grh.dgid.raw[i]);
	putchar('"');
}

static void print_access(unsigned int flags)
{
	static const char *const names[] = { "LOCAL_WRITE", "REMOTE_WRITE", "REMOTE_READ",
					     "REMOTE_ATOMIC" };
	const char *comma = "";

	printf(",\"access\":[");
	for (size_t bit = 0; bit < COUNT(names); bit++)
		if (flags >> bit & 1) {
			printf("%s\"%s\"", comma, names[bit]);
			comma = ",";
		}
	putchar(']');
}

static void print_connection(const struct ibv_qp_attr *attr)
{
	print_number("", "rqpn", attr->dest_qp_num);
	print_number("", "rq-psn", attr->rq_psn);
	print_access(attr->qp_access_flags);
	print_path("", &attr->ah_attr);
	print_number("", "timeout", attr->timeout);
	print_number("", "retry-cnt", attr->retry_cnt);
	print_number("", "rnr-retry", attr->rnr_retry);
	print_number("", "min-rnr-timer", attr->min_rnr_timer);
	print_number("", "max-rd-atomic", attr->max_rd_atomic);
	print_number("", "max-dest-rd-atomic", attr->max_dest_rd_atomic);
	if (!attr->alt_port_num)
		return;
	print_number("alt-", "port", attr->alt_port_num);
	print_number("alt-", "pkey-index", attr->alt_pkey_index);
	print_number("alt-", "timeout", attr->alt_timeout);
	print_path("alt-", &attr->alt_ah_attr);
}

/* This prints what the driver leaves unfilled too, which may be stale memory of the kernel. */
void qp_print(struct ibv_qp *qp, enum transport transport)
{
	static const char *const states[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };
	bool efa = qp->context->device->transport_type == IBV_TRANSPORT_UNSPECIFIED;
	int mask = efa ? EFA_ATTRIBUTES : transport == DCT ? DCT_ATTRIBUTES : ALL_ATTRIBUTES;
	struct ibv_qp_init_attr init = {};
	struct ibv_qp_attr attr = {};

	errno = ibv_query_qp(qp, &attr, mask, &init);
	if (errno)
		err(1, "ibv_query_qp");
	printf("qp %u\nverbs {\"lqpn\":%u", qp->qp_num, qp->qp_num);
	print_number("", "handle", qp->handle);
	printf(",\"state\":\"%s\"", attr.qp_state < COUNT(states) ? states[attr.qp_state] : "?");
	printf(",\"sq-sig-all\":%s", init.sq_sig_all ? "true" : "false");
	print_number("", "sq-psn", attr.sq_psn);
	print_number("", "pkey-index", attr.pkey_index);
	if (attr.path_mtu >= IBV_MTU_256 && attr.path_mtu <= IBV_MTU_4096)
		print_number("", "path-mtu", 128 << attr.path_mtu);
	if (transport == UD || transport == SRD)
		print_number("", "qkey", attr.qkey);
	else
		print_connection(&attr);
	if (transport == SRD)
		print_number("", "rnr-retry", attr.rnr_retry);
	print_number("", "max-send-wr", init.cap.max_send_wr);
	print_number("", "max-recv-wr", init.cap.max_recv_wr);
	print_number("", "max-send-sge", init.cap.max_send_sge);
	print_number("", "max-recv-sge", init.cap.max_recv_sge);
	print_number("", "max-inline-data", init.cap.max_inline_data);
	puts("}");
}

static struct ibv_ah_attr arg_path(struct args *args)
{
	struct ibv_ah_attr path = path_to_itself(get_context());
	const char *dgid;

	if (!path.is_global) {
		path.dlid = arg_number(args, "dlid", 9);
		path.sl = arg_number(args, "sl", 3);
		return path;
	}
	path.sl = arg_number(args, "sl", 0);
	path.grh.sgid_index = arg_number(args, "gid", path.grh.sgid_index);
	path.grh.traffic_class = arg_number(args, "traffic-class", 104);
	path.grh.hop_limit = 33;
	path.grh.flow_label = 777;
	dgid = arg_text(args, "dgid", nullptr);
	if (dgid ? inet_pton(AF_INET6, dgid, &path.grh.dgid) != 1 :
		   ibv_query_gid(get_context(), 1, path.grh.sgid_index, &path.grh.dgid))
		errx(2, "no such GID");
	return path;
}

JOB(distinct,
    "type=rc state=rts remote=4660 psn=70000 qkey=4369 sl=N, on InfiniBand dlid=9 "
    "alt-dlid=0, on RoCE gid=INDEX dgid=ITSELF traffic-class=104: a QP with another value "
    "in each attribute; prints them")
{
	enum transport transport = arg_transport(args);
	uint32_t psn = arg_number(args, "psn", 70000);
	struct ibv_qp_init_attr_ex init = {
		.sq_sig_all = transport != SRD,
		.cap = { .max_send_wr = 20,
			 .max_recv_wr = 50,
			 .max_send_sge = 1,
			 .max_recv_sge = 2 },
	};
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qkey = arg_number(args, "qkey", 4369),
		.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_512,
		.dest_qp_num = arg_number(args, "remote", 4660),
		.rq_psn = psn,
		.sq_psn = psn + 500,
		.max_dest_rd_atomic = 8,
		.max_rd_atomic = transport == DCI ? 1 : 4,
		.min_rnr_timer = 13,
		.timeout = 17,
		.retry_cnt = 5,
		.rnr_retry = 6,
		.ah_attr = arg_path(args),
		.alt_port_num = 1,
		.alt_timeout = 16,
		.alt_ah_attr = { .port_num = 1, .dlid = arg_number(args, "alt-dlid", 0), .sl = 4 },
	};
	struct ibv_qp *qp = qp_create_as(transport, &init);

	qp_modify(qp, transport, &attr, arg_state(args, IBV_QPS_RTS),
		  attr.alt_ah_attr.dlid ? IBV_QP_ALT_PATH : 0);
	qp_print(qp, transport);
}
