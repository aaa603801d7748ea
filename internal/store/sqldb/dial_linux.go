package sqldb

import (
	"errors"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitSilence has a connection fail once its server has acknowledged nothing for a while. Keep-alives do that only
// while nothing is being sent, and Linux would go on resending for a quarter of an hour.
func limitSilence(network, _ string, conn syscall.RawConn) (err error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil
	}
	controlErr := conn.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(longestSilence.Milliseconds()))
	})
	if errors.Is(err, unix.ENOPROTOOPT) {
		return controlErr // some sandboxes lack it
	}
	return errors.Join(controlErr, err)
}
