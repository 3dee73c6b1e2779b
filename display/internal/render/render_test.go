package render

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/show/chart"
)

type handle ir.Handle

func (handle) String() string { return "tensor" }

func tensorOf(dtype array.DType, data any, shape ...int) handle {
	return handle(ir.FromArray(&array.Array{Type: array.Type{DType: dtype, Shape: shape}, Data: data}).Handle())
}

func form(v any, kind string) string {
	text, _ := Value(v).Data[kind].(string)
	return text
}

// visible returns the words that a page shows of some markup.
func visible(markup string) string {
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(markup, " ")), " ")
}

func TestTables(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{tensorOf(array.Float64, []float64{1702, -600, 1.0 / 3, 12345678}, 2, 2), "float64, shape [2 2], on cpu 0 1 0 1702 -600 1 0.333333 12345678"},
		{tensorOf(array.Float32, []float32{0.1, 1e20}, 2), "float32, shape [2], on cpu 0 1 0.1 1e+20"},
		{tensorOf(array.Int64, []int64{1<<62 + 1}, 1), "int64, shape [1], on cpu 0 4611686018427387905"},
		{tensorOf(array.Bool, []uint8{1, 0}, 2), "bool, shape [2], on cpu 0 1 true false"},
		{tensorOf(array.Complex128, []complex128{1 - 2i/3}, 1), "complex128, shape [1], on cpu 0 1-0.666667i"},
		{tensorOf(array.Int32, []int32{5, 6, 7, 8}, 2, 2, 1, 1), "int32, shape [2 2 1 1], on cpu; from 5 to 8 [0, 0, :, :] 0 0 5 [0, 1, :, :] 0 0 6 [1, 0, :, :] 0 0 7 [1, 1, :, :] 0 0 8"},
		{handle(ir.Iota(300).Handle()), "int64, shape [300], on cpu; from 0 to 299 0 1 2 3 4 … 295 296 297 298 299 0 1 2 3 4 … 295 296 297 298 299"},
		{handle(ir.Iota(13).Handle()), "int64, shape [13], on cpu +0 +1 +2 +3 +4 +5 +6 +7 +8 +9 0 0 1 2 3 4 5 6 7 8 9 10 10 11 12"},
		{[]float64{1, math.NaN(), math.Inf(1)}, "[]float64, shape [3] 1 NaN, at [1] 1 Inf, at [2] 0 1 2 1 NaN +Inf"},
		{[]struct{ A, b int }{{1, 2}, {3, 4}}, "[]struct { A int; b int }, length 2 A b 0 1 2 1 3 4"},
		{[]int{200, 2}, "[]int, length 2 0 1 200 2"},
		{map[string]float64{"z": 1, "<": 0.5}, "map[string]float64, length 2 key value &lt; 0.5 z 1"},
		{mat.NewDense(1, 2, []float64{3, 4}).T(), "mat.Transpose, 2×1 0 0 3 1 4"},
		{tensorOf(array.Float64, []float64{}, 0, 3), ""},
		{handle{}, ""},
	} {
		if got := visible(form(c.value, htmlType)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestOneBadElementAmongAMillionIsMarkedWhereItIs(t *testing.T) {
	data := ir.Iota(1e6).Array().Float64s()
	data[250_750], data[750_250] = math.NaN(), math.Inf(-1)
	b := Value(tensorOf(array.Float64, data, 1000, 1000))
	markup := b.Data[htmlType].(string)
	picture, err := png.Decode(bytes.NewReader(b.After[0].Data[pngType].([]byte)))
	if err != nil {
		t.Fatal(err)
	}
	find := func(mark color.RGBA) image.Point {
		for y := range picture.Bounds().Dy() {
			for x := range picture.Bounds().Dx() {
				if color.RGBAModel.Convert(picture.At(x, y)) == mark {
					return image.Pt(x, y)
				}
			}
		}
		return image.Point{}
	}
	// They are half of the heatmap's 800 pixels apart.
	if apart := find(chart.NaNColour).Sub(find(chart.InfColour)); apart != image.Pt(400, -400) {
		t.Errorf("the NaN is at %v from the infinity", apart)
	}
	if text := visible(markup); !strings.Contains(text, "1 NaN, at [250, 750]") || !strings.Contains(text, "mean of 5×5") {
		t.Error(text)
	}
}

func TestARoundedNumberHasItsDigitsInATooltip(t *testing.T) {
	if table := form(tensorOf(array.Float64, []float64{1.00000001}, 1), htmlType); !strings.Contains(table, ` title="1.00000001">1</td>`) {
		t.Error(table)
	}
}

func TestATensorPrintsAsOneInAnUnexportedField(t *testing.T) {
	if got := Text(struct{ weights handle }{}); got != "{tensor}" {
		t.Error(got)
	}
}

type drawing string

func (d drawing) SVG() string { return string(d) }

func TestOwnSVGAlsoComesAsAPictureForUntrustedNotebooks(t *testing.T) {
	const want = `<svg xmlns="http://www.w3.org/2000/svg" width="1"></svg>`
	own := drawing(`<svg width="1"></svg>`)
	source := `src="data:image/svg+xml;base64,` + base64.StdEncoding.EncodeToString([]byte(want))
	if form(own, svgType) != want || !strings.Contains(Value(own).After[0].Data[htmlType].(string), source) {
		t.Error(Value(own).Data)
	}
	if got := Value((*drawing)(nil)).Data; len(got) != 1 || got[plainType] != "<nil>" {
		t.Errorf("a nil pointer is shown as %v", got)
	}
}

func TestAPlotIsAPictureAndItsTitleStaysText(t *testing.T) {
	p := plot.New()
	p.Title.Text = "<script>"
	data := Value(p).Data
	if svg := data[svgType].(string); !strings.Contains(svg, "&lt;script&gt;") || strings.Contains(svg, "<script") {
		t.Error(svg)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data[pngType].([]byte))); err != nil || size.Width != 1152 {
		t.Error(size, err)
	}
	if !strings.HasPrefix(data[plainType].(string), `plot "<script>"`) {
		t.Error(data[plainType])
	}
}

func TestNoOutputPassesAMegabyte(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 800, 800))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for _, c := range []struct {
		value any
		says  string
	}{
		{noise, "shown at"},
		{drawing(strings.Repeat("<g/>", 1<<20)), "larger than 1 MB"},
		{handle(ir.Iota(1e6).Reshape(10, 10, 100, 100).Handle()), "tensor"},
		{mat.NewDense(1000, 1000, nil), "Dims(1000, 1000)"},
	} {
		data := Value(c.value).Data
		if encoded, _ := json.Marshal(data); len(encoded) > 1e6 || !strings.Contains(fmt.Sprint(data[plainType]), c.says) {
			t.Errorf("a %T takes %d bytes, and should say %q", c.value, len(encoded), c.says)
		}
	}
}
