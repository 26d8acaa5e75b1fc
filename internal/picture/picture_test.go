package picture_test

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
)

var gemini = actionabi.Coordinates{Scale: 1000, YFirst: true}

func TestAKnownBox(t *testing.T) {
	box, err := picture.Of(picture.Box{Width: 1280, Height: 720}, 1, gemini).Box([]float64{100, 200, 300, 400})
	if err != nil || box.Centre() != (actionabi.Point{X: 384, Y: 144}) || box.Width != 256 {
		t.Errorf("got %+v, %v", box, err)
	}
}

func TestWhatIsOutsideOrInsideOutIsRefused(t *testing.T) {
	view := picture.Of(picture.Box{Width: 1280, Height: 720}, 1, gemini)
	for _, corners := range [][]float64{{0, 0, 1001, 5}, {-1, 0, 5, 5}, {9, 0, 5, 5}, {0, 9, 5, 5}, {0, 0, 5}, {0, 0, 5, math.NaN()}, {0, 0, 5, math.Inf(1)}} {
		if box, err := view.Box(corners); !actionabi.IsType(err, actionabi.InvalidArguments) {
			t.Errorf("%v gave %+v", corners, box)
		}
	}
	if corner, err := view.Point(1000, 1000); err != nil || corner != (actionabi.Point{X: 1279, Y: 719}) {
		t.Errorf("the far corner is %v, %v", corner, err)
	}
}

// A box is drawn, read off in whole numbers as a model would, and must come back to where it was.
func TestABoxSurvivesTheWayToAModelAndBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		viewport := picture.Box{Width: float64(100 + random.IntN(3900)), Height: float64(100 + random.IntN(3900))}
		target := picture.Box{Width: 1 + random.Float64()*60, Height: 1 + random.Float64()*60}
		target.X, target.Y = random.Float64()*(viewport.Width-target.Width), random.Float64()*(viewport.Height-target.Height)
		area, zoom := viewport, 1.0
		if random.IntN(2) == 0 {
			area, zoom = picture.Around(target, viewport, 100, 400), 2
		}
		if area.X < 0 || area.Y < 0 || area.X+area.Width > viewport.Width || area.Y+area.Height > viewport.Height ||
			target.X < area.X || target.Y < area.Y || target.X+target.Width > area.X+area.Width || target.Y+target.Height > area.Y+area.Height {
			t.Fatalf("%+v in %+v has the surroundings %+v", target, viewport, area)
		}

		view := picture.Of(area, zoom, []actionabi.Coordinates{{}, gemini, {Scale: 1000}, {YFirst: true}}[random.IntN(4)])
		if again, _ := picture.Fit(view.Width, view.Height); again != view.Width || max(view.Width, view.Height) > 1568 || (view.Width+27)/28*((view.Height+27)/28) > 1568 {
			t.Fatalf("%+v does not fit", view)
		}
		right, bottom := view.Extent()
		x := func(css float64) float64 { return math.Round((css - area.X) / area.Width * right) }
		y := func(css float64) float64 { return math.Round((css - area.Y) / area.Height * bottom) }
		corners := []float64{x(target.X), y(target.Y), x(target.X + target.Width), y(target.Y + target.Height)}
		if view.YFirst {
			corners = []float64{corners[1], corners[0], corners[3], corners[2]}
		}
		box, err := view.Box(corners)
		got, want := box.Centre(), target.Centre()
		if err != nil || math.Abs(got.X-want.X) > area.Width/right/2+0.02 || math.Abs(got.Y-want.Y) > area.Height/bottom/2+0.02 {
			t.Fatalf("%+v came back through %+v as %+v, %v", target, view, box, err)
		}
	}
}

func TestLargePicturesAreMadeSmall(t *testing.T) {
	noise, random := image.NewGray(image.Rect(0, 0, 1920, 1080)), rand.New(rand.NewPCG(1, 1))
	for index := range noise.Pix {
		noise.Pix[index] = byte(random.IntN(256))
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, noise); err != nil {
		t.Fatal(err)
	}
	small := picture.ForModel(actionabi.Image{MediaType: "image/png", Data: encoded.Bytes()})
	size, format, err := image.DecodeConfig(bytes.NewReader(small.Data))
	if width, height := picture.Fit(1920, 1080); err != nil || size.Width != width || size.Height != height || "image/"+format != small.MediaType || format != "jpeg" {
		t.Errorf("got %+v %s, %v", size, format, err)
	}
	if again := picture.ForModel(small); !bytes.Equal(again.Data, small.Data) {
		t.Error("a picture that fits was changed")
	}
}
