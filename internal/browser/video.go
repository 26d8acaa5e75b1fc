package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"os"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/webm"
)

const (
	// largestVideo is the size in bytes at which a video stops growing.
	largestVideo = 1 << 30
	// keyFrameGap is how far apart the pictures are that a player can jump to.
	keyFrameGap = 3 * time.Second
	// encoderAddress is answered by a route. Only a secure page may use the browser's encoders.
	encoderAddress = "https://encoder.invalid/"
)

// videoEncoder has the browser compress pictures to VP8, which spares a download of ffmpeg.
const videoEncoder = `async ({ width, height }) => {
  const config = { codec: 'vp8', width, height, bitrate: width * height * 3, framerate: 15 };
  if (!(await VideoEncoder.isConfigSupported(config)).supported) throw new Error('it has no VP8 encoder');
  const canvas = new OffscreenCanvas(width, height).getContext('2d', { alpha: false, willReadFrequently: true });
  let waiting;
  const encoder = new VideoEncoder({ output: (chunk) => waiting.resolve(chunk), error: (error) => waiting.reject(error) });
  encoder.configure(config);
  globalThis.encode = async ({ jpeg, ms, keyFrame, pointer }) => {
    const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(jpeg), (c) => c.charCodeAt(0))]));
    const scale = Math.min(width / picture.width, height / picture.height);
    canvas.fillStyle = 'gray';
    canvas.fillRect(0, 0, width, height);
    canvas.drawImage(picture, 0, 0, picture.width * scale, picture.height * scale);
    if (pointer) {
      canvas.fillStyle = 'rgb(255 64 0 / 60%)';
      canvas.beginPath();
      canvas.arc(pointer.x * picture.width * scale, pointer.y * picture.height * scale, 8, 0, 2 * Math.PI);
      canvas.fill();
    }
    picture.close();
    waiting = Promise.withResolvers();
    const frame = new VideoFrame(canvas.canvas, { timestamp: ms * 1000 });
    encoder.encode(frame, { keyFrame });
    frame.close();
    const chunk = await waiting.promise;
    const bytes = new Uint8Array(chunk.byteLength);
    chunk.copyTo(bytes);
    return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  };
}`

// VideoOptions say how to record. What is left empty is the viewport's size, and as many pictures as the browser sends.
type VideoOptions struct {
	Name               string
	Width, Height, FPS int
	// Cursor marks where the mouse is.
	Cursor bool
}

// film is a video in the making.
type film struct {
	window  *Window
	options VideoOptions
	encoder playwright.Page
	writer  *webm.Writer
	// lastKey is when the latest key frame was taken.
	began, lastKey time.Time
}

// StartVideo begins a video that follows the current tab.
func (w *Window) StartVideo(ctx context.Context, options VideoOptions) error {
	return w.startRecording(ctx, Video, cmp.Or(options.Name, "video"), func() (_ func(context.Context, string) error, err error) {
		viewport := w.Viewport()
		scale := min(1, longestStillSide/max(viewport.Width, viewport.Height))
		// VP8 halves each side for its colours.
		options.Width, options.Height = cmp.Or(options.Width, int(viewport.Width*scale))&^1, cmp.Or(options.Height, int(viewport.Height*scale))&^1
		first, err := w.Still(ctx)
		if err != nil {
			return nil, err
		}
		f := &film{window: w, options: options}
		file, err := os.CreateTemp("", "bridle-video-")
		if err != nil {
			return nil, errNoVideo(err)
		}
		_, box, err := w.openSealedContext(ctx)
		discard := func() {
			_, _ = file.Close(), os.Remove(file.Name())
			closeContext(box, nil)
		}
		if err == nil {
			f.encoder, err = await(ctx, pageLimit, func() (playwright.Page, error) { return openEncoder(box, options) })
		}
		if err == nil {
			f.writer, f.began = webm.NewWriter(file, options.Width, options.Height), time.Now()
			err = f.add(first)
		}
		if err != nil {
			discard()
			return nil, errNoVideo(err)
		}
		stop := f.roll(first)
		return func(_ context.Context, path string) error {
			defer discard()
			stop()
			if err := errors.Join(f.writer.Close(time.Since(f.began)), copyFile(file.Name(), path)); err != nil {
				return errNoVideo(err)
			}
			return nil
		}, nil
	})
}

func errNoVideo(cause error) error {
	return actionabi.Errorf(actionabi.ActionFailed, "The video could not be made: %s.", firstLine(cause)).
		WithFix("Check that the folder for temporary files has room, and use a current Chromium, Chrome or Edge that bridle starts itself.")
}

func openEncoder(box playwright.BrowserContext, options VideoOptions) (playwright.Page, error) {
	page, err := box.NewPage()
	if err == nil {
		err = page.Route(encoderAddress, func(route playwright.Route) {
			_ = route.Fulfill(playwright.RouteFulfillOptions{ContentType: new("text/html"), Body: "<!doctype html>"}) // Goto tells of a failure
		})
	}
	if err == nil {
		_, err = page.Goto(encoderAddress)
	}
	if err == nil {
		_, err = page.Evaluate(videoEncoder, params{"width": options.Width, "height": options.Height})
	}
	return page, err
}

// roll adds each new picture of the screen, until the function that it returns is called.
func (f *film) roll(latest Still) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	rolled := start(func() (any, error) {
		f.window.Screencast(ctx, func(still Still) {
			latest = still
			if err := f.add(still); err != nil {
				f.window.warnOnce("The video has stopped: " + firstLine(err) + ". Stop it to save what there is.")
				cancel()
			}
			if f.options.FPS > 0 {
				_ = f.window.pause(ctx, nil, time.Second/time.Duration(f.options.FPS)-castPause)
			}
		})
		return nil, nil
	})
	return func() {
		stopped := ctx.Err() != nil
		cancel()
		<-rolled
		// The screencast may not have sent the last change yet.
		if still, err := f.window.lastStill(); err == nil {
			latest = still
		}
		if !stopped {
			_ = f.add(latest) // what came before it is worth saving
		}
	}
}

// lastStill may be taken beside any call, and blacks nothing out.
func (w *Window) lastStill() (still Still, err error) {
	t := w.currentTab()
	if t == nil {
		return still, errNothingToPicture
	}
	ctx, cancel := context.WithTimeout(context.Background(), revivalLimit)
	defer cancel()
	_ = t.cast(ctx, func(shown Still) {
		still = shown
		cancel()
	})
	if still.Width == 0 {
		return still, errNothingToPicture
	}
	return still, nil
}

func (f *film) add(still Still) error {
	if f.writer.Size() > largestVideo {
		return errors.New("it has reached 1 GiB")
	}
	w, now := f.window, time.Now()
	isKey := now.Sub(f.lastKey) > keyFrameGap
	frame := params{"jpeg": base64.StdEncoding.EncodeToString(still.Image.Data), "ms": int(now.Sub(f.began).Milliseconds()), "keyFrame": isKey}
	if t := w.currentTab(); f.options.Cursor && t != nil {
		at := locked(w, func() actionabi.Point { return t.pointer })
		frame["pointer"] = params{"x": at.X / still.Width, "y": at.Y / still.Height}
	}
	result, err := await(context.Background(), browserLimit, func() (any, error) { return f.encoder.Evaluate("(frame) => encode(frame)", frame) })
	if err != nil {
		return err
	}
	var encoded []byte
	if err := decode(result, &encoded); err != nil {
		return err
	}
	if isKey {
		f.lastKey = now
	}
	return f.writer.Add(encoded, now.Sub(f.began))
}
