#define STB_DS_IMPLEMENTATION
#include "base/base.h"
