package modules

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/mod/module"
)

// fetchWithGo has the go command download m. It runs in an empty folder, so that no go.mod or go.sum is changed.
func fetchWithGo(ctx context.Context, m module.Version) (module.Version, error) {
	empty, err := os.MkdirTemp("", "nabla-get-")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(empty)
	command := exec.CommandContext(ctx, "go", "mod", "download", "-json", m.String())
	command.Dir = empty
	command.Env = append(os.Environ(), "GOWORK=off", "GO111MODULE=on", "GIT_TERMINAL_PROMPT=0")
	command.WaitDelay = time.Second
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()

	var answer struct{ Version, Error string }
	_ = json.Unmarshal(output, &answer) // without one, the command has failed
	switch {
	case answer.Error != "":
		return m, errors.New(answer.Error)
	case err != nil && complaints.Len() > 0:
		return m, errors.New(strings.TrimSpace(complaints.String()))
	}
	return module.Version{Path: m.Path, Version: answer.Version}, err
}
