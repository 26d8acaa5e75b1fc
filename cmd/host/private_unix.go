//go:build unix

package main

import (
	"net"
	"syscall"
)

// listenPrivately makes a socket that no other user can open, even for a moment.
func listenPrivately(path string) (net.Listener, error) {
	defer syscall.Umask(syscall.Umask(0o177))
	return net.Listen("unix", path)
}

// detached keeps a child from ending with the terminal or the shell that started it.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
