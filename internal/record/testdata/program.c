// A program to record. Its first argument chooses what it does, and each
// function that spins uses a set amount of its thread's CPU time.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef HOT
#define HOT hot_first
#endif
#ifndef ROUNDS
#define ROUNDS 200000
#endif

static long cpu_ms(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

#define SPINNER(name)                                \
  void *name(void *ms) {                             \
    for (long end = cpu_ms() + (long)ms; cpu_ms() < end;) \
      for (volatile int i = 0; i < ROUNDS; i++) {}   \
    return 0;                                        \
  }
SPINNER(HOT)
SPINNER(in_thread)
SPINNER(in_child)
#define BRIEFLY ((void *)60)

static void ready(void) { puts("ready"); fflush(stdout); }

static void family(char *self) {
  pthread_t thread;
  pthread_create(&thread, 0, in_thread, BRIEFLY);
  pthread_join(thread, 0);
  if (!fork()) {
    prctl(PR_SET_NAME, "renamed");
    in_child(BRIEFLY);
    execl(self, self, "spin", NULL);
  }
  wait(0);
}

static char *untouched(int pages) { return mmap(0, pages * 4096L, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

static void *fault(void *pages) {
  char *memory = untouched((long)pages);
  madvise(memory, (long)pages * 4096, MADV_NOHUGEPAGE);
  for (long i = 0; i < (long)pages; i++) memory[i * 4096] = 1;
  munmap(memory, (long)pages * 4096);
  return 0;
}

// Threads keep being born until a line arrives. Then each takes 100 faults.
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static void *breed(void *left) {
  pthread_t next;
  usleep(500);
  if (left) pthread_create(&next, 0, breed, (char *)left - 1);
  pthread_rwlock_rdlock(&gate);
  fault((void *)100);
  if (left) pthread_join(next, 0);
  return 0;
}

static void without_perf_events(char **command) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {4, filter};
  if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) execv(*command, command);
  exit(99);
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (!strcmp(mode, "spin")) HOT(BRIEFLY);
  if (!strcmp(mode, "family")) family(argv[0]);
  if (!strcmp(mode, "seccomp")) without_perf_events(argv + 2);
  if (!strcmp(mode, "clock"))
    for (long end = cpu_ms() + 60; cpu_ms() < end;)
      for (int i = 0; i < 1000; i++) clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
  if (!strcmp(mode, "stubborn")) signal(SIGINT, SIG_IGN), mode = "linger";
  if (!strcmp(mode, "linger")) HOT(BRIEFLY), ready(), getchar();
  if (!strcmp(mode, "await")) ready(), getchar(), family(argv[0]), ready(), getchar();
  if (!strcmp(mode, "flood")) ready(), getchar(), fault((void *)5000), ready(), getchar();
  if (!strcmp(mode, "breed")) {
    pthread_t first;
    pthread_rwlock_wrlock(&gate);
    pthread_create(&first, 0, breed, (void *)199);
    ready(), getchar();
    pthread_rwlock_unlock(&gate);
    pthread_join(first, 0);
  }
  if (!strcmp(mode, "memfd")) {
    int fd = memfd_create("payload", MFD_CLOEXEC);
    sendfile(fd, open(argv[2], O_RDONLY), 0, 1 << 30);
    unlink(argv[2]);
    fexecve(fd, argv + 2, environ);
  }
  if (!strcmp(mode, "plugins"))
    for (int i = 2; i < argc; i += 2) {
      void *library = dlopen(argv[i], RTLD_NOW);
      ((void *(*)(void *))dlsym(library, argv[i + 1]))(BRIEFLY);
      dlclose(library);
    }
  return 0;
}
