/* The verdict in a line, for the formats that have room for no more. */
#pragma once

#include "model/report.h"

/* "SERIOUS: Live data fills the heap.", allocated. */
char *headline__of_jvm(const struct report_jvm *jvm);
/* That of the JVM in most trouble, which it names if there are others. Allocated, or NULL. */
char *headline__of_report(const struct report *report);
