package picture

import (
	"cmp"
	"image"
	"image/color"
	"maps"
	"slices"
)

// Compact returns a drawing in at most 256 colours, whose PNG is smaller and quicker
// to write. If the eye could tell, as in a shaded surface, it returns m itself.
func Compact(m *image.RGBA) image.Image {
	counts := map[color.RGBA]int{}
	eachRun(m, func(c color.RGBA, _, length int) { counts[c] += length })
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b color.RGBA) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.R, b.R), cmp.Compare(a.G, b.G), cmp.Compare(a.B, b.B), cmp.Compare(a.A, b.A))
	})
	for _, leeway := range []uint8{3, 6, 10} {
		if kept, shades := choose(colours, leeway); kept != nil {
			return paletted(m, kept, shades)
		}
	}
	return m
}

// choose keeps each colour that is not within leeway of one that it has kept. It gives up past 256.
func choose(colours []color.RGBA, leeway uint8) (kept []color.RGBA, shades map[color.RGBA]uint8) {
	shades = make(map[color.RGBA]uint8, len(colours))
	for _, c := range colours {
		shade, distance := nearest(kept, c)
		if distance > leeway {
			if len(kept) == 256 {
				return nil, nil
			}
			shade = uint8(len(kept))
			kept = append(kept, c)
		}
		shades[c] = shade
	}
	return kept, shades
}

func paletted(m *image.RGBA, kept []color.RGBA, shades map[color.RGBA]uint8) image.Image {
	compact := image.NewPaletted(m.Rect, nil)
	for _, c := range kept {
		compact.Palette = append(compact.Palette, c)
	}
	eachRun(m, func(c color.RGBA, start, length int) {
		shade := shades[c]
		for i := range length {
			compact.Pix[start+i] = shade
		}
	})
	return compact
}

// eachRun visits the stretches of one colour in m, which must not be part of a larger image.
func eachRun(m *image.RGBA, visit func(c color.RGBA, start, length int)) {
	count := len(m.Pix) / 4
	for start := 0; start < count; {
		pixel := [4]byte(m.Pix[4*start:])
		end := start + 1
		for end < count && [4]byte(m.Pix[4*end:]) == pixel {
			end++
		}
		visit(color.RGBA{pixel[0], pixel[1], pixel[2], pixel[3]}, start, end-start)
		start = end
	}
}

// nearest measures a distance in the channel that differs most.
func nearest(palette []color.RGBA, c color.RGBA) (index, distance uint8) {
	apart := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
	distance = 255
	for i, p := range palette {
		if d := max(apart(p.R, c.R), apart(p.G, c.G), apart(p.B, c.B), apart(p.A, c.A)); d < distance {
			index = uint8(i)
			distance = d
		}
	}
	return index, distance
}
