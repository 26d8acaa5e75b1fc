package main

import (
	"net"
	"syscall"

	"golang.org/x/sys/windows"
)

// listenPrivately makes a socket with the permissions of its folder.
func listenPrivately(path string) (net.Listener, error) { return net.Listen("unix", path) }

// detached keeps a child from ending with the terminal or the shell that started it.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
