/* The program that the emulated machine profiles. Its first argument chooses what it does, and its second how often. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

/* Each pass of the loop is three instructions. */
#define LOOP(name)                                   \
  APART void name(long n) {                          \
    do __asm__ volatile("nop" : "+r"(n));            \
    while (--n);                                     \
  }
LOOP(once)
LOOP(thrice)

APART void loops(long rounds) {
  while (rounds--) {
    once(20);
    thrice(60);
  }
}

static long shared;

APART void *increment(void *times) {
  for (long i = 0, value, failed; i < (long)times; i++) {
    /* A branch lies between the exclusive load and its store, as in a compare-and-swap. */
    __asm__ volatile("1: ldaxr %0, %2; tbnz %0, 62, 1b; add %0, %0, 1; stlxr %w1, %0, %2; cbnz %w1, 1b"
                     : "=&r"(value), "=&r"(failed), "+Q"(shared));
    once(5);
  }
  return times;
}

static void handle(int signal) { shared += signal == SIGUSR1, once(300); }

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
  if (!strcmp(argv[1], "kernel"))
    for (int zero = open("/dev/zero", O_RDONLY); times--;) shared += read(zero, (char[1 << 14]){0}, 1 << 14) > 0;
  if (!strcmp(argv[1], "memory"))
    for (volatile char *memory = malloc(times << 20); shared < times << 20; shared += 4096) memory[shared] = 1;
  printf("%ld\n", shared);
}
