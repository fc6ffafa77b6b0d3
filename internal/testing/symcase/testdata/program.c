// A program that spends its time in one place, chosen by macros. Every function
// named idle_* is there to be blamed by a tool that miscalculates.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define IDLE(n) KEEP void idle_##n(void) { __asm__ volatile(".rept 48; movabs $0x1" #n ", %%rdx; .endr" ::: "rdx"); }
#define IDLE4(n) IDLE(n##0) IDLE(n##1) IDLE(n##2) IDLE(n##3)
#define IDLE16(n) IDLE4(n##0) IDLE4(n##1) IDLE4(n##2) IDLE4(n##3)
#ifndef ATTRIBUTES
#define ATTRIBUTES
#endif

enum { PAGE = 4096, HUGE = 2 << 20 };
typedef void loop(volatile int *stop);

IDLE16(1)
#ifndef REORDERED
IDLE16(2)
#endif
#ifdef ALIGNED
__asm__(".text; .p2align 21");
IDLE4(5)
#endif
#ifdef EXTERNAL
loop busy;
#else
#line 1000
KEEP ATTRIBUTES void busy(volatile int *stop) { do __asm__ volatile("inc %%edx; dec %%edx" ::: "rdx"); while (!*stop); }
#line 2000
#endif
#ifdef ALIGNED
__asm__(".text; .p2align 21");
#endif
#ifdef REORDERED
IDLE16(2)
#endif
IDLE16(3)

#ifdef TWIN
KEEP void busy_twin(volatile int *stop) { do __asm__ volatile("inc %%edx; dec %%edx" ::: "rdx"); while (!*stop); }
#endif

static volatile int stop;
static void ring(int signal) { stop = signal; }

KEEP void run(loop *work) {
  stop = 0;
  signal(SIGPROF, ring);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 60000}, 0);
  work(&stop);
}

static void *need(void *result) {
  if (!result || result == MAP_FAILED) abort();
  return result;
}

// replace moves a copy of the code at from into the place of to.
static void replace(char *to, const char *from, size_t size, size_t alignment, int fd) {
  size_t skip = (size_t)to % alignment;
  char *copy = need(mmap(0, alignment, PROT_READ | PROT_WRITE, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0));
  memcpy(copy + skip, from, size);
  if (fd >= 0) {
    need(mmap(to - skip, alignment, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, fd, 0));
    return;
  }
  mprotect(copy, alignment, PROT_READ | PROT_EXEC);
  need(mremap(copy, alignment, alignment, MREMAP_MAYMOVE | MREMAP_FIXED, to - skip));
}

static char *huge_page(void) { return (char *)((size_t)busy & -(size_t)HUGE); }

static void clock_loop(volatile int *stop) {
  struct timespec now;
  while (!*stop) clock_getres(CLOCK_MONOTONIC, &now), time(0);
}

static void jit(void) {
  char name[64], *code = need(mmap(0, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  memcpy(code, busy, 32);
  snprintf(name, sizeof name, "perf-%d.map", getpid());
  FILE *map = need(fopen(name, "w"));
  if (getenv("REUSED")) fprintf(map, "%p 100 idle_compiled\n", code);
  fprintf(map, "%p 20 JS:*compiled app.js:1\n", code);
  fclose(map);
  run((loop *)code);
}

int main(int count, char **args) {
  const char *mode = count > 1 ? args[1] : "";
  if (!strcmp(mode, "jit")) return jit(), 0;
  if (!strcmp(mode, "clock")) return run(clock_loop), 0;
  if (!strcmp(mode, "memfd")) {
    int fd = memfd_create("image", 0), self = open(args[0], O_RDONLY);
    char block[PAGE];
    for (ssize_t n; (n = read(self, block, PAGE)) > 0;) write(fd, block, n);
    return fexecve(fd, (char *[]){"image", 0}, environ);
  }
#ifndef STATIC
  if (!strcmp(mode, "library")) return run(need(dlsym(need(dlopen(args[2], RTLD_NOW)), args[3]))), 0;
  if (!strcmp(mode, "unload")) {
    void *library = need(dlopen(args[2], RTLD_NOW));
    char *place = (char *)need(dlsym(library, "idle_211")) + 21;
    if ((size_t)place % PAGE > PAGE - 32) place += 40;
    dlclose(library);
    if (count > 3) return run(need(dlsym(need(dlopen(args[3], RTLD_NOW)), "busy"))), 0;
    replace(place, (char *)busy, 32, PAGE, -1);
    return run((loop *)place), 0;
  }
#endif
  if (!strcmp(mode, "huge-memfd")) {
    int fd = memfd_create("text", 0);
    ftruncate(fd, HUGE);
    replace(huge_page(), huge_page(), HUGE, HUGE, fd);
  }
  if (!strcmp(mode, "huge") || !strcmp(mode, "huge-head")) {
    char *page = huge_page(), *copy = need(malloc(HUGE));
    // With huge-head, busy stays in the file's mapping, after the hole.
    if (mode[4]) page = (char *)((size_t)idle_110 & -(size_t)PAGE);
    size_t size = mode[4] ? PAGE : HUGE;
    memcpy(copy, page, size);
    need(mmap(page, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    memcpy(page, copy, size);
  }
  if (!strcmp(mode, "huge-wait")) {
    replace(huge_page(), huge_page(), HUGE, HUGE, -1);
    close(open("moved", O_WRONLY));
    close(open("attached", O_RDONLY));
    run(busy);
    close(open("done", O_WRONLY));
    return close(open("detached", O_RDONLY));
  }
  run(busy);
}
