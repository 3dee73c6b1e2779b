package display

import (
	"bytes"
	"fmt"
	"image/png"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/atomicfile"
	"github.com/nabla-go/nabla/internal/show/picture"
)

// SaveAs writes the figure as it is shown, to a file whose name ends in .png, .svg or .pdf.
func (f *Figure) SaveAs(path string) error {
	const printDensity = 3
	drawing := render.ChartOf(f).Picture()
	return save(path, map[string]func() ([]byte, error){
		".pdf": drawing.PDF,
		".svg": func() ([]byte, error) { return []byte(drawing.SVG()), nil },
		".png": func() ([]byte, error) {
			file, _ := picture.PNG(drawing.Image(printDensity), math.MaxInt, png.DefaultCompression)
			return file, nil
		},
	})
}

// save chooses a format by the end of the name. A failure leaves an older file as it was.
func save(path string, formats map[string]func() ([]byte, error)) error {
	encode := formats[strings.ToLower(filepath.Ext(path))]
	if encode == nil {
		endings := strings.Join(slices.Sorted(maps.Keys(formats)), " or ")
		return fmt.Errorf("cannot save %s: its name must end in %s", path, endings)
	}
	file, err := encode()
	if err == nil {
		err = atomicfile.Write(path, bytes.NewReader(file), 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}
