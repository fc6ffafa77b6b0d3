/* Does things that a tracer could disturb, and prints what it saw. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **args;

static long microseconds(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}

__attribute__((noinline)) void count(int n) {
  for (volatile int i = 0; i < n;) i++;
}

__attribute__((noinline)) void burn(long ms) {
  for (long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 1000 * ms; microseconds(CLOCK_THREAD_CPUTIME_ID) < end;) count(50000);
}

static int wait_for_nothing(int ms) {
  static int poller;
  if (!poller) poller = epoll_create1(0);
  return epoll_wait(poller, &(struct epoll_event){0}, 1, ms);
}

static void say(const char *line) { puts(line), fflush(stdout); }

static void *worker(void *ms) { return burn((long)ms), ms; }

static void threads(void) {
  pthread_t all[48];
  long total = 0;
  for (long i = 0; i < 48; i++) pthread_create(&all[i], 0, worker, (void *)(i % 8));
  for (int i = 0; i < 48; i++) {
    void *result;
    pthread_join(all[i], &result);
    total += (long)result;
  }
  printf("%ld\n", total);
}

static void last(void) { burn(40), say("last"), exit(7); }

static void *exec_last(void *unused) { return burn(10), execl(args[0], args[0], "last", NULL), unused; }

static void exec_in_thread(void) { pthread_create(&(pthread_t){0}, 0, exec_last, 0), burn(100000); }

static void *outlive(void *unused) { return last(), unused; }

static void leader_leaves(void) { pthread_create(&(pthread_t){0}, 0, outlive, 0), pthread_exit(0); }

static void forks(void) {
  for (int i = 0, status; i < 24; i++) {
    if (i % 2 == 0 && !vfork()) execlp("true", "true", NULL), _exit(1);
    if (i % 2 == 1 && !fork()) burn(8), i % 3 ? _exit(i) : (void)raise(SIGTERM);
    wait(&status);
    printf("%x ", status);
  }
}

static volatile int caught[NSIG];

static void note(int signal) { caught[signal]++, count(20000); }

static void handlers(void) {
  int signals[] = {SIGURG, SIGWINCH, SIGTRAP, SIGPROF, SIGCHLD, SIGRTMIN};
  for (int i = 0; i < 6; i++) signal(signals[i], note);
  for (int i = 0; i < 3000; i++) kill(getpid(), signals[i % 6]), count(20000);
  __asm__("int3");
  for (int i = 0; i < 6; i++) printf("%d ", caught[signals[i]]);
  signal(SIGALRM, note), ualarm(20000, 20000);
  printf("a handler interrupts: %d\n", wait_for_nothing(-1) < 0 && errno == EINTR);
}

static void crashes(void) { burn(60), prctl(PR_SET_DUMPABLE, 0), say("crashing"), raise(SIGSEGV); }

static void blocking(void) {
  int stray = 0;
  for (int i = 0; i < 300; i++) count(200000), stray += wait_for_nothing(1) != 0;
  printf("%d stray\n", stray);
}

/* An ignored signal comes more often than the waits would time out. */
static void ignored_signals(void) {
  burn(60);
  int pest = fork();
  if (!pest)
    for (;;) usleep(10000), kill(getppid(), SIGCHLD);
  long start = microseconds(CLOCK_MONOTONIC);
  int result = wait_for_nothing(100);
  printf("result %d, early %d\n", result, microseconds(CLOCK_MONOTONIC) - start < 100000);
  sigset_t none;
  sigemptyset(&none);
  printf("timed out %d\n", sigtimedwait(&none, 0, &(struct timespec){0, 50000000}) < 0 && errno == EAGAIN);
  kill(pest, SIGKILL);
}

static void blocked_signals(void) {
  sigset_t all, now;
  sigfillset(&all);
  burn(30);
  sigprocmask(SIG_SETMASK, &all, 0);
  burn(300);
  sigprocmask(SIG_SETMASK, 0, &now);
  printf("pending %d, blocked %d\n", sigtimedwait(&all, 0, &(struct timespec){0}), sigismember(&now, SIGURG));
}

/* The C library would leave two signals unblocked. */
static void raw_mask(void) {
  unsigned long all = -1, pending = 0;
  burn(30);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, 0, 8);
  burn(300);
  syscall(SYS_rt_sigpending, &pending, 8);
  printf("pending %lx\n", pending);
}

static void signal_fd(void) {
  sigset_t all;
  sigfillset(&all);
  int fd = signalfd(-1, &all, SFD_NONBLOCK), seen = 0;
  for (int i = 0; i < 20; i++) {
    burn(4), sigprocmask(SIG_BLOCK, &all, 0), burn(4);
    seen += read(fd, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0;
    sigprocmask(SIG_UNBLOCK, &all, 0);
  }
  printf("%d signals\n", seen);
}

static int faults;

static void *fill_page(void *address) {
  static _Alignas(4096) char page[4096] = {3};
  return ioctl(faults, UFFDIO_COPY, &(struct uffdio_copy){(long)address & -4096, (long)page, 4096}), address;
}

/* Serving a fault takes a new thread, and so the tracer's consent. */
static void *serve_faults(void *unused) {
  pthread_t filler;
  for (struct uffd_msg m; read(faults, &m, sizeof m) > 0; pthread_join(filler, 0))
    pthread_create(&filler, 0, fill_page, (void *)m.arg.pagefault.address);
  return unused;
}

static void user_faults(void) {
  enum { SIZE = 64 * 4096 };
  volatile char *area = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  faults = syscall(SYS_userfaultfd, 0); /* where it is forbidden, the pages are just zero */
  ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API});
  ioctl(faults, UFFDIO_REGISTER, &(struct uffdio_register){{(long)area, SIZE}, UFFDIO_REGISTER_MODE_MISSING});
  pthread_create(&(pthread_t){0}, 0, serve_faults, 0);
  long sum = 0;
  for (int round = 0; round < 6; round++, madvise((void *)area, SIZE, MADV_DONTNEED))
    for (int i = 0; i < SIZE; i += 4) sum = (sum * 31 + area[i]) % 1000003;
  burn(30), printf("%ld\n", sum);
}

static void tick(int signal) { caught[signal]++; }

static void raise_many(int times) {
  for (signal(SIGUSR1, tick); times--;) raise(SIGUSR1), count(1000);
}

static void storm(void) {
  pthread_t thread;
  raise_many(3000), pthread_create(&thread, 0, worker, (void *)150), raise_many(3000);
  if (!fork()) burn(150), _exit(0);
  wait(0), pthread_join(thread, 0), burn(30), raise_many(3000);
  printf("%d\n", caught[SIGUSR1]), exit(9);
}

static void *exec_after_storm(void *unused) { return raise_many(3000), execl(args[0], args[0], "last", NULL), unused; }

static void storm_and_exec(void) { pthread_create(&(pthread_t){0}, 0, exec_after_storm, 0), burn(100000); }

static void count_stops(void) {
  struct rusage usage;
  raise_many(20000), getrusage(RUSAGE_SELF, &usage), printf("%ld\n", usage.ru_nvcsw);
}

static void unlike_loops(void) {
  for (long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 1200000; microseconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
    long slow = 200000, fast = slow;
    long double real = slow;
    __asm__ volatile("mov $3, %%ecx; or $-1, %%rax; xor %%edx, %%edx; 1: div %%rcx; div %%rcx; dec %0; jnz 1b"
                     : "+r"(slow) : : "rax", "rcx", "rdx");
    __asm__ volatile("1: add %%rax, %%rax; add %%rax, %%rax; add %%rax, %%rax; add %%rax, %%rax; dec %0; jnz 1b" : "+r"(fast) : : "rax");
    do __asm__ volatile("" : "+t"(real));
    while (--real > 0);
  }
}

static void job_control(void) {
  volatile long *progress = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int child = fork(), status;
  if (!child)
    for (;; ++*progress) count(1000);
  for (int i = 0; i < 4; i++) {
    for (long seen = *progress; *progress < seen + 10000;) usleep(1000);
    kill(child, SIGSTOP), waitpid(child, &status, WUNTRACED);
    long before = *progress;
    usleep(20000);
    printf("stopped %x, moved %ld; ", status, *progress - before);
    kill(child, SIGCONT), waitpid(child, &status, WCONTINUED);
    printf("continued %x\n", status);
  }
  kill(child, SIGKILL);
}

/* Rewrites a loop again and again, with a different number of nops in its body. */
static void jit(void) {
  unsigned char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  long total = 0;
  for (int i = 0; i < 200; i++) {
    int nops = i % 5;
    memcpy(code, "\x31\xc0\x90\x90\x90\x90", 6);
    memcpy(code + 2 + nops, (unsigned char[]){0xff, 0xc0, 0xff, 0xcf, 0x75, -6 - nops, 0xc3}, 7);
    total += ((int (*)(int))code)(1000000);
  }
  printf("%ld\n", total);
}

static void whole_reads(void) {
  static char buffer[1 << 20];
  int zero = open("/dev/zero", O_RDONLY), cut = 0;
  for (long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 200000; microseconds(CLOCK_THREAD_CPUTIME_ID) < end; count(20000))
    cut += read(zero, buffer, sizeof buffer) != sizeof buffer;
  printf("%d cut short\n", cut);
}

static void *sleeper(void *unused) {
  for (;;)
    if (wait_for_nothing(-1) < 0) say("stray EINTR");
  return unused;
}

static void work_until_input_ends(void) {
  fcntl(0, F_SETFL, O_NONBLOCK);
  burn(60), printf("%d\n", getpid()), fflush(stdout);
  while (read(0, &(char){0}, 1)) burn(2);
  burn(30), say("done");
}

static void serve(void) { pthread_create(&(pthread_t){0}, 0, sleeper, 0), work_until_input_ends(); }

static void suspend(int signal) { caught[signal]++, raise(SIGSTOP); }

/* Handles Ctrl-Z as an editor does. */
static void editor(void) { signal(SIGTSTP, suspend), work_until_input_ends(), exit(caught[SIGTSTP]); }

static void sleeps(void) { pthread_create(&(pthread_t){0}, 0, sleeper, 0), usleep(300000); }

/* forbid NUMBER COMMAND... makes a system call fail, as a container's filter does. */
static void forbid(void) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(args[2]), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter})) execv(args[3], args + 3);
  exit(99);
}

int main(int argc, char **argv) {
#define MODE(name) if (argc > 1 && !strcmp(argv[1], #name)) name();
  args = argv;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  MODE(threads) MODE(last) MODE(exec_in_thread) MODE(leader_leaves) MODE(forks) MODE(handlers) MODE(crashes)
  MODE(blocking) MODE(ignored_signals) MODE(blocked_signals) MODE(job_control) MODE(jit) MODE(whole_reads)
  MODE(serve) MODE(editor) MODE(sleeps) MODE(forbid) MODE(signal_fd) MODE(raw_mask) MODE(user_faults)
  MODE(storm) MODE(storm_and_exec) MODE(count_stops) MODE(unlike_loops)
  return 0;
}
