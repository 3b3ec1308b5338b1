/* A JVM's phases as the HTML viewer reads them, cut down to fit the page. */
#pragma once

#include "render/json/json.h"

/*
 * Writes the members "rows", a few figures for every phase or for as many as fit, and "details",
 * all that is known of the worst, which comes first, and of the longest. Together they take about
 * `max_bytes` at most.
 */
void html__phases(struct json *json, const struct report_jvm *jvm, size_t max_bytes);

/* Writes the member "lanes", for a phase that has them. */
void html__lanes(struct json *json, const struct report_jvm *jvm, const struct report_phase *phase);
