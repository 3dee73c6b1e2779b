// func call(routine *byte, arguments unsafe.Pointer, count int) uint64
// The frame, above the saved link register, is the routine's scratch memory.
TEXT ·call(SB), 0, $16384-32
	MOVD routine+0(FP), R4
	MOVD arguments+8(FP), R0
	MOVD count+16(FP), R1
	ADD  $(8+63), RSP, R2
	AND  $-64, R2
	MOVD ZR, R3
	CALL (R4)
	MOVD R3, ret+24(FP)
	RET
