// Package leftout names the standard packages that are not bundled. It stands
// apart from the tables, so that their generator builds without them.
package leftout

// Paths lists them.
var Paths = []string{
	// These are not the same on every platform, or need cgo.
	"log/syslog", "plugin", "runtime/cgo", "runtime/race", "syscall",
	// Linking these registers a handler, a flag or a time zone database.
	"expvar", "net/http/pprof", "testing/quick", "time/tzdata",
}
