// Package webm writes VP8 frames into a WebM file.
package webm

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"time"
)

// The ids of the Matroska elements that are used.
const (
	idHeader, idDocType, idDocTypeVersion, idDocTypeReadVersion = 0x1A45DFA3, 0x4282, 0x4287, 0x4285

	idSegment                                             = 0x18538067
	idSeekHead, idSeek, idSeekID, idSeekPosition          = 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
	idInfo, idTimestampScale, idDuration                  = 0x1549A966, 0x2AD7B1, 0x4489
	idMuxingApp, idWritingApp                             = 0x4D80, 0x5741
	idTracks, idTrackEntry, idTrackNumber, idTrackUID     = 0x1654AE6B, 0xAE, 0xD7, 0x73C5
	idTrackType, idCodecID, idVideo, idWidth, idHeight    = 0x83, 0x86, 0xE0, 0xB0, 0xBA
	idCluster, idTimestamp, idSimpleBlock                 = 0x1F43B675, 0xE7, 0xA3
	idCues, idCuePoint, idCueTime                         = 0x1C53BB6B, 0xBB, 0xB3
	idCueTrackPositions, idCueTrack, idCueClusterPosition = 0xB7, 0xF7, 0xF1
)

// Writer makes a file of one video track. Its head is written last, in the room left for it.
type Writer struct {
	file          io.WriterAt
	width, height int
	// size is that of the segment's content so far.
	size int
	cues []byte
}

// NewWriter starts a video of a size in pixels.
func NewWriter(file io.WriterAt, width, height int) *Writer {
	w := &Writer{file: file, width: width, height: height}
	w.size = len(w.head(0, 0))
	return w
}

// Size is about how many bytes have been written.
func (w *Writer) Size() int { return w.size }

// Add appends a frame that shows from a time on. The first must be a key frame.
func (w *Writer) Add(frame []byte, at time.Duration) error {
	timestamp, flags := int(at.Milliseconds()), byte(0)
	// VP8 clears its first bit for a key frame.
	if len(frame) > 0 && frame[0]&1 == 0 {
		flags = 0x80
		w.cues = append(w.cues, element(idCuePoint, number(idCueTime, timestamp), element(idCueTrackPositions, number(idCueTrack, 1), number(idCueClusterPosition, w.size)))...)
	}
	// A cluster for each frame needs no buffering, and no gap between frames is too long for it.
	const trackOne = 0x81
	return w.append(element(idCluster, number(idTimestamp, timestamp), element(idSimpleBlock, []byte{trackOne, 0, 0, flags}, frame)))
}

// Close finishes a video of a length. It leaves the file open.
func (w *Writer) Close(length time.Duration) error {
	cuesAt := w.size
	if err := w.append(element(idCues, w.cues)); err != nil {
		return err
	}
	_, err := w.file.WriteAt(append(preamble(w.size), w.head(length, cuesAt)...), 0)
	return err
}

func (w *Writer) append(data []byte) error {
	_, err := w.file.WriteAt(data, int64(len(preamble(0))+w.size))
	if err == nil {
		w.size += len(data)
	}
	return err
}

// preamble is all that comes before the content of a segment of a size.
func preamble(size int) []byte {
	return append(element(idHeader, text(idDocType, "webm"), number(idDocTypeVersion, 2), number(idDocTypeReadVersion, 2)), opening(idSegment, size)...)
}

// head has the same length whatever it is given.
func (w *Writer) head(length time.Duration, cuesAt int) []byte {
	return slices.Concat(
		element(idSeekHead, element(idSeek, element(idSeekID, idBytes(idCues)), number(idSeekPosition, cuesAt))),
		element(idInfo, number(idTimestampScale, int(time.Millisecond)), text(idMuxingApp, "bridle"), text(idWritingApp, "bridle"),
			element(idDuration, binary.BigEndian.AppendUint64(nil, math.Float64bits(float64(length.Milliseconds()+1))))),
		element(idTracks, element(idTrackEntry, number(idTrackNumber, 1), number(idTrackUID, 1), number(idTrackType, 1), text(idCodecID, "V_VP8"),
			element(idVideo, number(idWidth, w.width), number(idHeight, w.height)))),
	)
}

func idBytes(id uint32) []byte {
	encoded := binary.BigEndian.AppendUint32(nil, id)
	return encoded[slices.IndexFunc(encoded, func(b byte) bool { return b != 0 }):]
}

// opening is an element's id and size. A size always takes eight bytes, of which the first says so.
func opening(id uint32, size int) []byte {
	return binary.BigEndian.AppendUint64(idBytes(id), 1<<56|uint64(size))
}

func element(id uint32, parts ...[]byte) []byte {
	content := slices.Concat(parts...)
	return append(opening(id, len(content)), content...)
}

func number(id uint32, value int) []byte {
	return element(id, binary.BigEndian.AppendUint64(nil, uint64(value)))
}

func text(id uint32, value string) []byte { return element(id, []byte(value)) }
