/* Requests to rtnetlink are traced. They are about the loopback interface, which every host has. */
#include "check.h"
#include "source/net/netdev.h"
#include "source/net/route.h"

static struct buf trace;

static void record_trace(enum trace_part part, const char *message)
{
	buf_printf(&trace, "%s\n", message);
}

static const char *query_with_trace(unsigned int parts)
{
	struct diag diag = { .traced = parts, .trace = record_trace };
	struct host *host = host_new(&diag);
	const struct netdev *netdev;
	const struct ipoib *ipoib;
	struct route route;

	trace.length = 0;
	CHECK_INT(snapshot_begin(host), 0);
	CHECK_INT(host_read_netdev(host, "lo", &netdev), 0);
	/* The request is sent whether or not the interface is up. */
	(void)host_read_route(host, "127.0.0.1", &route);
	CHECK_INT(host_read_ipoib(host, &ipoib), 0);
	snapshot_end(host);
	host_free(host);
	return buf_get_string(&trace);
}

static void each_request_is_traced_when_requests_are(void)
{
	CHECK_STR(query_with_trace(TRACE_PROOF), "");
	CHECK(strstr(query_with_trace(TRACE_REQUESTS), "rtnetlink link\nrtnetlink address dump\n"));
	CHECK(strstr(buf_get_string(&trace), "rtnetlink route\nrtnetlink link dump\n"));
}

int main(void)
{
	RUN(each_request_is_traced_when_requests_are);
}
