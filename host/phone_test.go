package host_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

// patchOf is the bounds of what a picture has in pure red (0) or green (1), and the picture's size.
func patchOf(t *testing.T, shot actionabi.Image, channel int) (patch image.Rectangle, size image.Point) {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(shot.Data))
	if err != nil {
		t.Fatal(err)
	}
	size = picture.Bounds().Size()
	for y := 0; y < size.Y; y += 4 {
		for x := 0; x < size.X; x += 4 {
			r, g, b, _ := picture.At(x, y).RGBA()
			if levels := []uint32{r, g}; levels[channel] > 0xc000 && levels[1-channel] < 0x4000 && b < 0x4000 {
				patch = patch.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return patch, size
}

func TestPlacesHoldHoweverAPhoneZoomsAndPans(t *testing.T) {
	const meta = `<meta name=viewport content="width=device-width,initial-scale=%d">`
	const page = `<style>p,button{all:unset;display:block;width:60px;height:40px}</style><body style="margin:0;width:%dpx;height:3000px">
		<div id=group style="position:absolute;left:%dpx;top:%dpx" role=group aria-label=All><p style="background:#f00;font-size:6px">open-sesame</p>
		<button aria-label=Go style="margin:20px 0;background:#0f0" onclick="hit('go')"></button><iframe width=140 height=110 src=OTHER/inner></iframe></div>`
	for _, browser := range testsite.Browsers(t) {
		h := newHost(t, host.WithBrowser(browser), host.WithDevice("iPhone 15"), host.WithSecrets(host.Secret{Name: "key", Value: "open-sesame"}))
		for name, html := range map[string]string{
			"zoomed out":            fmt.Sprintf(page, 900, 700, 1200),
			"wider than the screen": fmt.Sprintf(meta+page, 1, 1500, 1200, 1500),
			"zoomed in":             fmt.Sprintf(meta+page, 2, 390, 240, 380),
		} {
			t.Run(browser+"/"+name, func(t *testing.T) {
				v := visit(t, h)
				v.site.Page("/inner", `<button style="margin:60px 0 0 80px" onclick="hit('inner')" ondragover="return false" ondrop="hit('drop')">Inner</button>`)
				v.open(html)
				for _, request := range []args{{"fullPage": true}, on(`group "All"`), nil} {
					if red, _ := patchOf(t, v.do("screenshot", request).reply.Images[0], 0); !red.Empty() {
						t.Errorf("the screenshot %v shows the secret at %v", request, red)
					}
				}
				green, _ := patchOf(t, v.reply.Images[0], 1)
				v.click(fmt.Sprintf("%d,%d", green.Min.X+30, green.Min.Y+20)).shows(`Clicked button "Go"`)

				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				var frame host.Frame
				v.session.Watch(ctx, func(first host.Frame) {
					frame = first
					stop()
				})
				if red, _ := patchOf(t, frame.Image, 0); !red.Empty() {
					t.Errorf("the screen shows the secret at %v", red)
				}
				if colour := colourAt(t, &frame, float64(green.Min.X+30), float64(green.Min.Y+20)); colour != "g" {
					t.Errorf("the screen is %q where the screenshot has the button", colour)
				}
				v.click("Go").click("Inner").do("drop", args{"target": "Inner", "data": args{"text/plain": "x"}}).got("go", "go", "inner", "drop")
				v.do("scroll", args{"dy": 50}).shows("Scrolled.")
			})
		}
	}
}
