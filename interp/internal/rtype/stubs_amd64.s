#include "textflag.h"
#include "stubs.h"

// A stub leaves the arguments alone: DX carries a closure, and R12 is scratch.
#define STUB(i) PCALIGN $16; MOVQ ·targets+(8*(i))(SB), DX; MOVQ (DX), R12; JMP R12

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	STUBS

TEXT ·stubAt(SB), NOSPLIT, $0-16
	MOVQ i+0(FP), AX
	SHLQ $4, AX
	LEAQ stubs<>(SB), BX
	ADDQ BX, AX
	MOVQ AX, ret+8(FP)
	RET
