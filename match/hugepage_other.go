//go:build !linux

package match

func preferHugePages[T any]([]T) {}
