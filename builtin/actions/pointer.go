package actions

import (
	"context"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

type buttonArgs struct {
	Button string `json:"button,omitempty" arg:"positional" enum:"left,right,middle"`
}

type clickArgs struct {
	onTarget
	buttonArgs
	Modifiers []string `json:"modifiers,omitempty" help:"Keys to hold: Alt, Control, Meta, Shift"`
}

type countedClickArgs struct {
	clickArgs
	Count int `json:"count,omitempty" min:"1" max:"3"`
	Delay int `json:"delay,omitempty" min:"0" max:"5000" help:"Milliseconds to hold the button down"`
}

type dragArgs struct {
	onTarget
	To string `json:"to" arg:"positional,target" help:"The element to drop it on"`
}

type pointArgs struct {
	X float64 `json:"x" arg:"positional" min:"0" max:"100000"`
	Y float64 `json:"y" arg:"positional" min:"0" max:"100000"`
}

type scrollArgs struct {
	DY     *float64 `json:"dy,omitempty" arg:"positional" min:"-10000000" max:"10000000" help:"Pixels down; negative is up. Default: most of a screen"`
	DX     *float64 `json:"dx,omitempty" arg:"positional" min:"-10000000" max:"10000000" help:"Pixels right"`
	Target string   `json:"target,omitempty" arg:"target" help:"What to scroll; alone, the element to bring into view"`
}

func pointer() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "click", Description: "Click an element."}, click),
		define(spec{Name: "dblclick", Description: "Double-click an element."},
			func(ctx context.Context, args clickArgs, u use) (outcome, error) {
				return click(ctx, countedClickArgs{clickArgs: args, Count: 2}, u)
			}),
		define(spec{Name: "hover", Description: "Move the mouse over an element."},
			func(ctx context.Context, _ onTarget, u use) (outcome, error) {
				return report(u.window.Hover(ctx, u.target), "Hovering over %s.", u.target)
			}),
		define(spec{Name: "drag", Description: "Drag an element onto another."},
			func(ctx context.Context, _ dragArgs, u use) (outcome, error) {
				to := u.call.Element("to")
				return report(u.window.Drag(ctx, u.target, to), "Dragged %s to %s.", u.target, to)
			}),
		define(spec{Name: "scroll", Description: "Scroll the page or an element, and show what comes into view."}, scroll),
		define(spec{Name: "mousemove", Description: "Move the mouse to a point of the viewport."},
			func(ctx context.Context, args pointArgs, u use) (outcome, error) {
				return report(u.window.MoveMouse(ctx, actionabi.Point(args)), "Moved the mouse to %g,%g.", args.X, args.Y)
			}),
		define(spec{Name: "mousedown", Description: "Press a mouse button where the mouse is."},
			func(ctx context.Context, args buttonArgs, u use) (outcome, error) {
				return report(u.window.MouseDown(ctx, args.Button), "Pressed the mouse button.")
			}),
		define(spec{Name: "mouseup", Description: "Release a mouse button."},
			func(ctx context.Context, args buttonArgs, u use) (outcome, error) {
				return report(u.window.MouseUp(ctx, args.Button), "Released the mouse button.")
			}),
	}
}

func click(ctx context.Context, args countedClickArgs, u use) (outcome, error) {
	count := max(args.Count, 1)
	verb := []string{"Clicked", "Double-clicked", "Triple-clicked"}[count-1]
	how := browser.Click{Button: args.Button, Count: count, Modifiers: args.Modifiers, Delay: time.Duration(args.Delay) * time.Millisecond}
	return report(u.window.Click(ctx, u.target, how), "%s %s.", verb, u.target)
}

func scroll(ctx context.Context, args scrollArgs, u use) (outcome, error) {
	var dx, dy float64
	if args.DX != nil {
		dx = *args.DX
	}
	switch {
	case args.DY != nil:
		dy = *args.DY
	case args.DX == nil && u.target == nil:
		dy = 0.8 * u.window.MeasureViewport(ctx).Height
	}
	moved, err := u.window.Scroll(ctx, u.target, dx, dy)
	switch {
	case dx == 0 && dy == 0 && u.target != nil:
		return report(err, "%s is in view.", u.target)
	case !moved:
		return report(err, "Nothing scrolled: this is the end in that direction, or a [scrollable] element must be the target.")
	}
	return report(err, "Scrolled.")
}
