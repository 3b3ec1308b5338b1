/* Runs a test in an empty folder of its own, and removes that afterwards. */
#pragma once

int scratch__enter(void **state);
int scratch__leave(void **state);
void scratch__write(const char *path, const char *text);

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch__enter, scratch__leave)
