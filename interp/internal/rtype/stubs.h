// STUBS repeats STUB(i) for every i below MaxCodes.
#define STUB4(i) STUB(4*(i)); STUB(4*(i)+1); STUB(4*(i)+2); STUB(4*(i)+3)
#define STUB16(i) STUB4(4*(i)); STUB4(4*(i)+1); STUB4(4*(i)+2); STUB4(4*(i)+3)
#define STUB64(i) STUB16(4*(i)); STUB16(4*(i)+1); STUB16(4*(i)+2); STUB16(4*(i)+3)
#define STUB256(i) STUB64(4*(i)); STUB64(4*(i)+1); STUB64(4*(i)+2); STUB64(4*(i)+3)
#define STUB1K(i) STUB256(4*(i)); STUB256(4*(i)+1); STUB256(4*(i)+2); STUB256(4*(i)+3)
#define STUB4K(i) STUB1K(4*(i)); STUB1K(4*(i)+1); STUB1K(4*(i)+2); STUB1K(4*(i)+3)
#define STUBS STUB4K(0); STUB4K(1); STUB4K(2); STUB4K(3)
