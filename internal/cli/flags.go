package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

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

// A timeLimit is a flag that takes Go's durations, and plain seconds as Jupyter's tools do.
type timeLimit time.Duration

func (t *timeLimit) Set(text string) error {
	limit, err := time.ParseDuration(text)
	if err != nil && strings.Trim(text, "0123456789.") == "" {
		limit, err = time.ParseDuration(text + "s")
	}
	if err != nil || limit <= 0 {
		return errors.New("it is not a time above zero, such as 90 or 5m")
	}
	*t = timeLimit(limit)
	return nil
}

func (t *timeLimit) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (*timeLimit) Type() string { return "time" }
