package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/diag"
)

const (
	attempts   = 4
	firstPause = 100 * time.Millisecond
	// patience is how long a server may be silent.
	patience = time.Minute
)

// getRange asks a server for the bytes from up to to or, if to is 0, for all. A reply without a Content-Range is of all.
type getRange func(ctx context.Context, from, to int64) (io.ReadCloser, http.Header, error)

// errNoRange is a getRange's error for a range that starts past the end.
var errNoRange = errors.New("the server has no such range")

// passing is a failure that may not happen again.
type passing struct{ error }

// rangeOf returns the range that a reply holds, and of what. It fails unless the reply gives the whole file's size.
func rangeOf(header http.Header) (from, to int64, v version, ok bool) {
	_, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &from, &to, &v.size)
	if v.tag = header.Get("Etag"); v.tag == "" {
		v.modified = header.Get("Last-Modified")
	}
	return from, to + 1, v, err == nil && 0 <= from && from <= to && to < v.size
}

// retry makes a few attempts, for as long as the failure is a passing one.
func retry(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		failure, again := errors.AsType[passing](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !again:
			return err
		case n == attempts:
			return fmt.Errorf("%s, after %d attempts", failure.Error(), attempts)
		}
		select {
		case <-time.After(firstPause << (n - 1)):
		case <-ctx.Done():
		}
	}
}

// watchedBody fails a read for which the server is silent too long.
type watchedBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b watchedBody) Read(dst []byte) (int, error) {
	timer := time.AfterFunc(patience, b.cancel)
	n, err := b.ReadCloser.Read(dst)
	if !timer.Stop() {
		err = errors.New("the server has stopped sending")
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// remoteFile is a file on a server that gives ranges of it.
type remoteFile struct {
	name    string
	get     getRange
	cache   *cache
	version version

	ctx      context.Context
	fetching sync.WaitGroup
}

func (f *remoteFile) request(from, to int64) (io.ReadCloser, http.Header, error) {
	ctx, cancel := context.WithCancel(f.ctx)
	body, header, err := f.get(ctx, from, to)
	if err == nil {
		if err = checkContentEncoding(f.name, header); err != nil {
			_ = body.Close()
		}
	}
	if err != nil {
		cancel()
		return nil, nil, err
	}
	return watchedBody{body, cancel}, header, nil
}

// checkContentEncoding refuses a reply whose bytes would be taken for the file's own. One layer of compression is undone
// as any file's is: by its magic number or, for Brotli, by the file's name.
func checkContentEncoding(name string, header http.Header) error {
	given, compressed := strings.Join(header.Values("Content-Encoding"), ", "), false
	for coding := range strings.SplitSeq(strings.ToLower(given), ",") {
		switch coding = strings.TrimSpace(coding); {
		case slices.Contains([]string{"", "identity", "none", "binary", "utf-8", "utf8", "aws-chunked"}, coding): // as uploaders label plain bytes
		case !compressed && (coding == "gzip" || coding == "x-gzip" || coding == "zstd" || coding == "br" && strings.EqualFold(path.Ext(name), ".br")):
			compressed = true
		default:
			return diag.Errorf(diag.IOError, "the server sends it with the Content-Encoding %s, which Tenon does not undo", diag.Quote(given)).
				In(name).Hintf("download it with a program that does, such as a browser")
		}
	}
	return nil
}

// openRemote asks for the start of a file, and so learns its size. From a server without ranges, the input is a stream.
func (p *Places) openRemote(ctx context.Context, name string, get getRange) (*Input, error) {
	ctx, cancel := context.WithCancel(ctx)
	f := &remoteFile{name: name, get: get, cache: p.cache, ctx: ctx}
	var whole io.ReadCloser
	if err := retry(ctx, func() (err error) {
		whole, err = f.begin()
		return err
	}); err != nil {
		cancel()
		return nil, failure("read", name, err)
	}
	in := &Input{Path: name, file: f, size: f.version.size, version: f.version, remote: true}
	if whole != nil {
		in = &Input{Path: name, stream: &streamReader{reader: whole}}
	}
	in.close = append(in.close, func() error {
		cancel()
		f.cache.forget(f)
		if f.fetching.Wait(); whole != nil {
			return whole.Close()
		}
		return nil
	})
	return in, nil
}

// begin puts the start of the file in the cache, or else returns all of it.
func (f *remoteFile) begin() (whole io.ReadCloser, err error) {
	body, header, err := f.request(0, minFetch)
	switch {
	case errors.Is(err, errNoRange):
		return nil, nil // it is empty
	case err != nil:
		return nil, err
	case header.Get("Content-Range") == "":
		return body, nil
	}
	defer func() { _ = body.Close() }()
	from, to, v, ok := rangeOf(header)
	if !ok || from != 0 || to > minFetch {
		whole, _, err = f.request(0, 0)
		return whole, err
	}
	head := make([]byte, to)
	if _, err := io.ReadFull(body, head); err != nil {
		return nil, brokeOff(err)
	}
	f.version = v
	return nil, f.cache.keep(f, head)
}

func brokeOff(cause error) error {
	return passing{fmt.Errorf("the reply broke off: %s", cause.Error())}
}

// fetch fills dst from an offset. A server may give less than it is asked for, and is then asked for the rest.
func (f *remoteFile) fetch(dst []byte, offset int64) (err error) {
	defer diag.Recover(&err)
	for len(dst) > 0 && err == nil {
		err = retry(f.ctx, func() error {
			n, err := f.fetchOnce(dst, offset)
			dst, offset = dst[n:], offset+int64(n)
			return err
		})
	}
	return err
}

func (f *remoteFile) fetchOnce(dst []byte, offset int64) (int, error) {
	end := offset + int64(len(dst))
	body, header, err := f.request(offset, end)
	if errors.Is(err, errNoRange) {
		return 0, Changed(f.name)
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = body.Close() }()
	from, to, v, ok := rangeOf(header)
	switch {
	case ok && v != f.version:
		return 0, Changed(f.name)
	case !ok || from != offset || to > end:
		return 0, passing{errors.New("the server did not send the range that was asked for")}
	}
	n, err := io.ReadFull(body, dst[:to-from])
	if err != nil {
		return n, brokeOff(err)
	}
	return n, nil
}

// ReadAt implements io.ReaderAt.
func (f *remoteFile) ReadAt(dst []byte, offset int64) (n int, err error) {
	for n < len(dst) {
		at := offset + int64(n)
		if at < 0 || at >= f.version.size {
			return n, io.EOF
		}
		e, err := f.cache.extentAt(f, at, int64(len(dst)-n))
		if err != nil {
			return n, err
		}
		if <-e.done; e.err != nil {
			return n, e.err
		}
		n += copy(dst[n:], e.bytes[at-e.from:])
	}
	return n, nil
}
