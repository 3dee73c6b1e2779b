// Package show is the floor that draws: plots (chart), graphs (diagram), their
// files (picture) and sliders (widget). It holds no code itself.
//
// These hold throughout the floor:
//
//   - It draws plain numbers and text. Callers read a traced value's number first, so
//     drawing records nothing, and nothing here knows a tensor or a derivative.
//   - Any numbers can be drawn. NaN and infinity leave a gap or get a colour of their
//     own, and neither the largest nor the smallest float breaks an axis.
//   - The size of a picture depends on the page, not on the data: many points are
//     thinned or pooled to what pixels can show. Long work polls for an interrupt.
//   - A user's text stays text in SVG and DOT.
//   - A picture brings its own background, so it reads in a light and in a dark theme.
//
// Which picture a value gets is decided above this floor, in display/internal/render.
package show
