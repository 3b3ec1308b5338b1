#include "watch/exporter.h"

#include <errno.h>
#include <microhttpd.h>
#include <pthread.h>
#include <unistd.h>

#define MAX_CONNECTIONS 64
#define IDLE_TIMEOUT_S 10

struct exporter {
	struct MHD_Daemon *daemon;
	pthread_mutex_t lock;
	struct MHD_Response *page; /* shared by all who fetch it; NULL until the first */
};

int exporter__address(const char *text, struct addrinfo **address, struct error *error)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
				  .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
	int length = colon ? (int)(colon - text) : 0;
	bool bracketed = length >= 2 && text[0] == '[' && colon[-1] == ']';
	char *host = xasprintf("%.*s", length - 2 * bracketed, text + bracketed);
	bool loopback = !length || strcmp(host, "localhost") == 0;
	size_t digits = strspn(port, "0123456789");
	bool valid = digits && digits <= 5 && !port[digits] && atoi(port) <= UINT16_MAX &&
		     !getaddrinfo(loopback ? "127.0.0.1" : host, port, &hints, address);

	free(host);
	return valid ? 0
		     : fail(error, EINVAL,
			    "--listen takes PORT, ADDRESS:PORT or [IPV6]:PORT, with a numeric "
			    "address, not '%s'",
			    text);
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *text)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	struct exporter *exporter = context;
	enum MHD_Result result;

	(void)version, (void)upload, (void)upload_size, (void)request;
	if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");
	if (strcmp(url, "/metrics"))
		return refuse(connection, MHD_HTTP_NOT_FOUND, "gcwhy serves /metrics.\n");
	pthread_mutex_lock(&exporter->lock);
	result = exporter->page ? MHD_queue_response(connection, MHD_HTTP_OK, exporter->page)
				: refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Starting.\n");
	pthread_mutex_unlock(&exporter->lock);
	return result;
}

static char *url_of(const struct sockaddr *address, socklen_t size)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo(address, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	return xasprintf(address->sa_family == AF_INET6 ? "http://[%s]:%s/metrics"
							: "http://%s:%s/metrics",
			 host, port);
}

/* The socket is made here because libmicrohttpd does not say why it could not listen. */
static int open_socket(const struct addrinfo *address, char **url, struct error *error)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_storage bound = { 0 };
	socklen_t size = sizeof(bound);

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, address->ai_addr, address->ai_addrlen) && !listen(fd, MAX_CONNECTIONS) &&
	    !getsockname(fd, (struct sockaddr *)&bound, &size)) {
		*url = url_of((struct sockaddr *)&bound, size);
		return fd;
	}
	int code = errno;

	if (fd >= 0)
		close(fd);
	*url = url_of(address->ai_addr, address->ai_addrlen);
	return fail(error, code, "cannot serve %s: %s", *url, strerror(code));
}

int exporter__start(const struct addrinfo *address, struct exporter **result, char **url,
		    struct error *error)
{
	struct exporter *exporter = xcalloc(1, sizeof(*exporter));
	int fd = open_socket(address, url, error);

	pthread_mutex_init(&exporter->lock, NULL);
	if (fd >= 0)
		exporter->daemon = MHD_start_daemon(
			MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, exporter,
			MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
			MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
	if (exporter->daemon) {
		*result = exporter;
		return 0;
	}
	exporter__stop(exporter);
	return fd < 0 ? fd : fail(error, EIO, "cannot start the HTTP server");
}

void exporter__publish(struct exporter *exporter, char *text, size_t size)
{
	struct MHD_Response *page = MHD_create_response_from_buffer(size, text,
								    MHD_RESPMEM_MUST_FREE),
			    *old;

	if (!page) {
		free(text);
		return;
	}
	MHD_add_response_header(page, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	pthread_mutex_lock(&exporter->lock);
	old = exporter->page;
	exporter->page = page;
	pthread_mutex_unlock(&exporter->lock);
	if (old)
		MHD_destroy_response(old);
}

void exporter__stop(struct exporter *exporter)
{
	if (!exporter)
		return;
	if (exporter->daemon)
		MHD_stop_daemon(exporter->daemon);
	if (exporter->page)
		MHD_destroy_response(exporter->page);
	free(exporter);
}
