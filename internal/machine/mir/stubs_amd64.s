#include "textflag.h"
#include "funcdata.h"
#include "stubs.h"

// The routine returns with a closure to call in DX, or with 0 there when it is done.
#define RUN(pointers) \
	FUNCDATA $FUNCDATA_LocalsPointerMaps, pointers(SB); \
	MOVQ r+8(FP), DX; \
	MOVQ 8(DX), R12; \
resume: \
	CALL R12; \
	TESTQ DX, DX; \
	JZ done; \
	MOVQ (DX), R12; \
	CALL R12; \
	MOVQ 64(SP), R12; \
	JMP resume; \
done: \
	RET

TEXT ·stub0(SB), 0, $320-16
	RUN(pointers0<>)

TEXT ·stub1(SB), 0, $1024-16
	RUN(pointers1<>)

TEXT ·stub2(SB), 0, $4096-16
	RUN(pointers2<>)

TEXT ·stub3(SB), 0, $16384-16
	RUN(pointers3<>)

TEXT ·stub4(SB), 0, $65536-16
	RUN(pointers4<>)

TEXT ·stub5(SB), 0, $8192-16
	RUN(pointers5<>)
