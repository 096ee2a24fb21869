package storage

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

const (
	partBytes    = 16 << 20
	maxPartCount = 10_000
	// requestsAtOnce bounds the requests of one step of an upload.
	requestsAtOnce = 8
	// cleanupTime bounds the taking back of an upload, which goes on after the run has been cancelled.
	cleanupTime = 30 * time.Second
)

// upload is the objects of one output. Each is sent as a multipart upload, which nobody sees until it is completed, and
// none is completed until all have been sent.
type upload struct {
	object
	ctx   context.Context
	store *Store
	old   map[string]bool // the keys that were there at the start

	mutex sync.Mutex
	sent  []*sentObject
}

type sentObject struct {
	key, id   string
	parts     []minio.CompletePart
	completed bool
}

// stagedObject is an object's bytes, in a temporary file until they are all there.
type stagedObject struct {
	upload *upload
	key    string
	temp   *Temp
	size   int64
}

func (p *Places) newUpload(ctx context.Context, path string) (*upload, error) {
	if tidy, ok := p.store.FS.(*Tidy); ok {
		tidy.uploading.Store(true)
	}
	o, err := p.writing.locate(path)
	return &upload{object: o, ctx: ctx, store: p.store, old: map[string]bool{}}, err
}

func (p *Places) createObject(ctx context.Context, path string, overwrite bool) (*Output, error) {
	u, err := p.newUpload(ctx, path)
	if err != nil {
		return nil, err
	}
	if u.isPrefix() {
		return nil, isFolderError(path)
	}
	if !overwrite {
		if err := u.do(func(c *minio.Core) error {
			_, err := c.StatObject(ctx, u.bucket, u.key, minio.StatObjectOptions{})
			return err
		}); err == nil {
			return nil, existsError(path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, failure("write", path, err)
		}
	}
	out, err := u.stage(path, u.key)
	if err == nil {
		out.upload = u
	}
	return out, err
}

func (p *Places) createPrefix(ctx context.Context, path string, overwrite bool, kept []*spec.Scan) (*Output, error) {
	folder := strings.TrimSuffix(path, "/") + "/"
	u, err := p.newUpload(ctx, folder)
	if err != nil {
		return nil, err
	}
	if err := u.list(ctx, func(key string) bool {
		u.old[key] = true
		return overwrite
	}); err != nil {
		return nil, failure("write a folder", path, err)
	}
	if len(u.old) > 0 && !overwrite {
		return nil, notEmptyError(path)
	}
	for _, other := range kept {
		if isS3(other.Path) && strings.HasPrefix(other.Path[len(s3Scheme):], folder[len(s3Scheme):]) {
			return nil, holdsError(path, other.Path)
		}
	}
	return &Output{Path: path, fs: p.store.FS, target: folder, upload: u}, nil
}

func (u *upload) stage(path, key string) (*Output, error) {
	temp, err := u.store.Temp()
	if err != nil {
		return nil, err
	}
	staged := &stagedObject{upload: u, key: key, temp: temp}
	return &Output{Path: path, fs: u.store.FS, target: path, writer: staged, staged: staged}, nil
}

func (s *stagedObject) Write(data []byte) (int, error) {
	if err := s.temp.WriteAt(data, s.size); err != nil {
		return 0, err
	}
	s.size += int64(len(data))
	return len(data), nil
}

// send does all of the object's upload but complete it.
func (s *stagedObject) send() error {
	u := s.upload
	var id string
	if err := u.do(func(c *minio.Core) (err error) {
		id, err = c.NewMultipartUpload(u.ctx, u.bucket, s.key, minio.PutObjectOptions{})
		return err
	}); err != nil {
		return err
	}
	step := max(partBytes, s.size/maxPartCount+1)
	sent := &sentObject{key: s.key, id: id, parts: make([]minio.CompletePart, max((s.size+step-1)/step, 1))}
	u.mutex.Lock()
	u.sent = append(u.sent, sent)
	u.mutex.Unlock()
	return u.each(u.ctx, len(sent.parts), func(ctx context.Context, c *minio.Core, i int) error {
		from := int64(i) * step
		bytes, sum := io.NewSectionReader(s.temp.file, from, min(step, s.size-from)), md5.New() // which every service checks
		if err := s.temp.CopyTo(sum, from, bytes.Size()); err != nil {
			return err
		}
		part, err := c.PutObjectPart(ctx, u.bucket, s.key, id, i+1, bytes, bytes.Size(), minio.PutObjectPartOptions{Md5Base64: base64.StdEncoding.EncodeToString(sum.Sum(nil))})
		sent.parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: part.ETag}
		return err
	})
}

// each makes n requests, a few at a time, and starts no more after one has failed.
func (u *upload) each(ctx context.Context, n int, request func(ctx context.Context, c *minio.Core, i int) error) error {
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i := 0; i < n && going.Err() == nil; i++ {
		group.Go(func() (err error) {
			defer diag.Recover(&err)
			return u.do(func(c *minio.Core) error { return request(ctx, c, i) })
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// complete makes the objects appear, and deletes those that they replace. Cancelling does not stop it halfway.
func (u *upload) complete() error {
	if err := u.ctx.Err(); err != nil {
		return err
	}
	ctx := context.WithoutCancel(u.ctx)
	if err := u.each(ctx, len(u.sent), func(ctx context.Context, c *minio.Core, i int) error {
		sent := u.sent[i]
		_, err := c.CompleteMultipartUpload(ctx, u.bucket, sent.key, sent.id, sent.parts, minio.PutObjectOptions{})
		sent.completed = err == nil
		return err
	}); err != nil {
		return err
	}
	for _, sent := range u.sent {
		delete(u.old, sent.key)
	}
	u.sent = nil
	var stale []string
	for key := range u.old {
		stale = append(stale, key)
	}
	err := u.each(ctx, len(stale), func(ctx context.Context, c *minio.Core, i int) error {
		return c.RemoveObject(ctx, u.bucket, stale[i], minio.RemoveObjectOptions{})
	})
	if err != nil {
		return errors.New("the new files are in place, but old ones are left among them: " + err.Error())
	}
	return nil
}

// abandon takes back what it can: every upload that is not complete, and every object that replaced none.
func (u *upload) abandon() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), cleanupTime)
	defer cancel()
	_ = u.each(ctx, len(u.sent), func(ctx context.Context, c *minio.Core, i int) error {
		if sent := u.sent[i]; !sent.completed {
			_ = c.AbortMultipartUpload(ctx, u.bucket, sent.key, sent.id)
		} else if !u.old[sent.key] {
			_ = c.RemoveObject(ctx, u.bucket, sent.key, minio.RemoveObjectOptions{})
		}
		return nil
	})
	u.sent = nil
}
