package vm

import (
	"flag"
	"reflect"
	"slices"
	"strings"
)

// flagOverride lets a pasted program that uses the package flag run, and run again.
func flagOverride(name string, fn reflect.Value) override {
	switch {
	case name == "(*flag.FlagSet).Parse":
		return parseFlags
	case strings.HasPrefix(name, "flag.") && name != "flag.Set" && fn.Type().NumIn() > 2:
		return func(_ *Thread, args []reflect.Value) []reflect.Value {
			forgetFlag(args[slices.IndexFunc(args, func(v reflect.Value) bool { return v.Kind() == reflect.String })].String())
			return fn.Call(args)
		}
	}
	return nil
}

// parseFlags ends the cell where Parse would end the process.
func parseFlags(t *Thread, args []reflect.Value) []reflect.Value {
	set := args[0].Interface().(*flag.FlagSet)
	exits := set.ErrorHandling() == flag.ExitOnError
	if exits {
		set.Init(set.Name(), flag.ContinueOnError)
		defer set.Init(set.Name(), flag.ExitOnError)
	}
	err := set.Parse(args[1].Interface().([]string))
	if err != nil && exits {
		t.abort(Exited, "parsing flags ended the cell: "+err.Error(), "")
	}
	return []reflect.Value{reflect.ValueOf(&err).Elem()}
}

func forgetFlag(name string) {
	if flag.Lookup(name) == nil {
		return
	}
	rest := flag.NewFlagSet(flag.CommandLine.Name(), flag.CommandLine.ErrorHandling())
	flag.VisitAll(func(f *flag.Flag) {
		if f.Name != name {
			rest.Var(f.Value, f.Name, f.Usage)
		}
	})
	flag.CommandLine = rest
}
