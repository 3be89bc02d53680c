package live

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm sends a wakeup after a while. On Linux an idle Go program's timers are up to a millisecond
// late, which is longer than a cache's round trip; a timerfd wakes the poller on time.
type alarm struct {
	fd   int
	file *os.File
}

func newAlarm(w wakeup) (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	a := &alarm{fd, os.NewFile(uintptr(fd), "timer")}
	go func() {
		for count := make([]byte, 8); ; w.send() {
			if _, err := a.file.Read(count); err != nil {
				return
			}
		}
	}()
	return a, nil
}

func (a *alarm) set(after time.Duration) {
	_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(after))}, nil) // it fails only on bad arguments
}

func (a *alarm) close() { _ = a.file.Close() }
