package memory

import (
	"unsafe"

	"github.com/tenon/tenon/internal/column"
)

// A page of 8-byte values fills a huge page.
const (
	pageShift = 18
	pageLen   = 1 << pageShift
)

// Paged is an array of pointer-free values that grows without moving. Readers may share it once it has stopped growing.
type Paged[T any] struct {
	pages [][]T
	len   int
}

// Len returns the number of values.
func (p *Paged[T]) Len() int { return p.len }

// At returns the address of value i.
func (p *Paged[T]) At(i uint32) *T { return &p.pages[i>>pageShift][i&(pageLen-1)] }

// Run returns n values from i, which must not cross a multiple of a power of two that is at least n.
func (p *Paged[T]) Run(i uint32, n int) []T { return p.pages[i>>pageShift][i&(pageLen-1):][:n] }

// Copies is bytes that have their places, but have yet to be put there.
type Copies []struct{ to, from []byte }

// Make makes the copies, and leaves none.
func (c *Copies) Make() {
	for _, each := range *c {
		copy(each.to, each.from)
	}
	*c = (*c)[:0]
}

// Append adds values, in memory from pool. It leaves most of the copying to later, if that is not nil, which any goroutine may
// make while more are appended. Until then the values must stay as they are, and the array must not be read.
func (p *Paged[T]) Append(pool *Pool, values []T, later *Copies) error {
	for len(values) > 0 {
		if p.len == len(p.pages)*pageLen {
			p.pages = append(p.pages, nil)
		}
		page := &p.pages[len(p.pages)-1]
		n := min(len(values), pageLen-len(*page))
		room := n
		if len(p.pages) > 1 { // only the first page starts small
			room = pageLen - len(*page)
		}
		if err := Grow(pool, page, room); err != nil {
			return err
		}
		*page = (*page)[:len(*page)+n]
		if to := (*page)[len(*page)-n:]; later == nil || len(p.pages) == 1 { // which moves as it grows
			copy(to, values)
		} else {
			*later = append(*later, Copies{{column.AsBytes(to), column.AsBytes(values)}}...)
		}
		values, p.len = values[n:], p.len+n
	}
	return nil
}

// Grow gives *values, which is nil or from pool, room for at least extra more. Free returns it.
func Grow[T any](pool *Pool, values *[]T, extra int) error {
	if cap(*values)-len(*values) >= extra {
		return nil
	}
	var zero T
	size := int(unsafe.Sizeof(zero))
	bytes, err := pool.Grow(column.AsBytes((*values)[:cap(*values)])[:len(*values)*size], extra*size)
	if err == nil {
		*values = column.As[T](bytes[:cap(bytes)])[:len(*values)]
	}
	return err
}

// Release returns the array's memory to pool, and leaves it empty.
func (p *Paged[T]) Release(pool *Pool) {
	for _, page := range p.pages {
		pool.Put(column.AsBytes(page[:cap(page)]))
	}
	*p = Paged[T]{}
}

// Zeros lends n zero values of a pointer-free type. Free returns them.
func Zeros[T any](pool *Pool, n int) ([]T, error) {
	var zero T
	bytes, err := pool.getZeroed(max(n, 1) * int(unsafe.Sizeof(zero)))
	if err != nil {
		return nil, err
	}
	return column.As[T](bytes)[:n], nil
}

// Free returns values that came from Zeros or Grow.
func Free[T any](pool *Pool, values []T) { pool.Put(column.AsBytes(values[:cap(values)])) }

// Extend lengthens *values, which is nil or from pool, to n with zeros. It never shortens it.
func Extend[T any](pool *Pool, values *[]T, n int) error {
	if old := len(*values); n > old {
		if err := Grow(pool, values, n-old); err != nil {
			return err
		}
		*values = (*values)[:n]
		clear((*values)[old:])
	}
	return nil
}
