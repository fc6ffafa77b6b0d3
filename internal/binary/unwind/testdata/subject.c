// Writes its own registers and stack to stdout: after each instruction on x86-64, and by a timer on arm64.
#define _GNU_SOURCE
#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
enum { COLUMNS = 33, WANTED = 600 };
static char *top;
static volatile int taken, sink, rounds = 1;

static void dump(int number, siginfo_t *info, void *context) {
	(void)number, (void)info;
	const mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
	uint64_t head[COLUMNS + 1] = {0};
#ifdef __x86_64__
	const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
	                     REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
	for (int i = 0; i < 17; i++) head[i] = m->gregs[order[i]];
	const char *sp = (char *)head[7];
#else
	for (int i = 0; i < 31; i++) head[i] = m->regs[i];
	head[31] = m->sp, head[32] = m->pc;
	const char *sp = (char *)m->sp;
#endif
	head[COLUMNS] = top - sp;
	if (write(1, head, sizeof head) < 0 || write(1, sp, top - sp) < 0) _exit(1);
	taken++;
}

#ifdef __x86_64__
KEEP void watch(void);
__asm__(".text\n.type watch, @function\nwatch: pushf\norq $0x100, (%rsp)\npopf\nret\n.size watch, . - watch");
#else
KEEP void watch(void) {
	rounds = 2000;
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, 0);
}
// The kernel's trampoline is in the vDSO, which an emulator may lack.
void restorer(void);
__asm__(".text\nnop\n.type restorer, %function\nrestorer: mov x8, #139\nsvc #0\n.size restorer, . - restorer");
#endif

KEEP int leaf(int x) { return x * 3 + sink; }

KEEP int order(const void *a, const void *b) { return leaf(*(const int *)a) - leaf(*(const int *)b); }

KEEP int sorts(int x) {
	int keys[] = {x, 3, 1};
	qsort(keys, 3, sizeof *keys, order);
	return keys[0];
}

KEEP int grows(int x) {
	volatile char *room = alloca(16 + (x & 63));
	room[0] = (char)sorts(x);
	return room[0];
}

KEEP int aligns(int x) {
	volatile _Alignas(64) int room[20];
	room[1] = grows(x);
	return room[1];
}

KEEP void handler(int number) {
	watch();
	for (int i = 0; i < rounds; i++) sink = aligns(number);
}

KEEP void interrupted(void) {
	kill(getpid(), SIGUSR1);
	sink++;
}

int main(int count, char **arguments) {
	static char spare[1 << 16];
	top = (char *)arguments;
	sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
	const struct sigaction sampling = {.sa_sigaction = dump, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
	sigaction(SIGTRAP, &sampling, 0);
	sigaction(SIGALRM, &sampling, 0);
#ifdef __x86_64__
	signal(SIGUSR1, handler);
#else
	const uint64_t action[] = {(uint64_t)handler, 0x04000000, (uint64_t)restorer, 0};
	syscall(SYS_rt_sigaction, SIGUSR1, action, 0, 8);
#endif
	do interrupted();
	while (taken < WANTED);
	signal(SIGALRM, SIG_IGN);
	return count - 1;
}
