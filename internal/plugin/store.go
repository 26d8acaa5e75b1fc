package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/wholefile"
)

const (
	storeVersion = 1
	largestStore = 1 << 20
	longestKey   = 256
	lockLimit    = 5 * time.Second
)

// store is a plugin's keys and values. Other processes may share its file, so that is read for each call.
type store struct {
	// file is empty for a store that lives in memory.
	file string

	mu       sync.Mutex
	inMemory []byte
}

type storeFile struct {
	Version int                        `json:"version"`
	Values  map[string]json.RawMessage `json:"values"`
}

func (s *store) serve(ctx context.Context, asked actionabi.HostRequest) (response actionabi.HostResponse, err error) {
	if asked.Method != actionabi.StoreKeys && (asked.Key == "" || len(asked.Key) > longestKey) {
		return response, actionabi.Errorf(actionabi.InvalidArguments, "A key of the store must have from 1 to %d bytes.", longestKey).WithFix("Use a shorter key, or a hash of it.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if asked.Method == actionabi.StoreSet {
		err = s.set(ctx, asked.Key, asked.Value)
	} else {
		var values map[string]json.RawMessage
		if values, err = s.read(); asked.Method == actionabi.StoreGet {
			response.Value = values[asked.Key]
		} else {
			response.Keys = slices.Sorted(maps.Keys(values))
		}
	}
	if err != nil && !actionabi.IsType(err, actionabi.LimitReached) && ctx.Err() == nil {
		// Where the file is stays the operator's to know, not the guest's.
		var pathError *fs.PathError
		if errors.As(err, &pathError) {
			err = pathError.Err
		}
		err = actionabi.Errorf(actionabi.PluginFailed, "The plugin's store cannot be used, and was left as it is: %w.", err).WithFix("Repair its file, or move it away to start afresh.")
	}
	return response, err
}

func (s *store) read() (map[string]json.RawMessage, error) {
	data, err := s.inMemory, error(nil)
	if s.file != "" {
		data, err = os.ReadFile(s.file)
	}
	if (s.file == "" && data == nil) || errors.Is(err, fs.ErrNotExist) {
		return map[string]json.RawMessage{}, nil
	}
	stored := storeFile{Values: map[string]json.RawMessage{}}
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil && (stored.Version != storeVersion || stored.Values == nil) {
		err = fmt.Errorf("it is not of version %d", storeVersion)
	}
	return stored.Values, err
}

func (s *store) set(ctx context.Context, key string, value json.RawMessage) error {
	if s.file != "" {
		if err := os.MkdirAll(filepath.Dir(s.file), 0o700); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, lockLimit)
		defer cancel()
		lock := flock.New(s.file + ".lock")
		if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
			return errors.New("its lock could not be taken")
		}
		defer lock.Close()
	}
	values, err := s.read()
	if err != nil {
		return err
	}
	if values[key] = value; value == nil || string(value) == "null" {
		delete(values, key)
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(storeFile{storeVersion, values}); err != nil {
		return err
	}
	if data.Len() > largestStore {
		return actionabi.Errorf(actionabi.LimitReached, "The plugin's store would be larger than %d MiB.", largestStore>>20).WithFix("Delete keys, or keep less.")
	}
	if s.file == "" {
		s.inMemory = data.Bytes()
		return nil
	}
	return wholefile.Write(s.file, data.Bytes())
}
