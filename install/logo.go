package install

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"golang.org/x/image/vector"
)

const logoSide = 64

var (
	logoColour = color.RGBA{0x00, 0xad, 0xd8, 0xff}
	// logoOutline is a ∇. The second triangle runs the other way round, and so is a hole in the first.
	logoOutline = [][3][2]float32{{{4, 8}, {60, 8}, {32, 60}}, {{19, 15}, {35, 45}, {51, 15}}}
)

// logos returns the files that clients look for: JupyterLab takes the SVG, and older ones and editors a PNG.
func logos() map[string][]byte {
	return map[string][]byte{"logo-svg.svg": logoSVG(), "logo-32x32.png": logoPNG(32), "logo-64x64.png": logoPNG(64)}
}

func logoSVG() []byte {
	var path string
	for _, t := range logoOutline {
		path += fmt.Sprintf("M%g %g %g %g %g %gz", t[0][0], t[0][1], t[1][0], t[1][1], t[2][0], t[2][1])
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %[1]d"><path fill="#%02x%02x%02x" d="%s"/></svg>`,
		logoSide, logoColour.R, logoColour.G, logoColour.B, path)
}

func logoPNG(side int) []byte {
	pen, scale := vector.NewRasterizer(side, side), float32(side)/logoSide
	for _, t := range logoOutline {
		pen.MoveTo(t[2][0]*scale, t[2][1]*scale)
		for _, corner := range t {
			pen.LineTo(corner[0]*scale, corner[1]*scale)
		}
	}
	picture := image.NewRGBA(pen.Bounds())
	pen.Draw(picture, picture.Bounds(), image.NewUniform(logoColour), image.Point{})
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // a buffer takes everything
	return encoded.Bytes()
}
