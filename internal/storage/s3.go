package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

const s3Scheme = "s3://"

// buckets is a connection to S3, or to a service like it.
type buckets struct {
	endpoint *url.URL
	options  minio.Options
	// instanceRole returns the machine's keys, or nil. It is nil if there are others.
	instanceRole func() *credentials.Credentials

	mutex   sync.Mutex
	clients map[string]*client // by bucket
}

// client is the way to one bucket.
type client struct {
	*minio.Core
	options   minio.Options
	anonymous bool
}

// connect reads from the environment, and then from its profile, what access does not say.
func connect(transport http.RoundTripper, access spec.S3Access) (*buckets, error) {
	account, err := loadAccount(transport, access)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(access.Endpoint, account.endpoint("s3"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, diag.Errorf(diag.UsageError, "the S3 endpoint is not a URL like https://host:port").Hintf(changeEndpoint)
	}
	b := &buckets{endpoint: endpoint, clients: map[string]*client{}}
	b.options = minio.Options{Secure: endpoint.Scheme == "https", Transport: transport, MaxRetries: attempts, Region: account.region()}
	if b.options.Creds, err = account.keys(); b.options.Creds == nil {
		b.instanceRole = sync.OnceValue(account.instanceRole)
	}
	return b, err
}

const changeEndpoint = "change AWS_ENDPOINT_URL, or the profile's endpoint_url"

func (b *buckets) newClient(options minio.Options) (_ *client, err error) {
	c := &client{options: options, anonymous: options.Creds == nil}
	if c.anonymous {
		options.Creds = credentials.NewStatic("", "", "", credentials.SignatureAnonymous)
	}
	if c.Core, err = minio.NewCore(b.endpoint.Host, &options); err != nil {
		return nil, diag.Errorf(diag.UsageError, "the S3 endpoint cannot be used: %v", err).Hintf(changeEndpoint)
	}
	return c, nil
}

// do makes a request, and again if the reply names another region, or refuses access without keys to a machine that has a role.
// So a public bucket never waits for that look-up.
func (o object) do(request func(*minio.Core) error) (err error) {
	o.mutex.Lock()
	if o.clients[o.bucket] == nil {
		o.clients[o.bucket], err = o.newClient(o.options)
	}
	c := o.clients[o.bucket]
	o.mutex.Unlock()
	for changes := 0; err == nil; changes++ {
		err = request(c.Core)
		reply, _ := errors.AsType[minio.ErrorResponse](err)
		options := c.options
		switch {
		case changes == 2:
			return c.explain(err)
		case reply.Region != "" && reply.Region != options.Region && (reply.StatusCode/100 == 3 || reply.StatusCode == http.StatusBadRequest):
			options.Region = reply.Region
		case reply.StatusCode == http.StatusForbidden && c.anonymous && o.instanceRole() != nil:
			options.Creds = o.instanceRole()
		default:
			return c.explain(err)
		}
		o.mutex.Lock()
		c, err = o.newClient(options)
		o.clients[o.bucket] = c
		o.mutex.Unlock()
	}
	return err
}

// object is a key, or the start of some, in a bucket.
type object struct {
	*buckets
	bucket, key string
}

type connector func() (*buckets, error)

func (connect connector) locate(path string) (object, error) {
	bucket, key, _ := strings.Cut(path[len(s3Scheme):], "/")
	if s3utils.CheckValidBucketName(bucket) != nil || strings.Contains(bucket, ":") {
		return object{}, diag.Errorf(diag.UsageError, "this does not name a bucket").In(Shown(path)).Hintf("write s3://BUCKET/KEY")
	}
	b, err := connect()
	return object{b, bucket, key}, err
}

func (o object) isPrefix() bool { return o.key == "" || strings.HasSuffix(o.key, "/") }

// explain turns the library's error, which comes after its own retries, into one that quotes no address.
func (c *client) explain(err error) error {
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok && reply.StatusCode != 0 {
		reason := strings.TrimSuffix(cmp.Or(reply.Message, reply.Code), ".")
		switch {
		case reply.StatusCode == http.StatusRequestedRangeNotSatisfiable:
			return errNoRange
		case reply.StatusCode == http.StatusForbidden && c.anonymous:
			reason += "; no keys were found, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
		}
		return refusal{reply.StatusCode, reason}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func (p *Places) openObject(ctx context.Context, path string) (*Input, error) {
	o, err := p.reading.locate(path)
	if err != nil {
		return nil, err
	}
	return p.openRemote(ctx, path, func(ctx context.Context, from, to int64) (body io.ReadCloser, header http.Header, err error) {
		var options minio.GetObjectOptions
		if to > 0 {
			options.Set("Range", fmt.Sprintf("bytes=%d-%d", from, to-1))
		}
		err = o.do(func(c *minio.Core) (err error) {
			body, _, header, err = c.GetObject(ctx, o.bucket, o.key, options)
			return err
		})
		return body, header, err
	})
}

// list passes visit each key that starts with o's, until it returns false.
func (o object) list(ctx context.Context, visit func(key string) bool) error {
	var last string
	return o.do(func(c *minio.Core) error {
		for entry := range c.ListObjectsIter(ctx, o.bucket, minio.ListObjectsOptions{Prefix: o.key, Recursive: true, StartAfter: last}) {
			if entry.Err != nil {
				return entry.Err
			}
			// A key that ends in a slash only marks a folder.
			if last = entry.Key; strings.HasPrefix(entry.Key, o.key) && !strings.HasSuffix(entry.Key, "/") && !visit(entry.Key) {
				break
			}
		}
		return ctx.Err()
	})
}

// findInBucket takes a path for an object, else for a folder, else for a glob.
func (p *Places) findInBucket(ctx context.Context, path string) (*Input, []Member, error) {
	o, err := p.reading.locate(path)
	if err != nil {
		return nil, nil, err
	}
	var in *Input
	var missing error
	if !o.isPrefix() {
		// An empty object may be no more than the mark of a folder.
		if in, missing = p.openObject(ctx, path); missing == nil && in.size > 0 {
			return p.admit(in, o.bucket, "/"+o.key, o.look(ctx))
		}
		// A policy may allow what is below a key, and not the key itself.
		if missing != nil && !errors.Is(missing, fs.ErrNotExist) && !errors.Is(missing, fs.ErrPermission) {
			return nil, nil, missing
		}
	}
	files := wholeFolder(path)
	err = o.gather(ctx, &files)
	// Only a listing that is empty or forbidden leaves the other meanings open. One that failed may have had files.
	noFolder := len(files.found) == 0 && files.tables == nil && (err == nil || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist))
	if in != nil && noFolder {
		return in, nil, nil
	} else if in != nil {
		in.Close()
	}
	if noFolder && isGlob(o.key) {
		if files, err = parseGlob(path); err != nil {
			return nil, nil, err
		}
		err = o.gather(ctx, &files)
	} else if noFolder && missing != nil {
		return nil, nil, missing
	}
	if err == nil {
		err = o.lookAround(ctx, &files)
	}
	if err != nil {
		return nil, nil, failure("read", path, err)
	}
	members, err := p.membersOf(&files, path)
	return nil, members, err
}

// gather offers a selection the objects that may match it.
func (o object) gather(ctx context.Context, files *selection) error {
	base := files.base[len(s3Scheme)+len(o.bucket)+1:]
	if o.key = base; len(files.pattern) > 0 {
		o.key += files.pattern[0][:max(strings.IndexAny(files.pattern[0], wildcards+`\`), 0)]
	}
	return o.list(ctx, func(key string) bool {
		files.offer(key[len(base):])
		return files.tables[""] == "" // whose log says the rest
	})
}

// lookAround is selection.lookAround in the bucket, but for what gather has seen.
func (o object) lookAround(ctx context.Context, files *selection) error {
	base := files.base[len(s3Scheme)+len(o.bucket):]
	return files.lookAround(base, func(path string, visit func(string) bool) error {
		if strings.HasPrefix(path, base) && (len(files.pattern) == 0 || strings.IndexAny(files.pattern[0], wildcards) == 0) {
			return nil
		}
		return o.look(ctx)(path, visit)
	})
}

// look takes keys with a slash before them.
func (o object) look(ctx context.Context) look {
	return func(path string, visit func(string) bool) error {
		o.key = path[1:]
		return o.list(ctx, func(key string) bool {
			name, below := strings.CutPrefix(key[len(o.key):], "/")
			return !below && name != "" || visit(name)
		})
	}
}
