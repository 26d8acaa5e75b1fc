package providertest

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"testing"

	"github.com/bridle/bridle/host"
	mock "github.com/bridle/bridle/internal/vendormock"
)

// board is a canvas larger than any viewport, scrolled both ways. Its red dot is ten pixels
// wide and off both centre lines, and it notes how far from that each click lands.
const board = `<body style="margin:0"><canvas id=board width=3000 height=2400 style="display:block"></canvas><script>
scrollTo(333, 777)
const dot = [333 + Math.round(innerWidth * 0.83), 777 + Math.round(innerHeight * 0.27)], misses = []
const pen = board.getContext('2d')
pen.fillStyle = 'red'; pen.fillRect(dot[0] - 5, dot[1] - 5, 10, 10)
board.onclick = event => misses.push(Math.max(Math.abs(event.offsetX - dot[0]), Math.abs(event.offsetY - dot[1])))
</script>`

// seeRed gives the bounds of a picture's red pixels, in the vendor's coordinates.
func (v vendor) seeRed(t *testing.T, pictures []image.Image) (x1, y1, x2, y2 int) {
	if len(pictures) == 0 {
		t.Error("the model was sent no picture")
		return 0, 0, 0, 0
	}
	picture := pictures[len(pictures)-1]
	size := picture.Bounds().Size()
	var red image.Rectangle
	for y := range size.Y {
		for x := range size.X {
			if r, g, _, _ := picture.At(x, y).RGBA(); r > 0xc000 && g < 0x8000 {
				red = red.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	along := func(pixels, side int) int {
		if v.thousandths {
			return int(math.Round(float64(pixels) * 1000 / float64(side)))
		}
		return pixels
	}
	return along(red.Min.X, size.X), along(red.Min.Y, size.Y), along(red.Max.X, size.X), along(red.Max.Y, size.Y)
}

func TestClicksByPointLand(t *testing.T) {
	screens := []struct {
		scale         float64
		width, height int
	}{{1, 2200, 1000}, {2, 900, 500}, {3, 390, 840}}
	each(t, all, func(t *testing.T, v vendor) {
		for _, screen := range screens {
			t.Run(fmt.Sprintf("%dx%d at %g", screen.width, screen.height, screen.scale), func(t *testing.T) {
				b := newBench(t, v, host.WithViewport(screen.width, screen.height), host.WithDeviceScale(screen.scale))
				if _, err := b.session.Do(t.Context(), "goto", map[string]string{"url": b.site.Page("/board", board)}); err != nil {
					t.Fatal(err)
				}
				equal(t, "scale and scroll", b.eval(t, "[devicePixelRatio, scrollX, scrollY]"), fmt.Sprintf("[%g,333,777]", screen.scale))
				landed := func(how string) {
					t.Helper()
					var misses []float64
					if _ = json.Unmarshal([]byte(b.eval(t, "misses.splice(0)")), &misses); len(misses) != 1 || misses[0] > 3 {
						t.Errorf("%s: clicks landed %v pixels from the centre, want one within 3", how, misses)
					}
				}

				for _, mode := range v.modes()[1:] {
					b.succeed(t, host.Task{Mode: mode}, func(request mock.Request) mock.Reply {
						if request.Turn > 0 {
							return mock.Done("Clicked.")
						}
						x1, y1, x2, y2 := v.seeRed(t, request.Images)
						x, y := (x1+x2)/2, (y1+y2)/2
						if mode == host.CUA {
							return mock.Calls(v.click(x, y))
						}
						return mock.Calls(mock.Function("click", mock.Args{"target": fmt.Sprintf("%d,%d", x, y)}))
					})
					landed(string(mode))
				}

				requests := b.play(func(request mock.Request) mock.Reply {
					x1, y1, x2, y2 := v.seeRed(t, request.Images)
					if v.thousandths {
						x1, y1, x2, y2 = y1, x1, y2, x2
					}
					return mock.Calls(mock.Function("box", mock.Args{"box": []int{x1, y1, x2, y2}}))
				})
				if _, err := b.session.Tap(t.Context(), "the red dot", host.StepOptions{Deep: true}); err != nil {
					t.Fatal(err)
				}
				landed("deep locate")
				equal(t, "pictures looked at", len(requests()), 2)
			})
		}
	})
}
