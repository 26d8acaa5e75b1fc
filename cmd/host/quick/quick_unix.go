//go:build unix

package quick

import (
	"os"
	"syscall"
)

func init() {
	if len(os.Args) < 3 || os.Args[1] != "do" || atTerminal() {
		return
	}
	answer, sent := exchange(sessionIn(os.Args[2:]), os.Args[2:])
	if !sent || (len(answer) > 0 && answer[0] == Declined) {
		return
	}
	for end := 1; end < len(answer); end++ {
		if answer[end] == 0 {
			_, _ = os.Stdout.Write(answer[1:end])
			_, _ = os.Stderr.Write(answer[end+1:])
			os.Exit(int(answer[0]))
		}
	}
	_, _ = os.Stderr.WriteString("Error [browser_unavailable]: The background host stopped during the call. Fix: The action may have been done. Open the page again, and check.\n")
	os.Exit(1)
}

// atTerminal reports whether a person could be asked for an approval, which needs the whole program.
func atTerminal() bool {
	var null, in, errors syscall.Stat_t
	_, _, _ = syscall.Stat(os.DevNull, &null), syscall.Fstat(0, &in), syscall.Fstat(2, &errors)
	isTerminal := func(file syscall.Stat_t) bool {
		return file.Mode&syscall.S_IFMT == syscall.S_IFCHR && file.Rdev != null.Rdev
	}
	return isTerminal(in) && isTerminal(errors)
}

// sessionIn only guesses at the session. The host reads the arguments in full, and declines if that was wrong.
func sessionIn(args []string) (session string) {
	if session = os.Getenv("BRIDLE_SESSION"); session == "" {
		session = "default"
	}
	for at, arg := range args {
		if (arg == "-s" || arg == "--session") && at+1 < len(args) {
			session = args[at+1]
		} else if name, given := after(arg, "--session="); given {
			session = name
		}
	}
	return session
}

func after(text, prefix string) (rest string, found bool) {
	if len(text) < len(prefix) || text[:len(prefix)] != prefix {
		return "", false
	}
	return text[len(prefix):], true
}

func exchange(session string, args []string) (answer []byte, sent bool) {
	folder := os.Getenv("XDG_RUNTIME_DIR")
	if folder == "" {
		folder, _ = os.UserCacheDir()
	}
	for _, character := range session {
		if character == '/' {
			return nil, false
		}
	}
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, false
	}
	defer syscall.Close(socket)
	if folder == "" || syscall.Connect(socket, &syscall.SockaddrUnix{Name: folder + "/bridle/run/" + session + Suffix}) != nil {
		return nil, false
	}

	fields := session + "\x00"
	for _, variable := range os.Environ() {
		if _, ours := after(variable, "BRIDLE_"); ours {
			fields += variable + "\x00"
		}
	}
	fields += "\x00"
	for _, arg := range args {
		fields += arg + "\x00"
	}
	size := len(fields)
	for call := append([]byte{byte(size >> 24), byte(size >> 16), byte(size >> 8), byte(size)}, fields...); len(call) > 0; {
		count, err := syscall.Write(socket, call)
		if err != nil {
			return nil, false
		}
		call = call[count:]
	}
	for part := make([]byte, 16<<10); ; {
		count, err := syscall.Read(socket, part)
		if count > 0 {
			answer = append(answer, part[:count]...)
		} else if err != syscall.EINTR {
			return answer, true
		}
	}
}
