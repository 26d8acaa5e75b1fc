package devtap

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// Open makes the four named pipes that the driver's entry point opens, and then removes. gone is
// called once the driver, or its browser, has ended. Open returns nil if the pipes cannot be
// made, and the driver then keeps the browser's to itself.
func Open(gone func()) *Tap {
	folder, err := os.MkdirTemp("", "bridle-tap-")
	if err != nil {
		return nil
	}
	var pipes []*os.File
	open := func(name string, mode int) {
		var pipe *os.File
		if err == nil {
			pipe, err = os.OpenFile(filepath.Join(folder, name), mode, 0)
			pipes = append(pipes, pipe)
		}
	}
	release := sync.OnceFunc(func() {
		for _, pipe := range pipes {
			_ = pipe.Close()
		}
		_ = os.RemoveAll(folder)
	})
	for _, name := range []string{"to-browser", "to-driver", "from-browser", "from-driver"} {
		if err == nil {
			err = syscall.Mkfifo(filepath.Join(folder, name), 0o600)
		}
		// Open at both ends, it makes nobody wait for the other.
		open(name, os.O_RDWR)
	}
	if open("from-driver", os.O_RDONLY); err != nil {
		release()
		return nil
	}
	t := newTap(pipes[0], pipes[1], pipes[2], untilWriterEnds{pipes[4], pipes[3]}, gone)
	t.Flag, t.release = "--bridle-tap="+folder, release
	return t
}

// untilWriterEnds gives up our own writing end once another has written, so that the pipe ends when that one does.
type untilWriterEnds struct {
	pipe   io.Reader
	ownEnd io.Closer
}

func (u untilWriterEnds) Read(into []byte) (int, error) {
	defer u.ownEnd.Close()
	return u.pipe.Read(into)
}
