package cli

import "github.com/ebitengine/purego"

// spareAddresses has all threads share glibc's one heap. Each would otherwise reserve 64 MB of
// addresses that it never uses, which under ulimit -v are lost to cells.
func spareAddresses() {
	const arenaMax = -8 // M_ARENA_MAX
	if mallopt, err := purego.Dlsym(purego.RTLD_DEFAULT, "mallopt"); err == nil {
		var set func(option, value int32) int32
		purego.RegisterFunc(&set, mallopt)
		set(arenaMax, 1)
	}
}
