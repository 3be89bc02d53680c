//go:build !linux

package flat

func preferHugePages[T any]([]T) {}
