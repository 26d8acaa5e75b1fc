package host_test

import "testing"

func TestAZoomedOutPhoneCountsInCSSPixels(t *testing.T) {
	const page = `<body style="height:9000px"><iframe style="margin:1200px 0 0 500px" src=OTHER/inner></iframe>`
	onPhone := func(steps func(v *visitor)) scenario {
		return scenario{"", func(v *visitor) {
			v.site.Page("/inner", `<button style="margin:60px 0 0 80px" onclick="hit('inner')">Inner</button>`)
			steps(v.do("emulate", args{"device": "iPhone 15"}).open(page))
		}}
	}
	play(t, map[string]scenario{
		"a frame of another site":     onPhone(func(v *visitor) { v.click("Inner").got("inner") }),
		"a region before any picture": onPhone(func(v *visitor) { v.do("screenshot", args{"region": []int{600, 1100, 900, 1400}}) }),
		"scrolling": onPhone(func(v *visitor) {
			v.do("scroll", args{"dy": 500}).matches(`position: (49|50)\d px`).do("scroll", nil).matches(`position: 18[01]\d px`)
		}),
	})
}
