/* Every threshold of the verdict. docs/accuracy.md says which programs they were set on. */
#pragma once

#include "base/base.h"

/* Severity. Shares are of the time traced or logged. */
#define SERIOUS_HELD_SHARE 0.10 /* stopped and stalled */
#define SERIOUS_DENIED_SHARE 0.25
#define SERIOUS_LONGEST_NS (500 * MSEC)
#define MINOR_FRACTION 0.2 /* of each of those */
