package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// This file lets other processes write a folder's files, and one process choose which of them appear. On a file system
// they wait in a hidden folder. In a bucket they wait as uploads that are not complete, so that none has to be copied.

// successName marks a folder as whole, for readers that cannot see it appear at once.
const successName = "_SUCCESS"

func inFolder(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// CreateStaged starts a file of a folder, which HandOver will leave in a Staging's place. Without overwrite, the folder
// must not have a file of that name yet.
func (p *Places) CreateStaged(ctx context.Context, place, folder, name string, overwrite bool) (*Output, error) {
	path := inFolder(folder, name)
	if isS3(path) {
		return p.createObject(ctx, path, overwrite)
	}
	if _, err := p.store.FS.Stat(path); err == nil && !overwrite {
		return nil, existsError(path)
	}
	// No folder is made, so an attempt that outlives its job leaves nothing behind.
	temporary := filepath.Join(place, randomName(hiddenPrefix))
	file, err := p.store.FS.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.UsageError, "an executor cannot see the place of this folder").In(folder).
			Hintf("write to S3, or to storage that every machine has mounted at the same path")
	} else if err != nil {
		return nil, failure("write", path, err)
	}
	return &Output{Path: path, fs: p.store.FS, writer: file, file: file, temporary: temporary, target: path, isNew: true, sharesStaging: true}, nil
}

// HandOver takes the place of Commit for an output from CreateStaged, which Discard then leaves alone.
func (o *Output) HandOver(folder string) (spec.StagedFile, error) {
	file := spec.StagedFile{Name: strings.TrimPrefix(o.Path, inFolder(folder, "")), Empty: o.written == 0}
	if err := o.Seal(); err != nil {
		return file, err
	}
	if o.upload == nil {
		file.Temporary, o.temporary = filepath.Base(o.temporary), ""
		return file, nil
	}
	sent := o.upload.sent[0]
	file.Temporary, o.upload.sent = sent.id, nil
	for _, part := range sent.parts {
		file.Tags = append(file.Tags, part.ETag)
	}
	return file, nil
}

// Staging is a folder whose files other processes are writing. Discard must follow, whatever happens.
type Staging struct {
	// Place is what CreateStaged needs.
	Place string

	places  *Places
	path    string
	staging *stagingFolder // which is Place, on a file system
	whole   *Output        // the folder, if it is replaced and not added to

	// In a bucket:
	upload  *upload
	owns    func(name string) bool
	earlier map[string]bool // the uploads that were under way at the start
}

// Stage starts a folder. It takes the place of whole, which CreateFolder gave, or is added to if that is nil.
// Owns reports whether a name, without its folders, may be that of a staged file.
func (p *Places) Stage(ctx context.Context, path string, whole *Output, owns func(name string) bool) (_ *Staging, err error) {
	s := &Staging{places: p, path: path, whole: whole, owns: owns, earlier: map[string]bool{}}
	switch {
	case isWeb(path):
		return nil, notWritable(path)
	case !isS3(path):
		err = s.stageLocally()
	case whole != nil:
		s.upload = whole.upload
	default:
		s.upload, err = p.newUpload(ctx, inFolder(path, ""))
	}
	if s.upload != nil && err == nil {
		err = s.eachUpload(ctx, func(_, id string) { s.earlier[id] = true })
	}
	if err != nil {
		return nil, failure("write", path, err)
	}
	return s, nil
}

func (s *Staging) stageLocally() error {
	if err := checkLocal(s.path); err != nil {
		return err
	}
	target, err := s.places.store.followLinks(filepath.Clean(s.path))
	if err == nil {
		s.staging, err = s.places.store.stagingFor(target)
	}
	if err == nil {
		s.Place = s.staging.dir
	}
	return err
}

func (s *Staging) eachUpload(ctx context.Context, visit func(key, id string)) error {
	u := s.upload
	for page := (minio.ListMultipartUploadsResult{IsTruncated: true}); page.IsTruncated; {
		key, id := page.NextKeyMarker, page.NextUploadIDMarker
		if err := u.do(func(c *minio.Core) (err error) {
			page, err = c.ListMultipartUploads(ctx, u.bucket, u.key, key, id, "", 1000)
			return err
		}); err != nil {
			return err
		}
		for _, found := range page.Uploads {
			visit(found.Key, found.UploadID)
		}
	}
	return nil
}

// Publish makes the files appear, and then _SUCCESS. It returns their paths.
func (s *Staging) Publish(ctx context.Context, files []spec.StagedFile) (paths []string, err error) {
	for _, file := range files {
		paths = append(paths, inFolder(s.path, file.Name))
	}
	switch {
	case s.upload != nil:
		err = s.complete(ctx, files)
	case s.whole != nil:
		return paths, s.replace(ctx, files)
	default:
		err = s.add(ctx, files)
	}
	if err != nil {
		return nil, failure("write", s.path, err)
	}
	mark, err := s.places.Create(context.WithoutCancel(ctx), inFolder(s.path, successName), true)
	if err != nil {
		return nil, err
	}
	defer mark.Discard()
	return paths, Commit(context.WithoutCancel(ctx), mark)
}

// replace fills the folder out of sight, so that it appears whole.
func (s *Staging) replace(ctx context.Context, files []spec.StagedFile) error {
	for _, file := range files {
		to := filepath.Join(s.whole.temporary, file.Name)
		err := makeFolders(s.whole.fs, filepath.Dir(to), func(string) {})
		if err == nil {
			err = s.whole.fs.Rename(filepath.Join(s.Place, file.Temporary), to)
		}
		if err != nil {
			return failure("write", inFolder(s.path, file.Name), err)
		}
	}
	mark, err := s.whole.Add(successName)
	if err != nil {
		return err
	}
	defer mark.Discard()
	if err := mark.Seal(); err != nil {
		return err
	}
	return Commit(ctx, s.whole)
}

func (s *Staging) add(ctx context.Context, files []spec.StagedFile) error {
	fs := s.places.store.FS
	outputs := make([]*Output, len(files))
	for i, file := range files {
		path := inFolder(s.path, file.Name)
		if _, err := fs.Stat(path); err == nil {
			return existsError(path)
		}
		outputs[i] = &Output{Path: path, fs: fs, temporary: filepath.Join(s.Place, file.Temporary), target: path, isNew: true}
	}
	return Commit(ctx, outputs...)
}

func (s *Staging) complete(ctx context.Context, files []spec.StagedFile) error {
	u := s.upload
	if mark := u.key + successName; u.old[mark] { // which must not vouch for a mixture of old files and new
		if err := u.do(func(c *minio.Core) error { return c.RemoveObject(ctx, u.bucket, mark, minio.RemoveObjectOptions{}) }); err != nil {
			return err
		}
		delete(u.old, mark)
	}
	for _, file := range files {
		sent := &sentObject{key: u.key + file.Name, id: file.Temporary}
		for i, tag := range file.Tags {
			sent.parts = append(sent.parts, minio.CompletePart{PartNumber: i + 1, ETag: tag})
		}
		u.sent = append(u.sent, sent)
	}
	return u.complete()
}

// Discard deletes whatever has not been published, as far as it can.
func (s *Staging) Discard() {
	if s.whole != nil {
		s.whole.Discard()
	}
	if s.upload == nil {
		s.staging.clear()
		// An attempt that is still running may add a file just as the others have been removed.
		for range 3 {
			if s.places.store.FS.RemoveAll(s.Place) == nil {
				break
			}
		}
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.upload.ctx), cleanupTime)
	defer cancel()
	_ = s.eachUpload(ctx, func(key, id string) {
		if !s.earlier[id] && s.owns(key[strings.LastIndexByte(key, '/')+1:]) {
			s.upload.sent = append(s.upload.sent, &sentObject{key: key, id: id})
		}
	})
	s.upload.abandon()
}
