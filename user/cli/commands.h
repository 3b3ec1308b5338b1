/* The commands. Each takes its own arguments, with argv[0] as "gcwhy NAME", and returns a status.
 */
#pragma once

#include "base/base.h"

#define EXIT_USAGE 2

int command__trace(int argc, char **argv);
int command__report(int argc, char **argv);
int command__diff(int argc, char **argv);
int command__top(int argc, char **argv);
int command__watch(int argc, char **argv);
int command__doctor(int argc, char **argv);
