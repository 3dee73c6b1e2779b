package rtype

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// A method table holds bare code addresses, with no room for a closure. So the
// assembly files hold a row of stubs, and stub i jumps to the closure targets[i].

// MaxCodes is how many exported methods the types of a process can have at once.
const MaxCodes = 1 << 14

var targets [MaxCodes]unsafe.Pointer

// stubAt returns the address of stub i.
func stubAt(i int) unsafe.Pointer

var codes struct {
	sync.Mutex
	used Code
	free []Code
}

// Code is an address at which compiled code can call a method. The zero Code
// serves unexported methods, which compiled code never calls.
type Code int

// NewCode reserves an address.
func NewCode() (Code, error) {
	codes.Lock()
	defer codes.Unlock()
	if n := len(codes.free); n > 0 {
		c := codes.free[n-1]
		codes.free = codes.free[:n-1]
		return c, nil
	}
	if codes.used == MaxCodes-1 {
		return 0, fmt.Errorf("the cells' types have had %d exported methods, which is the limit; restart the kernel", MaxCodes)
	}
	codes.used++
	return codes.used, nil
}

// Set makes calls of c reach the function f.
func (c Code) Set(f reflect.Value) {
	reflect.NewAt(f.Type(), unsafe.Pointer(&targets[c])).Elem().Set(f)
}

// Release frees c, which nothing may call afterwards.
func (c Code) Release() {
	codes.Lock()
	defer codes.Unlock()
	codes.free = append(codes.free, c)
}

func (c Code) offset() int32 { return offsetOf(stubAt(int(c))) }
