package spec

import "sync"

// Kept is what runs have made of a prepared table, for later ones. Each layer keeps a type of its own there.
type Kept struct{ byType sync.Map }

// KeptOf returns the one T that is kept, which is at first zero.
func KeptOf[T any](k *Kept) *T {
	found, ok := k.byType.Load((*T)(nil))
	if !ok {
		found, _ = k.byType.LoadOrStore((*T)(nil), new(T))
	}
	own, _ := found.(*T)
	return own
}
