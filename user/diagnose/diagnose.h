/* From accounts and evidence, of a trace or a log, to each JVM's verdict and worst phases. */
#pragma once

#include "model/report.h"

void diagnose(struct report *report);
