package ipc

import (
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// isFreedOnRelease reports whether releasing an array may free or reuse any of its memory.
func isFreedOnRelease(data arrow.ArrayData) bool {
	stored := data.DataType()
	if extension, ok := stored.(arrow.ExtensionType); ok {
		stored = extension.StorageType()
	}
	return slices.ContainsFunc(data.Buffers(), hasOtherAllocator) || slices.ContainsFunc(data.Children(), isFreedOnRelease) ||
		stored.ID() == arrow.DICTIONARY && isFreedOnRelease(data.Dictionary())
}

// hasOtherAllocator reports whether a buffer has an allocator, and not the one that leaves freeing to Go's collector.
// arrow-go does not say, so this looks at the field. Should that field go, every buffer is copied, and a test fails.
func hasOtherAllocator(buffer *arrowmemory.Buffer) bool {
	if buffer == nil {
		return false
	}
	if parent := buffer.Parent(); parent != nil {
		return hasOtherAllocator(parent)
	}
	allocator := reflect.ValueOf(buffer).Elem().FieldByName("mem")
	return allocator.Kind() != reflect.Interface ||
		!allocator.IsNil() && allocator.Elem().Type() != reflect.TypeFor[*arrowmemory.GoAllocator]()
}

// owned returns a copy of a vector on Go's heap, which shares nothing with it.
func owned(v *column.Vector) (*column.Vector, error) {
	clone, err := gather.Clone(new(memory.Heap), &column.Batch{Len: v.Len, Columns: []*column.Vector{v}})
	if err != nil {
		return nil, err
	}
	return clone.Columns[0], ownDictionaries(clone.Columns[0])
}

func ownDictionaries(v *column.Vector) (err error) {
	if v.Dict != nil {
		v.Dict, err = owned(v.Dict)
	}
	for i := 0; i < len(v.Children) && err == nil; i++ {
		err = ownDictionaries(v.Children[i])
	}
	return err
}
