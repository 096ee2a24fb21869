//go:build !linux

package storage

func startWriteback(File, int64, int64) {}
