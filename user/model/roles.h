/* What a HotSpot thread does, told from its name: the kernel's 15 bytes or the JVM's full form. */
#pragma once

#include "model/terms.h"

enum role role__of_thread(const char *name);
/* Which generation's pool a thread of generational ZGC belongs to. */
enum generation generation__of_thread(const char *name);
/* The collector that gives a thread this name, where only one does. */
enum collector collector__of_thread(const char *name);
