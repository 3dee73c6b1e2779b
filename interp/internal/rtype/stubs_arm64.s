#include "textflag.h"
#include "stubs.h"

// A stub leaves the arguments alone: R26 carries a closure, and R16 is scratch.
#define STUB(i) PCALIGN $32; MOVD ·targets+(8*(i))(SB), R26; MOVD (R26), R16; JMP (R16)

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	STUBS

TEXT ·stubAt(SB), NOSPLIT, $0-16
	MOVD i+0(FP), R0
	MOVD $stubs<>(SB), R1
	ADD  R0<<5, R1, R0
	MOVD R0, ret+8(FP)
	RET
