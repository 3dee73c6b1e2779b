// func call(routine *byte, arguments unsafe.Pointer, count int) uint64
// The frame is the routine's scratch memory.
TEXT ·call(SB), 0, $16384-32
	MOVQ routine+0(FP), AX
	MOVQ arguments+8(FP), DI
	MOVQ count+16(FP), DX
	MOVQ SP, SI
	ADDQ $63, SI
	ANDQ $-64, SI
	XORL R10, R10
	CALL AX
	VZEROUPPER
	MOVQ R10, ret+24(FP)
	RET
