// What the stubs of both architectures share. See frame.go.

// A pointer map is the number of bitmaps, their length, and then their bits. It describes the top of a frame.
#define POINTERS(name, count) \
	DATA name+0(SB)/4, $1; \
	DATA name+4(SB)/4, $count; \
	DATA name+8(SB)/8, $-1; \
	DATA name+16(SB)/8, $-1; \
	DATA name+24(SB)/8, $-1; \
	DATA name+32(SB)/8, $-1; \
	DATA name+40(SB)/8, $-1; \
	DATA name+48(SB)/8, $-1; \
	DATA name+56(SB)/8, $-1; \
	DATA name+64(SB)/8, $-1; \
	GLOBL name(SB), RODATA|NOPTR, $72

POINTERS(pointers0<>, 8)
POINTERS(pointers1<>, 16)
POINTERS(pointers2<>, 64)
POINTERS(pointers3<>, 256)
POINTERS(pointers4<>, 512)
POINTERS(pointers5<>, 0)

DATA ·stubAddresses+0(SB)/8, $·stub0(SB)
DATA ·stubAddresses+8(SB)/8, $·stub1(SB)
DATA ·stubAddresses+16(SB)/8, $·stub2(SB)
DATA ·stubAddresses+24(SB)/8, $·stub3(SB)
DATA ·stubAddresses+32(SB)/8, $·stub4(SB)
DATA ·stubAddresses+40(SB)/8, $·stub5(SB)
GLOBL ·stubAddresses(SB), RODATA|NOPTR, $48
