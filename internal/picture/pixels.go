package picture

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"image"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // a screenshot may be one

	"github.com/bridle/bridle/actionabi"
)

const (
	// largestPNG is passed by photographs, which JPEG makes several times smaller.
	largestPNG = 400 << 10
	// mostPixels bounds what is decoded, since a plugin can return any picture.
	mostPixels = 8000 * 8000
)

// ForModel returns a picture that any model takes as it is. One that it cannot read is left alone.
func ForModel(picture actionabi.Image) actionabi.Image {
	size, format, err := image.DecodeConfig(bytes.NewReader(picture.Data))
	if err != nil || size.Width*size.Height > mostPixels {
		return picture
	}
	width, height := Fit(size.Width, size.Height)
	if width == size.Width && height == size.Height && (format == "jpeg" || len(picture.Data) <= largestPNG) {
		return picture
	}
	resized, err := Resize(picture, width, height)
	if err != nil {
		return picture
	}
	return resized
}

// Resize redraws a picture at a size, as a PNG or, where that is large, a JPEG.
func Resize(picture actionabi.Image, width, height int) (actionabi.Image, error) {
	canvas, err := redraw(picture, width, height)
	if err != nil {
		return picture, err
	}
	var encoded bytes.Buffer
	if err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, canvas); encoded.Len() <= largestPNG {
		return actionabi.Image{MediaType: "image/png", Data: encoded.Bytes()}, err
	}
	return asJPEG(canvas, 85)
}

// ResizeToJPEG redraws a picture at a size, with a quality from 1 to 100.
func ResizeToJPEG(picture actionabi.Image, width, height, quality int) (actionabi.Image, error) {
	canvas, err := redraw(picture, width, height)
	if err != nil {
		return picture, err
	}
	return asJPEG(canvas, quality)
}

func asJPEG(canvas image.Image, quality int) (actionabi.Image, error) {
	var encoded bytes.Buffer
	err := jpeg.Encode(&encoded, canvas, &jpeg.Options{Quality: quality})
	return actionabi.Image{MediaType: "image/jpeg", Data: encoded.Bytes()}, err
}

func redraw(picture actionabi.Image, width, height int) (*image.RGBA, error) {
	decoded, _, err := image.Decode(bytes.NewReader(picture.Data))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.BiLinear.Scale(canvas, canvas.Bounds(), decoded, decoded.Bounds(), draw.Src, nil)
	return canvas, nil
}

// Thumbnail is the colours of a picture on a grid of 32 by 32.
type Thumbnail []byte

// ThumbnailOf averages a picture's colours.
func ThumbnailOf(picture actionabi.Image) (Thumbnail, error) {
	canvas, err := redraw(picture, 32, 32)
	if err != nil {
		return nil, err
	}
	return canvas.Pix, nil
}

// Resembles is true where two differ by no more than a blinking caret makes them.
func (t Thumbnail) Resembles(other Thumbnail) bool {
	const tolerance = 8
	for index := range min(len(t), len(other)) {
		if max(t[index], other[index])-min(t[index], other[index]) > tolerance {
			return false
		}
	}
	return len(t) == len(other)
}

// Digest is eight characters that stand for the colours, less their finest shades. Flows store it.
func (t Thumbnail) Digest() string {
	coarse := make([]byte, len(t))
	for index, level := range t {
		coarse[index] = level >> 4
	}
	sum := sha256.Sum256(coarse)
	return hex.EncodeToString(sum[:4])
}
