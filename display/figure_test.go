package display

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/tensor"
)

func pngOf(v any) []byte {
	file, _ := render.Value(v).Data["image/png"].([]byte)
	return file
}

func TestNoCharacterOfATitleIsDropped(t *testing.T) {
	seen := map[string]string{}
	for _, title := range []string{"f", "∇f", "∂f", "‖f", "日f", "本f"} {
		file := string(pngOf(Plot(0, 1, math.Sin).Titled(title)))
		if other, same := seen[file]; same {
			t.Errorf("%q is drawn as %q is", title, other)
		}
		seen[file] = title
	}
}

func TestAColumnIsAVector(t *testing.T) {
	xs := tensor.Linspace(0, 1, 5)
	column := xs.Reshape(5, 1)
	draw := func(v tensor.Tensor) []byte { return pngOf(Lines(v, v).ErrorBars(v, v, v).Band(v, 0, v)) }
	if !bytes.Equal(draw(xs), draw(column)) {
		t.Error("the pictures differ")
	}
}

func TestFiguresOfOddDataAreDrawn(t *testing.T) {
	nan := math.NaN()
	for _, data := range [][]float64{{}, {0}, {nan}, {1, 1, 1}, {1e-320, 2e-320}, {1e300, -1e300, nan, math.Inf(1)}, {1, 1 + 1e-15}} {
		first := func([]float64) float64 { return append(data, nan)[0] }
		grid := Grid(3,
			Histogram(data), Histogram(data).LogY(), Surface(0, 1, 0, 1, first),
			Lines(nil, data).Band(nil, data, data).LogY(), Scatter(data, data).ErrorBars(data, data, 1))
		if svg, _ := render.Value(grid).Data["image/svg+xml"].(string); svg == "" || strings.Contains(svg, "NaN,") {
			t.Errorf("there is no sound picture of %v", data)
		}
	}
}

func TestMisuseOfAFigureIsExplained(t *testing.T) {
	three := []float64{1, 2, 3}
	for want, misuse := range map[string]func(){
		"no function":       func() { Lines(nil, three).Tangent(1, 2) },
		"no plane axes":     func() { Grid(1, Lines(nil, three)).LogY() },
		"figure 2 is nil":   func() { Grid(1, Lines(nil, three), nil) },
		"errors has 2":      func() { Lines(nil, three).ErrorBars(nil, three, three[:2]) },
		"error 0 is -1":     func() { Lines(nil, three).ErrorBars(nil, three, -1) },
		"hi has 3":          func() { Lines(nil, three).Band(three[:2], 0, three) },
		"has no picture":    func() { Animate(2, func(i int) any { return i }) },
		"frames, not 10000": func() { Animate(10000, func(i int) any { return i }) },
	} {
		if err := fault.Catch(misuse); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSaveAsWritesTheFormatThatTheNameSays(t *testing.T) {
	folder := t.TempDir()
	figure := Plot(0, 1, math.Sin)
	for name, mark := range map[string]string{"a.png": "\x89PNG", "a.SVG": "<svg", "a.pdf": "%PDF"} {
		err := figure.SaveAs(filepath.Join(folder, name))
		if file, _ := os.ReadFile(filepath.Join(folder, name)); err != nil || !bytes.Contains(file, []byte(mark)) {
			t.Errorf("%s lacks %q: %v", name, mark, err)
		}
	}
	for _, name := range []string{"a.txt", "missing/a.png"} {
		if err := figure.SaveAs(filepath.Join(folder, name)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("saving %s gave %v", name, err)
		}
	}
}

func TestAnAnimationHasEachFrameAsItWasOnSharedAxes(t *testing.T) {
	firstFrame := func(frames int, f func(int) any) image.Image {
		var a *Animation
		inCell("", func() { a = Animate(frames, f) })
		m, err := png.Decode(bytes.NewReader(a.png))
		if err != nil || bytes.Count(a.png, []byte("fcTL")) != frames {
			t.Fatalf("the film has not %d frames: %v", frames, err)
		}
		return m
	}
	same := func(a, b image.Image) bool { return bytes.Equal(a.(*image.NRGBA).Pix, b.(*image.NRGBA).Pix) }

	growing := func(i int) any { return Lines(nil, []int{0, i + 1}) }
	if same(firstFrame(1, growing), firstFrame(3, growing)) {
		t.Error("the first frame leaves no room for the last")
	}
	height := 0.0
	changing := func(i int) any {
		height = float64(i) / 4
		figure := Lines(nil, []int{0, 1})
		figure.Add(plotter.NewFunction(func(float64) float64 { return height }))
		return figure
	}
	if !same(firstFrame(1, changing), firstFrame(3, changing)) {
		t.Error("the first frame shows a later state")
	}
}
