package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
	"github.com/bridle/bridle/internal/wholefile"
)

const largestSignIns = 64 << 20

// SignIns are the cookies and storage that a window starts with, in Playwright's format.
type SignIns struct {
	// State holds them, or else File does, which is read each time that a context opens.
	State []byte
	File  string
	// Save writes them back to File when the window closes. File need not exist then.
	Save bool
}

// Check fails if the sign-ins cannot be read.
func (s SignIns) Check() error {
	_, err := s.read()
	return err
}

func (s SignIns) fault(format string, args ...any) error {
	what := "The storage state"
	if s.File != "" {
		what += " in " + s.File
	}
	return actionabi.Errorf(actionabi.InvalidSettings, "%s "+format, append([]any{what}, args...)...).
		WithFix("Give the JSON that Playwright, the storage-state action or --save-storage-state writes.")
}

// read returns nil if there are none.
func (s SignIns) read() ([]byte, error) {
	data := s.State
	if s.File != "" {
		file, err := os.Open(s.File)
		if errors.Is(err, fs.ErrNotExist) && s.Save {
			return nil, nil
		} else if err == nil {
			defer file.Close()
			data, err = io.ReadAll(io.LimitReader(file, largestSignIns+1))
		}
		if err != nil {
			return nil, s.fault("cannot be read: %w.", err)
		}
	} else if data == nil {
		return nil, nil
	}
	if len(data) > largestSignIns {
		return nil, s.fault("is larger than %d MiB.", largestSignIns>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var keys map[string]json.RawMessage
	var lists struct{ Cookies, Origins []map[string]any }
	// The decoder's own message could quote a cookie.
	if json.Unmarshal(data, &keys) != nil || json.Unmarshal(data, &lists) != nil || len(keys) > 0 && keys["cookies"] == nil && keys["origins"] == nil {
		return nil, s.fault(`is not a JSON object in UTF-8 with the lists "cookies" and "origins".`)
	}
	// Playwright opens each origin, and holds back the request only for one on the web. It reads
	// keys by their exact spelling, which a struct does not.
	var origins []map[string]any
	_ = json.Unmarshal(keys["origins"], &origins)
	for _, entry := range origins {
		if origin, _ := entry["origin"].(string); weburl.Origin(origin) == "" {
			return nil, s.fault("has the origin %.100q, which is not an http or https one.", origin)
		}
	}
	return data, nil
}

// throughFile lends a private path, since playwright-go's own types leave out IndexedDB.
func throughFile(use func(path string) error) error {
	folder, err := os.MkdirTemp("", "bridle-state-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	return use(filepath.Join(folder, "state.json"))
}

func (s SignIns) load(ctx context.Context, into playwright.BrowserContext) error {
	data, err := s.read()
	if data == nil {
		return err
	}
	err = throughFile(func(path string) error {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
		return awaitDone(ctx, launchLimit, func() error { return into.SetStorageState(path) })
	})
	if err != nil && ctx.Err() == nil {
		return s.fault("was refused by the browser: %s.", firstLine(err))
	}
	return err
}

func (s SignIns) save(from playwright.BrowserContext) error {
	if !s.Save || from == nil {
		return nil
	}
	err := throughFile(func(path string) error {
		_, err := await(context.Background(), browserLimit, func() (*playwright.StorageState, error) {
			return from.StorageState(playwright.BrowserContextStorageStateOptions{Path: &path, IndexedDB: new(true)})
		})
		if err != nil {
			return err
		}
		data, err := os.ReadFile(path)
		if err = errors.Join(err, os.MkdirAll(filepath.Dir(s.File), 0o700)); err != nil {
			return err
		}
		return wholefile.Write(s.File, data)
	})
	if err != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The sign-ins could not be saved to %s: %s.", s.File, firstLine(err)).
			WithFix("Check that its folder can be written to. The file is as it was.")
	}
	return nil
}
