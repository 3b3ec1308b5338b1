/* The parts of the JSON report that other formats share. */
#pragma once

#include "render/json/writer.h"
#include "render/render.h"

/* Each of these writes members into an object that the caller has opened. */
void json__schema(struct json *json);
void json__diff(struct json *json, const struct diff *diff);
void json__report_head(struct json *json, const struct report *report);
void json__jvm_identity(struct json *json, const struct report_jvm *jvm);
/* All but its profile, threads, phases and past. */
void json__jvm_head(struct json *json, const struct report_jvm *jvm);
/* The members "severity" and "harm". */
void json__severity(struct json *json, enum severity severity);
void json__harm(struct json *json, const struct harm *harm);
/* The member "verdict", which every JSON output that has one takes from here. */
void json__verdict(struct json *json, const struct report_jvm *jvm);
/* With its `limit` largest functions. */
void json__profile(struct json *json, const struct report_jvm *jvm, ptrdiff_t limit);
void json__threads(struct json *json, const struct report_jvm *jvm);
void json__phase(struct json *json, const struct report_jvm *jvm, const struct report_phase *phase);
void json__culprit(struct json *json, const struct culprit *culprit);
void json__durations(struct json *json, const struct durations *times);
void json__parts(struct json *json, const char *key, const int64_t *parts_ns);
