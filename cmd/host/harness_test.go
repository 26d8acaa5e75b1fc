package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridle/bridle/host"
)

// patience bounds a wait that should be short, so that a hang fails its own test.
const patience = 60 * time.Second

// binary is the command, and sharedFolder holds it and whatever else is built once.
var bridleBinary, sharedFolder string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "bridle-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	bridleBinary = filepath.Join(folder, "bridle")
	build := exec.Command("go", "build", "-o", bridleBinary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	sharedFolder = folder
	m.Run()
}

// output is a buffer that can be read while a process writes to it.
type output struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.String()
}

// process is the real binary, in a working folder of its own.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
	stdin          io.Closer
}

func prepare(t *testing.T, args ...string) *process {
	t.Helper()
	isolate(t)
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, bridleBinary, args...), t: t}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = t.TempDir(), &p.stdout, &p.stderr, patience
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// expect waits for the exit status, which is -1 for death by a signal.
func (p *process) expect(status int) *process {
	p.t.Helper()
	err := p.Wait()
	if got := p.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%v: status %d (%v), want %d\nstdout: %s\nstderr: %s", p.Args[1:], got, err, status, &p.stdout, &p.stderr)
	}
	return p
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) result() host.Result {
	p.t.Helper()
	var result host.Result
	if err := json.Unmarshal([]byte(p.stdout.String()), &result); err != nil {
		p.t.Fatalf("stdout is not one result: %v\n%s", err, &p.stdout)
	}
	return result
}

func bridle(t *testing.T, status int, args ...string) *process {
	t.Helper()
	return prepare(t, args...).start().expect(status)
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// site serves pages by path, and remembers which were asked for.
type site struct {
	URL     string
	visited sync.Map
}

func serve(t *testing.T, pages map[string]string) *site {
	t.Helper()
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.visited.Store(r.URL.Path, true)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html>", pages[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *site) saw(path string) bool {
	_, seen := s.visited.Load(path)
	return seen
}

func flowFile(t *testing.T, body string) string {
	t.Helper()
	return writeFile(t, filepath.Join(t.TempDir(), "flow.yaml"), "version: 1\n"+body)
}
