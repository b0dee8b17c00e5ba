// SPDX-License-Identifier: MIT
/* HTTP, on one thread: one request to a connection, and one collection for all who are waiting. */
#include <microhttpd.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/number.h"
#include "exporter/exporter.h"
#include "metrics/exposition.h"
#include "model/address.h"

#define CLIENTS_MAX 256
#define CLIENTS_PER_ADDRESS_MAX 64
#define NEVER UINT64_MAX

/* A client that has closed only its sending side is indistinguishable from a disconnected one. */
static constexpr uint64_t HANG_UP_GRACE = SECOND;

enum client_state : uint8_t {
	CLIENT_READING,	  /* The request handler has not been called. */
	CLIENT_SUSPENDED, /* A collection is running. */
	CLIENT_RESUMED,	  /* The next call of the request handler queues the metrics. */
	CLIENT_DONE,	  /* A response is queued, or the socket is shut down. */
};

struct client {
	LIST_ENTRY(client) peers;
	struct MHD_Connection *connection;
	/*
	 * libmicrohttpd's own timeout restarts with every byte, so a trickle would outlast it.
	 * In CLIENT_SUSPENDED, this is the time of the next check for a disconnect.
	 */
	uint64_t deadline;
	enum client_state state;
};

struct server {
	struct worker *worker;
	struct MHD_Daemon *daemon;
	LIST_HEAD(, client) clients;
	uint64_t timeout;
	/* For the clients in CLIENT_RESUMED; nullptr if the collection failed. */
	struct MHD_Response *metrics;
};

static int get_socket(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void hang_up(struct MHD_Connection *connection)
{
	shutdown(get_socket(connection), SHUT_RDWR);
}

static void set_client_state(struct client *client, enum client_state state)
{
	if (client->state == CLIENT_SUSPENDED)
		MHD_resume_connection(client->connection);
	else if (state == CLIENT_SUSPENDED)
		MHD_suspend_connection(client->connection);
	client->state = state;
}

static void track_connection(void *data, struct MHD_Connection *connection, void **context,
			     enum MHD_ConnectionNotificationCode event)
{
	struct server *server = data;
	struct client *client = *context;

	if (event == MHD_CONNECTION_NOTIFY_STARTED) {
		*context = client = calloc(1, sizeof(*client));
		if (!client) {
			hang_up(connection);
			return;
		}
		client->connection = connection;
		client->deadline = clock_get_monotonic() + server->timeout;
		LIST_INSERT_HEAD(&server->clients, client, peers);
	} else if (client) {
		LIST_REMOVE(client, peers);
		free(client);
	}
}

/* Frees @text, at the latest with the response. NULL means no memory. */
static struct MHD_Response *create_response(struct buf *text, const char *type)
{
	struct MHD_Response *response =
		text->failed ? nullptr :
			       MHD_create_response_from_buffer(text->length, text->data,
							       MHD_RESPMEM_MUST_FREE);

	if (!response) {
		buf_free(text);
		return nullptr;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	return response;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned int status,
				 const char *sentence)
{
	struct MHD_Response *response;
	struct buf text = {};
	enum MHD_Result result;

	buf_printf(&text, "%s\n", sentence);
	response = create_response(&text, "text/plain; charset=utf-8");
	if (!response)
		return MHD_NO;
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* Prometheus' timeout, rounded down to whole seconds but at least one, or 0 if it sends none. */
static uint64_t get_scrape_timeout(struct MHD_Connection *connection)
{
	const char *text = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
						       "X-Prometheus-Scrape-Timeout-Seconds");
	uint64_t seconds;

	if (!text || number_scan_digits(&text, 10, &seconds) || seconds > UINT32_MAX)
		return 0;
	return (seconds ?: 1) * SECOND;
}

static enum MHD_Result queue_metrics(const struct server *server, struct MHD_Connection *connection)
{
	if (!server->metrics)
		return send_text(connection, MHD_HTTP_INTERNAL_SERVER_ERROR,
				 "The collection failed; see the exporter's log.");
	return MHD_queue_response(connection, MHD_HTTP_OK, server->metrics);
}

/* Only this handler may queue a response. libmicrohttpd calls it again after a resume. */
static enum MHD_Result handle_request(void *data, struct MHD_Connection *connection,
				      const char *path, const char *method, const char *version,
				      const char *body, size_t *body_length, void **context)
{
	struct client *client =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;
	struct server *server = data;
	bool resumed;

	if (!client || client->state == CLIENT_DONE)
		return MHD_NO;
	resumed = client->state == CLIENT_RESUMED;
	set_client_state(client, CLIENT_DONE);
	if (resumed)
		return queue_metrics(server, connection);
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.");
	/* A restart fixes no adapter, so this reports only that the server runs. */
	if (!strcmp(path, "/healthz"))
		return send_text(connection, MHD_HTTP_OK, "ok");
	if (strcmp(path, "/metrics") != 0)
		return send_text(connection, strcmp(path, "/") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK,
				 "rdmatool-exporter serves its metrics at /metrics.");
	if (worker_start(server->worker, get_scrape_timeout(connection)))
		return send_text(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Cannot collect now.");
	client->deadline = clock_get_monotonic() + HANG_UP_GRACE;
	set_client_state(client, CLIENT_SUSPENDED);
	return MHD_YES;
}

/* A connection that has queued the response holds its own reference. */
static void release_metrics(struct server *server)
{
	if (server->metrics)
		MHD_destroy_response(server->metrics);
	server->metrics = nullptr;
}

static bool has_resumed_clients(const struct server *server)
{
	for (const struct client *client = LIST_FIRST(&server->clients); client;
	     client = LIST_NEXT(client, peers))
		if (client->state == CLIENT_RESUMED)
			return true;
	return false;
}

static void finish_collection(struct server *server)
{
	struct client *client;
	struct buf text;

	if (worker_finish(server->worker, &text))
		text.failed = true;
	release_metrics(server);
	server->metrics = create_response(&text, PROMETHEUS_CONTENT_TYPE);
	for (client = LIST_FIRST(&server->clients); client; client = LIST_NEXT(client, peers)) {
		if (client->state != CLIENT_SUSPENDED)
			continue;
		client->deadline = clock_get_monotonic() + server->timeout;
		set_client_state(client, CLIENT_RESUMED);
	}
}

static bool has_hung_up(const struct client *client)
{
	return poll(&(struct pollfd){ get_socket(client->connection), POLLRDHUP }, 1, 0) > 0;
}

/* Returns the milliseconds until there is more to do, or -1. */
static int drop_slow_clients(struct server *server)
{
	uint64_t now = clock_get_monotonic(), next = NEVER;
	MHD_UNSIGNED_LONG_LONG timeout_ms;
	struct client *client;

	if (MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES)
		next = now + timeout_ms * MILLISECOND;
	for (client = LIST_FIRST(&server->clients); client; client = LIST_NEXT(client, peers)) {
		if (client->deadline <= now && client->state == CLIENT_SUSPENDED &&
		    !has_hung_up(client)) {
			client->deadline = now + HANG_UP_GRACE;
		} else if (client->deadline <= now) {
			hang_up(client->connection);
			set_client_state(client, CLIENT_DONE);
			next = now;
			client->deadline = NEVER;
		}
		next = client->deadline < next ? client->deadline : next;
	}
	return next == NEVER ? -1 : (int)((next - now + MILLISECOND - 1) / MILLISECOND);
}

static int run_event_loop(struct server *server, int signals, struct diag *diag)
{
	struct pollfd events[] = {
		{ signals, POLLIN },
		{ server->worker->done, POLLIN },
		{ MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN },
	};
	int err = 0;

	while (!err && !events[0].revents) {
		if (poll(events, ARRAY_SIZE(events), drop_slow_clients(server)) < 0) {
			err = errno == EINTR ? 0 : -errno;
			continue;
		}
		if (events[1].revents)
			finish_collection(server);
		MHD_run(server->daemon);
		if (!has_resumed_clients(server))
			release_metrics(server);
	}
	/* libmicrohttpd cannot stop while a connection is suspended. */
	for (struct client *client = LIST_FIRST(&server->clients); client;
	     client = LIST_NEXT(client, peers))
		set_client_state(client, CLIENT_DONE);
	release_metrics(server);
	return err ? diag_fail(diag, err, "poll: %s", strerror(-err)) : 0;
}

static int catch_signals(void)
{
	sigset_t stopping;

	sigemptyset(&stopping);
	sigaddset(&stopping, SIGTERM);
	sigaddset(&stopping, SIGINT);
	sigprocmask(SIG_BLOCK, &stopping, nullptr);
	signal(SIGPIPE, SIG_IGN);
	return signalfd(-1, &stopping, SFD_CLOEXEC);
}

int server_run(struct worker *worker, struct address *address, unsigned int timeout,
	       struct diag *diag)
{
	struct server server = { .worker = worker, .timeout = timeout * SECOND };
	int listener = listener_open(address, diag), err;
	CLEANUP(buf_free) struct buf name = {};

	if (listener < 0)
		return listener;
	AUTO_CLOSE int signals = catch_signals();
	if (signals >= 0)
		server.daemon =
			MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr,
					 nullptr, handle_request, &server, MHD_OPTION_LISTEN_SOCKET,
					 listener, MHD_OPTION_NOTIFY_CONNECTION, track_connection,
					 &server, MHD_OPTION_CONNECTION_LIMIT, CLIENTS_MAX,
					 MHD_OPTION_PER_IP_CONNECTION_LIMIT,
					 CLIENTS_PER_ADDRESS_MAX, MHD_OPTION_END);
	if (!server.daemon)
		return diag_fail(diag, -EIO, "cannot start the HTTP server: %s", strerror(errno));
	address_format(&name, address, STYLE_PLAIN);
	log_message("serving http://%s/metrics", buf_get_string(&name));
	err = run_event_loop(&server, signals, diag);
	MHD_stop_daemon(server.daemon);
	return err;
}
