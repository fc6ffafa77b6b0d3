// Spends its time in the stub for getpid, by pointing the stub's slot at the
// stub itself until the timer rings.
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef ADDRESS_TAKEN
void *address(void) { return getpid; }
#endif

static void ring(int signal) { _exit(0); }

int main(void) {
  unsigned char *stub, *jump;
  int distance;
  __asm__("jmp 2f; 1: call getpid@PLT; 2: movslq 1b+1(%%rip), %0; lea 2b(%%rip), %%rdx; add %%rdx, %0" : "=r"(stub)::"rdx");
  for (jump = stub; memcmp(jump, "\xff\x25", 2); jump++) {}
  memcpy(&distance, jump + 2, 4);
  void **slot = (void **)(jump + 6 + distance);
  mprotect((void *)((size_t)slot & -4096ul), 4096, PROT_READ | PROT_WRITE);
  *slot = stub;
  signal(SIGPROF, ring);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 60000}, 0);
  ((void (*)(void))stub)();
}
