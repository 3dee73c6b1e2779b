package array

import (
	"encoding/binary"
	"unsafe"
)

// Masks are as large as the data, so they are converted several at a time. One by one they would cost more than the
// arithmetic that they guard.

// quartets has the lanes of every four truth values. The first is the lowest bit of the index.
func quartets[W lane]() (all [16][4]W) {
	for i := range all {
		for k := range all[i] {
			all[i][k] = W(i >> k & 1)
		}
	}
	return all
}

var doubleQuartets, singleQuartets = quartets[float64](), quartets[float32]()

// castRun is cast of elements that follow each other.
func castRun[D, S ordered](dst []D, src []S) {
	done := 0
	switch truths := any(src).(type) {
	case []uint8:
		switch lanes := any(dst).(type) {
		case []float64:
			done = widenTruths(lanes, truths, &doubleQuartets)
		case []float32:
			done = widenTruths(lanes, truths, &singleQuartets)
		}
	case []float64:
		if bytes, is := any(dst).([]uint8); is {
			done = narrowDoubles(bytes, truths)
		}
	case []float32:
		if bytes, is := any(dst).([]uint8); is {
			done = narrowSingles(bytes, truths)
		}
	}
	cast(dst[done:], src, run{done, 1})
}

func widenTruths[W lane](lanes []W, truths []uint8, quartets *[16][4]W) (done int) {
	const lowBitsToTopByte = 0x0102040810204080
	for ; done+8 <= len(lanes); done += 8 {
		eight := binary.LittleEndian.Uint64(truths[done:]) * lowBitsToTopByte >> 56
		to := (*[2][4]W)(unsafe.Pointer(&lanes[done]))
		to[0] = quartets[eight&15]
		to[1] = quartets[eight>>4]
	}
	return done
}

// lowBits has the lowest bit of each byte. In either width, the number 1 has that of its top byte, and no other.
const lowBits = 0x0101010101010101

func narrowDoubles(truths []uint8, lanes []float64) (done int) {
	for lanes = lanes[:len(truths)]; done+8 <= len(lanes); done += 8 {
		x := (*[8]uint64)(unsafe.Pointer(&lanes[done]))
		eight := x[0]>>56 | x[1]>>48 | x[2]>>40 | x[3]>>32 | x[4]>>24 | x[5]>>16 | x[6]>>8 | x[7]
		binary.LittleEndian.PutUint64(truths[done:], eight&lowBits)
	}
	return done
}

func narrowSingles(truths []uint8, lanes []float32) (done int) {
	for lanes = lanes[:len(truths)]; done+4 <= len(lanes); done += 4 {
		x := (*[4]uint32)(unsafe.Pointer(&lanes[done]))
		four := x[0]>>24 | x[1]>>16 | x[2]>>8 | x[3]
		binary.LittleEndian.PutUint32(truths[done:], four&(lowBits>>32))
	}
	return done
}
