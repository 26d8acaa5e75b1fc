// Package picture takes places from a model's view of a screenshot to the viewport, and
// sizes screenshots for models. Nothing in it touches a browser.
package picture

import (
	"math"

	"github.com/bridle/bridle/actionabi"
)

// Box is a rectangle of the viewport, in CSS pixels.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Centre is the middle of the box.
func (b Box) Centre() actionabi.Point {
	return actionabi.Point{X: hundredths(b.X + b.Width/2), Y: hundredths(b.Y + b.Height/2)}
}

func hundredths(value float64) float64 { return math.Round(value*100) / 100 }

// Every vendor takes a picture within these as it is. A larger one is shrunk or refused,
// and shrinking behind our back would shift every point.
const (
	longestSide = 1568
	patchSide   = 28
	mostPatches = 1568
)

// RegionZoom is how many times a screenshot enlarges a region.
const RegionZoom = 2

// Fit returns the largest size of the same shape, up to the one given, that models take.
func Fit(width, height int) (int, int) {
	patches := func(side int) int { return (side + patchSide - 1) / patchSide }
	longer := max(width, height, 1)
	for side := min(longer, longestSide); ; side-- {
		across, down := max(1, (width*side+longer/2)/longer), max(1, (height*side+longer/2)/longer)
		if patches(across)*patches(down) <= mostPatches {
			return across, down
		}
	}
}

// View is a picture of an Area of the viewport, as a model sees it and speaks of it.
type View struct {
	Area          Box
	Width, Height int
	actionabi.Coordinates
}

// Of returns the view of an area that is drawn at some times its size, and then made to fit.
func Of(area Box, zoom float64, coordinates actionabi.Coordinates) View {
	width, height := Fit(int(math.Round(area.Width*zoom)), int(math.Round(area.Height*zoom)))
	return View{area, width, height, coordinates}
}

// Extent is the model's numbers for the right and the bottom edge.
func (v View) Extent() (x, y float64) {
	if v.Scale > 0 {
		return float64(v.Scale), float64(v.Scale)
	}
	return float64(v.Width), float64(v.Height)
}

// place refuses what lies outside the picture: clamping it would hide a model that uses other coordinates.
func (v View) place(x, y float64) (actionabi.Point, error) {
	right, bottom := v.Extent()
	if !(x >= 0 && x <= right && y >= 0 && y <= bottom) {
		return actionabi.Point{}, actionabi.Errorf(actionabi.InvalidArguments, "x %g, y %g is outside the picture.", x, y).
			WithFix("Keep x from 0 to %g and y from 0 to %g.", right, bottom)
	}
	return actionabi.Point{X: v.Area.X + x/right*v.Area.Width, Y: v.Area.Y + y/bottom*v.Area.Height}, nil
}

// Point returns where in the viewport a model's point lies. One on the far edge is the last pixel.
func (v View) Point(x, y float64) (actionabi.Point, error) {
	at, err := v.place(x, y)
	return actionabi.Point{X: hundredths(min(at.X, v.Area.X+v.Area.Width-1)), Y: hundredths(min(at.Y, v.Area.Y+v.Area.Height-1))}, err
}

// Box returns where in the viewport a model's box lies, given as two corners in the model's order.
func (v View) Box(corners []float64) (Box, error) {
	if len(corners) != 4 {
		return Box{}, actionabi.Errorf(actionabi.InvalidArguments, "A box has 4 numbers, not %d.", len(corners)).WithFix("Give %s.", v.BoxOrder())
	}
	x, y := 0, 1
	if v.YFirst {
		x, y = 1, 0
	}
	from, err := v.place(corners[x], corners[y])
	if err != nil {
		return Box{}, err
	}
	to, err := v.place(corners[x+2], corners[y+2])
	if err == nil && (to.X < from.X || to.Y < from.Y) {
		err = actionabi.Errorf(actionabi.InvalidArguments, "The box %v is inside out.", corners).WithFix("Give %s.", v.BoxOrder())
	}
	return Box{from.X, from.Y, to.X - from.X, to.Y - from.Y}, err
}

// BoxOrder names a box's four numbers in the model's order.
func (v View) BoxOrder() string {
	if v.YFirst {
		return "[ymin, xmin, ymax, xmax]"
	}
	return "[xmin, ymin, xmax, ymax]"
}

// Around returns the whole pixels of the viewport that lie within a margin of a box, grown
// to a least side and moved to stay inside.
func Around(box, viewport Box, margin, leastSide float64) Box {
	span := func(start, length, limit float64) (float64, float64) {
		grown := min(limit, math.Ceil(max(length+2*margin, leastSide))+1)
		return max(0, min(limit-grown, math.Floor(start+length/2-(grown-1)/2))), grown
	}
	var area Box
	area.X, area.Width = span(box.X, box.Width, viewport.Width)
	area.Y, area.Height = span(box.Y, box.Height, viewport.Height)
	return area
}
