package cli

import (
	"fmt"
	"io"

	"github.com/spf13/pflag"
)

// A misuse is a mistake in the command line.
type misuse struct{ error }

func (m misuse) Unwrap() error { return m.error }

// A commandLine is what follows a command's name.
type commandLine struct {
	*pflag.FlagSet
	words []string
}

func newCommandLine(words []string) *commandLine {
	flags := pflag.NewFlagSet("nabla", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return &commandLine{flags, words}
}

func (c *commandLine) parse(maxArguments int) error {
	if err := c.Parse(c.words); err != nil {
		return misuse{err}
	}
	if c.NArg() > maxArguments {
		return misuse{fmt.Errorf("unexpected argument %q", c.Arg(maxArguments))}
	}
	return nil
}
