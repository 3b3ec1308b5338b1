/* Serves one page at /metrics, from a thread of its own. A scraper can make nothing else wait. */
#pragma once

#include <netdb.h>

#include "base/base.h"

/* Takes "PORT", which means loopback, "ADDRESS:PORT" or "[IPV6]:PORT". Free with freeaddrinfo(). */
int exporter__address(const char *text, struct addrinfo **address, struct error *error);

struct exporter;

/* `*url` is allocated, and has the port that was chosen if 0 was asked for. Block signals first. */
int exporter__start(const struct addrinfo *address, struct exporter **exporter, char **url,
		    struct error *error);
/* Takes over the allocated page. */
void exporter__publish(struct exporter *exporter, char *page, size_t size);
void exporter__stop(struct exporter *exporter);
