package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/bridle/bridle/actionabi"
)

const shortestToken = 16

// listenSettings are those of a server on a port.
type listenSettings struct {
	listenHost   string
	allowedHosts []string
}

func (s *settings) listenFlags(f *pflag.FlagSet) {
	f.Func("host", "listen on this `ADDRESS` (default 127.0.0.1)", into(&s.listenHost, text))
	f.Func("allowed-hosts", "answer to these `NAMES` too, besides localhost and --host", appendHosts(&s.allowedHosts))
}

// listening is a port that is open, and what its server must demand of requests.
type listening struct {
	net.Listener
	token string
	hosts []string
}

func (s *settings) listen(defaultPort int) (listening, error) {
	token, err := serverToken()
	if err != nil {
		return listening{}, err
	}
	address, port := cmp.Or(s.listenHost, "127.0.0.1"), s.port
	if port == noPort {
		port = defaultPort
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
	if err != nil {
		return listening{}, badUsage("The server cannot listen: %w.", err).WithFix("Choose another --port, or 0 for a free one.")
	}
	return listening{listener, token, append(s.allowedHosts, net.JoinHostPort(address, "0"))}, nil
}

// url is the server's address, without a path.
func (l listening) url() string {
	address := *l.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// serveUntil answers requests until ctx is done, which also ends those under way.
func serveUntil(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The server stopped: %w.", err)
	}
	return nil
}

func tokenFile() string { return filepath.Join(configFolder(), "token") }

// serverToken is BRIDLE_TOKEN, or one that is made once and kept, so that clients' settings stay valid.
func serverToken() (string, error) {
	token, path := os.Getenv("BRIDLE_TOKEN"), tokenFile()
	if token == "" && configFolder() == "" {
		return rand.Text(), nil
	}
	if token == "" {
		kept, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			kept = []byte(rand.Text() + "\n")
			err = errors.Join(os.MkdirAll(configFolder(), 0o700), os.WriteFile(path, kept, 0o600))
		}
		if err != nil {
			return "", badUsage("The token cannot be kept: %w.", err).WithFix("Set BRIDLE_TOKEN.")
		}
		token = string(kept)
	}
	if token = strings.TrimSpace(token); len(token) < shortestToken {
		return "", badUsage("The token has fewer than %d characters.", shortestToken).WithFix("Set a longer BRIDLE_TOKEN, or unset it and delete %s.", path)
	}
	return token, nil
}
