// busy in assembly, described to the linker in ways that macros choose.
	.text
	.globl idle_before, busy
idle_before:
#ifdef UNWIND
	.cfi_startproc
#endif
#ifdef TAIL_CALL
	jmp busy
#else
	ret
#endif
#ifdef UNWIND
	.cfi_endproc
#endif

	.p2align 4
#ifdef HIDDEN
	.hidden busy
#endif
#ifdef SIZED
	.type busy, @function
#endif
busy:
#ifdef UNWIND
	.cfi_startproc
#endif
	nop
#ifdef LABEL
idle_label:
#endif
1:	cmpl $0, (%rdi)
	je 1b
	ret
#ifdef UNWIND
	.cfi_endproc
#endif
#ifdef SIZED
	.size busy, . - busy
#endif
#ifdef ENCLOSED
	.type idle_before, @function
	.size idle_before, . - idle_before
#endif
	.section .note.GNU-stack, "", @progbits
