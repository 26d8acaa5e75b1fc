package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/policyfile"
	"github.com/bridle/bridle/cmd/host/quick"
	"github.com/bridle/bridle/host/api"
	"github.com/bridle/bridle/internal/wholefile"
)

const sessionSuffix = ".session"

// shellSession is what a named session was opened with. It outlasts an idle host, so that the
// session never comes back without its rules, and goes when the session is closed.
type shellSession struct {
	Version int `json:"version"`
	// Flags and Variables are the settings of its first call, and Dir that call's working folder.
	Flags     []string `json:"flags"`
	Variables []string `json:"variables"`
	Dir       string   `json:"dir"`
	// Host names the socket of the host that it is on.
	Host string `json:"host"`

	name, folder string
	// transport stands in for the socket within the host itself.
	transport http.RoundTripper
}

// privateFolder holds the sockets. Only its owner can enter it.
func privateFolder() (string, error) {
	base, err := os.Getenv("XDG_RUNTIME_DIR"), error(nil)
	if base == "" {
		base, err = os.UserCacheDir()
	}
	folder := filepath.Join(base, "bridle", "run")
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return "", badUsage("There is no folder for bridle do's sockets: %w.", err).WithFix("Set XDG_RUNTIME_DIR to a folder of your own.")
	}
	return folder, nil
}

// findShellSession returns one with no Host if it has not been opened.
func findShellSession(name string) (*shellSession, error) {
	if !api.ValidSessionID(name) {
		return nil, badUsage("%.80q cannot be a session's name.", name).WithFix("Use up to 64 letters, digits, hyphens and underscores.")
	}
	folder, err := privateFolder()
	if err != nil {
		return nil, err
	}
	found := &shellSession{name: name, folder: folder}
	data, err := os.ReadFile(found.file())
	if err == nil {
		err = json.Unmarshal(data, found)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, badUsage("The session %s cannot be read: %w.", name, err).WithFix("Delete %s.", found.file())
	}
	return found, nil
}

func (s *shellSession) file() string { return filepath.Join(s.folder, s.name+sessionSuffix) }

// settingVariables are those of the environment that stand for a flag of the host's.
func settingVariables(flags []string) (set []string) {
	for _, name := range flags {
		if value, isSet := os.LookupEnv(variableFor(name)); isSet {
			set = append(set, variableFor(name)+"="+value)
		}
	}
	return set
}

// hostKey is the same for sessions that can share a host: the same program, settings and keys, and unchanged files.
func (s *shellSession) hostKey(environment []string) string {
	program, _ := os.Executable()
	parts := slices.Concat([]string{fmt.Sprintf("%q %q", s.Dir, s.Flags)}, s.Variables)
	named := func(flag string) (paths []string) {
		for _, setting := range slices.Concat(s.Variables, s.Flags) {
			if name, value, _ := strings.Cut(setting, "="); name == "--"+flag || name == variableFor(flag) {
				paths = append(paths, value)
			}
		}
		return paths
	}
	configs := append([]string{filepath.Join(configFolder(), "config.yaml")}, named("config")...)
	inConfig, _ := readConfig(configs[len(configs)-1], false) // the host reports a fault in it
	files := append(configs, program, policyfile.OrganisationPath())
	for _, flag := range []string{"policy", "secrets", "plugin"} {
		listed, _ := inConfig[flag].([]string)
		files = slices.Concat(files, listed, named(flag))
	}
	installed, _ := filepath.Glob(filepath.Join(configFolder(), "plugins", "*", "plugin.json"))
	for _, path := range append(files, installed...) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		if info, err := os.Stat(path); err == nil {
			parts = append(parts, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano()))
		}
	}
	for _, variable := range environment {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		if strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_PROXY") || strings.HasSuffix(name, "_BASE_URL") || name == "DISPLAY" || name == "XDG_CONFIG_HOME" {
			parts = append(parts, variable)
		}
	}
	slices.Sort(parts[1:])
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// open starts a host unless one with the same settings is running, and opens the session on it.
func (s *shellSession) open(ctx context.Context, hostFlags []string) error {
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(hostFlags, func(name string) bool { return strings.HasPrefix(variable, variableFor(name)+"=") })
	})
	s.Version, s.Host = 1, s.hostKey(environment)
	lock := flock.New(filepath.Join(s.folder, "start.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	create := func() error {
		return s.call(ctx, http.MethodPost, "/v1/sessions", api.SessionRequest{ID: s.name}, new(api.SessionInfo))
	}
	err := create()
	if errors.Is(err, errNoHost) || actionabi.IsType(err, actionabi.BrowserUnavailable) {
		if err = s.startHost(append(environment, s.Variables...)); err == nil {
			err = create()
		}
	}
	// Another call may have opened it meanwhile.
	if err != nil && !actionabi.IsType(err, api.Conflict) {
		return err
	}
	// Without the link, calls only take the slower way.
	_, _ = os.Remove(s.link()), os.Symlink(s.Host+".sock"+quick.Suffix, s.link())
	record, _ := json.Marshal(s) // it is plain data
	return wholefile.Write(s.file(), record)
}

func (s *shellSession) link() string { return filepath.Join(s.folder, s.name+quick.Suffix) }

func (s *shellSession) socket() string { return filepath.Join(s.folder, s.Host+".sock") }

func (s *shellSession) startHost(environment []string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	_, _ = os.Remove(s.socket()), os.Remove(s.socket()+quick.Suffix) // those of a host that was killed
	log, err := os.OpenFile(filepath.Join(s.folder, "host.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	server := exec.Command(program, append([]string{"serve", "--socket", s.socket()}, s.Flags...)...)
	server.Dir, server.Env, server.Stderr, server.SysProcAttr = s.Dir, environment, log, detached()
	ready, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The background host did not start: %w.", err).WithFix("Run bridle do close, and begin again.")
	}
	if bufio.NewScanner(ready).Scan() {
		return server.Process.Release()
	}
	_ = server.Wait()
	said, _ := os.ReadFile(log.Name())
	_, cause, _ := strings.Cut(strings.TrimSpace(string(said)), "]: ")
	message, fix, _ := strings.Cut(cause, " Fix: ")
	if server.ProcessState.ExitCode() == exitDenied {
		return actionabi.Errorf(actionabi.Denied, "%s", message).WithFix("%s", fix)
	} else if message != "" {
		return badUsage("%s", message).WithFix("%s", fix)
	}
	return actionabi.Errorf(actionabi.ActionFailed, "The background host ended as it started.").WithFix("See %s.", log.Name())
}

var errNoHost = errors.New("the session's host is not running")

func (s *shellSession) send(ctx context.Context, method, path string, body any) (*http.Response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	if s.transport != nil {
		return s.transport.RoundTrip(request)
	}
	return (&http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		connection, err := net.Dial("unix", s.socket())
		if err != nil {
			return nil, errNoHost
		}
		return connection, nil
	}}).RoundTrip(request)
}

// call reads the answer into a value even beside its error, as an action's reply has both.
func (s *shellSession) call(ctx context.Context, method, path string, body, into any) error {
	response, err := s.send(ctx, method, path, body)
	var answer json.RawMessage
	if err == nil {
		defer response.Body.Close()
		err = json.NewDecoder(response.Body).Decode(&answer)
	}
	switch {
	case errors.Is(err, errNoHost) || ctx.Err() != nil:
		return err
	case err != nil:
		return actionabi.Errorf(actionabi.BrowserUnavailable, "The background host stopped during the call: %w.", err).WithFix("The action may have been done. Open the page again, and check.")
	case response.StatusCode < http.StatusBadRequest:
		return json.Unmarshal(answer, into)
	}
	var failure api.Failure
	_, _ = json.Unmarshal(answer, &failure), json.Unmarshal(answer, into)
	return &failure.Error
}
