package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Meter counts memory against a limit. A negative charge gives it back, and cannot fail.
type Meter interface {
	Charge(size int64) error
	Limit() int64
}

// Places is one run's way to files, folders, globs and URLs. It is safe for concurrent use, and Close must follow.
type Places struct {
	store *Store
	cache *cache

	web http.RoundTripper
	// The connections for reading and for writing are made when they are first needed.
	reading, writing connector

	opening  sync.Mutex
	archives map[string]*archive

	mutex      sync.Mutex
	stagings   map[string]*stagingFolder // of CreateWithin, by folder
	passedOver []string
	named      map[string]*namedFiles // by bucket, or "" for the file system
}

// Places returns a way to places that charges what it reads ahead to meter.
func (s *Store) Places(meter Meter) *Places {
	p := &Places{store: s, cache: newCache(meter), web: s.Transport, stagings: map[string]*stagingFolder{}, named: map[string]*namedFiles{}, archives: map[string]*archive{}}
	if p.web == nil {
		p.web = newTransport()
	}
	p.web = obliging{p.web}
	p.reading = sync.OnceValues(func() (*buckets, error) { return connect(p.web, s.S3.Input) })
	p.writing = sync.OnceValues(func() (*buckets, error) { return connect(p.web, s.S3.Output) })
	return p
}

// Close ends the connections, and clears the staging folders. Inputs and outputs must be closed first.
func (p *Places) Close() {
	p.CloseArchives()
	(&http.Client{Transport: p.web}).CloseIdleConnections()
	for _, shared := range p.stagings {
		shared.clear()
	}
}

// Find opens the one file that a path names or else, if it is a folder or a glob, lists its files, which are at least one.
// An input that is remote can be read for as long as ctx lasts.
func (p *Places) Find(ctx context.Context, path string) (*Input, []Member, error) {
	switch {
	case isWeb(path):
		in, err := p.openWeb(ctx, path)
		return in, nil, err
	case isS3(path):
		return p.findInBucket(ctx, path)
	}
	if err := checkLocal(path); err != nil {
		return nil, nil, err
	}
	in, err := p.store.Open(ctx, path)
	if err == nil && in.IsStream() {
		return in, nil, nil
	} else if err == nil {
		return p.admit(in, "", filepath.ToSlash(physical(path)), p.store.look)
	}
	var files selection
	if info, statErr := p.store.FS.Stat(path); errors.Is(err, errIsFolder) || statErr == nil && info.IsDir() {
		files = wholeFolder(path)
	} else if statErr != nil && !errors.Is(statErr, fs.ErrPermission) && isGlob(path) {
		if files, err = parseGlob(path); err != nil {
			return nil, nil, err
		}
	} else {
		return nil, nil, err
	}
	if err := p.store.walk(ctx, &files, nil, files.start(), nil); err != nil {
		return nil, nil, err
	}
	if err := files.lookAround(filepath.ToSlash(physical(files.base+".")), p.store.look); err != nil {
		return nil, nil, failure("read", path, err)
	}
	members, err := p.membersOf(&files, path)
	return nil, members, err
}

// admit ends a Find that has opened one file.
func (p *Places) admit(in *Input, bucket, file string, look look) (*Input, []Member, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.named[bucket] == nil {
		p.named[bucket] = new(namedFiles)
	}
	if err := p.named[bucket].admit(file, in.Path, look); err != nil {
		in.Close()
		return nil, nil, err
	}
	return in, nil, nil
}

func (p *Places) membersOf(files *selection, named string) ([]Member, error) {
	if err := files.checkNoLog(named); err != nil {
		return nil, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.passedOver = append(p.passedOver, files.passedOver...)
	return files.members(named)
}

// TakePassedOver returns the files that Find has left out, since the last call, only because a name in their paths begins with _.
func (p *Places) TakePassedOver() (paths []string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	paths, p.passedOver = p.passedOver, nil
	return paths
}

// MemberAt returns a file that was named among others, with the keys of the folders that it is in.
func MemberAt(path string) (member Member, err error) {
	member.Path = path
	member.Keys, err = keysOf(path, lastKeyFolders(filepath.Dir(Shown(path))))
	return member, err
}

func (p *Places) openWhole(ctx context.Context, path string) (*Input, error) {
	if isS3(path) {
		return p.openObject(ctx, path)
	} else if isWeb(path) {
		return p.openWeb(ctx, path)
	} else if err := checkLocal(path); err != nil {
		return nil, err
	}
	return p.store.Open(ctx, path)
}

// Open opens a file that Find listed, and refuses it if it has changed since it was first opened.
// Once a member has been opened, any number of goroutines may open it again.
func (p *Places) Open(ctx context.Context, member *Member) (in *Input, err error) {
	if container, part := p.Split(member.Path); part != "" && !member.IsWhole {
		in, err = p.openPart(ctx, container, part)
	} else {
		in, err = p.openWhole(ctx, member.Path)
	}
	if err != nil {
		return nil, err
	}
	if now := in.version; member.version == nil {
		member.version = &now
	} else if *member.version != now {
		in.Close()
		return nil, Changed(member.Path)
	}
	return in, nil
}

// Changed returns the error for a file that is not what it was earlier in the run.
func Changed(path string) error {
	return diag.Errorf(diag.DataError, "the file changed while it was being read").In(path).Hintf("run it again")
}

// Create is Store.Create for any place.
func (p *Places) Create(ctx context.Context, path string, overwrite bool) (*Output, error) {
	switch {
	case isWeb(path):
		return nil, notWritable(path)
	case isS3(path):
		return p.createObject(ctx, path, overwrite)
	}
	if err := checkLocal(path); err != nil {
		return nil, err
	}
	return p.store.Create(ctx, path, overwrite)
}

// CreateWithin is Create for a new file at any depth below a folder. All such files share a staging folder, so there may be any number.
func (p *Places) CreateWithin(ctx context.Context, folder, path string) (*Output, error) {
	if IsURL(path) || !holds(folder, filepath.Join(folderOf(path), filepath.Base(path))) { // a link may lead to another file system
		return p.Create(ctx, path, false)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stagings[folder] == nil {
		shared, err := p.store.stagingFor(folder + "/" + filepath.Base(path))
		if err != nil {
			return nil, failure("write", path, err)
		}
		p.stagings[folder] = shared
	}
	return p.store.create(ctx, path, false, p.stagings[folder])
}

// CheckNoneNumbered fails if a file system has a file at stem and extension, with or without a dot and a number between them.
func (p *Places) CheckNoneNumbered(stem, extension string) error {
	if IsURL(stem) {
		return nil
	}
	folder, start := filepath.Split(stem)
	names, err := p.store.FS.Names(cmp.Or(folder, "."), 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return failure("write", stem+extension, err)
	}
	for _, name := range names {
		rest, starts := strings.CutPrefix(name, start)
		if number, ends := strings.CutSuffix(rest, extension); starts && ends && (number == "" || strings.TrimRight(number, "0123456789") == ".") {
			return existsError(folder + name)
		}
	}
	return nil
}

// CreateFolder is Store.CreateFolder for any place.
func (p *Places) CreateFolder(ctx context.Context, path string, overwrite bool, kept []*spec.Scan) (*Output, error) {
	switch {
	case isWeb(path):
		return nil, notWritable(path)
	case isS3(path):
		return p.createPrefix(ctx, path, overwrite, kept)
	}
	if err := checkLocal(path); err != nil {
		return nil, err
	}
	return p.store.CreateFolder(path, overwrite, kept)
}

// URI returns a path as a URI, which for a local one is absolute.
func URI(path string) string {
	if isWeb(path) || isS3(path) {
		return Shown(path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func notWritable(path string) error {
	return diag.Errorf(diag.UsageError, "cannot write to a web address").In(Shown(path)).Hintf("name a file, or an s3:// URL")
}
