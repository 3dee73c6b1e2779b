package cpu_test

import (
	"testing"

	"github.com/nabla-go/nabla/internal/backend/backendtest"
	"github.com/nabla-go/nabla/internal/cpu"
)

func TestConformance(t *testing.T) { backendtest.Run(t, cpu.Backend) }
