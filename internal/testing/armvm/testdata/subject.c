/* The program that the emulated machine profiles. Its first argument chooses what it does, and its second how often. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

/* With its count and its branch, a pass is 16 instructions. Few branches make a burst cheap to follow. */
#define PASS(n) __asm__ volatile(".rept 14; nop; .endr" : "+r"(n))

APART void once(long n) {
  do
    PASS(n);
  while (--n);
}

APART void thrice(long n) {
  do
    PASS(n);
  while (--n);
}

APART void loops(long rounds) {
  while (rounds--) {
    once(3);
    thrice(9);
  }
}

static long shared;

APART void *increment(void *times) {
  for (long i = 0, value, failed; i < (long)times; i++) {
    /* A branch lies between the exclusive load and its store, as in a compare-and-swap. */
    __asm__ volatile("1: ldaxr %0, %2; tbnz %0, 62, 1b; add %0, %0, 1; stlxr %w1, %0, %2; cbnz %w1, 1b"
                     : "=&r"(value), "=&r"(failed), "+Q"(shared));
    once(2);
  }
  return times;
}

static void handle(int signal) { shared += signal == SIGUSR1, once(60); }

APART int order(const void *a, const void *b) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  loops(1);
  return *(const int *)a - *(const int *)b;
}

APART void sort(int signal) {
  int numbers[64];
  for (int i = 0; i < 64; i++) numbers[i] = i * signal % 61;
  qsort(numbers, 64, sizeof *numbers, order);
}

/* Its stacks pass through frames of varying size, a signal, the C library and the vDSO. */
APART void descend(int depth) {
  volatile char room[100 * depth + 1];
  room[0] = 0;
  if (depth) descend(depth - 1);
  else raise(SIGUSR2);
  shared += room[0];
}

int main(int argc, char **argv) {
  long times = argc > 2 ? atol(argv[2]) : 0;
  if (argc > 3) fopen(argv[3], "r");
  if (!strcmp(argv[1], "loops")) loops(times);
  if (!strcmp(argv[1], "atomics")) {
    pthread_t other;
    pthread_create(&other, 0, increment, (void *)times);
    increment((void *)times);
    pthread_join(other, 0);
  }
  if (!strcmp(argv[1], "signals"))
    for (signal(SIGUSR1, handle); times--; loops(2000)) raise(SIGUSR1);
  if (!strcmp(argv[1], "stacks"))
    for (signal(SIGUSR2, sort); times--;) descend(2);
  if (!strcmp(argv[1], "binding")) /* The loader then binds each call to a library anew. */
    execle(argv[0], argv[0], "stacks", argv[2], NULL, (char *[]){"LD_BIND_NOT=1", NULL});
  if (!strcmp(argv[1], "kernel"))
    for (int zero = open("/dev/zero", O_RDONLY); times--;) shared += read(zero, (char[1 << 14]){0}, 1 << 14) > 0;
  if (!strcmp(argv[1], "memory"))
    for (volatile char *memory = malloc(times << 20); shared < times << 20; shared += 4096) memory[shared] = 1;
  printf("%ld\n", shared);
}
