/* Spends its time in glibc's string, number and maths functions, for ever. */
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

int main(void) {
  static char a[8192], b[8192];
  static wchar_t wide[256];
  volatile double sink = 0;
  for (unsigned i = 0;; i++) {
    size_t n = 1 + i * 7919u % (i % 16 ? 200 : 6000);
    memset(a, 'a' + i % 26, n);
    snprintf(a + n, 99, " %u,%g;End", i, i / 7.0);
    stpcpy(b, a);
    memmove(b + 1, b, n);
    strncpy(b + n, a + n, 64);
    sink += strlen(a) + strnlen(b, n) + strcmp(a, b) + strncmp(a, b, n) + memcmp(a, b, n) + strcasecmp(a, b);
    sink += strchr(a, ',') - strrchr(a, ' ') + strspn(a, "abc") + strcspn(a, ";,") + !strstr(a, "End") + !memchr(a, 'z', n) + !memrchr(a, 'y', n);
    sink += strtod(strchr(a, ',') + 1, 0) + sin(i) + exp(i % 9) + log(i + 1) + pow(1.5, i % 30) + floor(i / 3.0);
    wmemset(wide, L'x', n % 255)[n % 255] = 0;
    sink += wcslen(wide);
    free(strdup(b));
  }
}
