#include "textflag.h"
#include "funcdata.h"
#include "stubs.h"

// The routine returns with a closure to call in R26, or with 0 there when it is done.
#define RUN(pointers) \
	FUNCDATA $FUNCDATA_LocalsPointerMaps, pointers(SB); \
	MOVD r+8(FP), R26; \
	MOVD 8(R26), R16; \
resume: \
	CALL (R16); \
	CBZ R26, done; \
	MOVD (R26), R16; \
	CALL (R16); \
	MOVD 72(RSP), R16; \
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
