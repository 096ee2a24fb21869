package storage

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

// listingBucket adds to a fakeBucket a list of its uploads, and several for one key. Each has the key "KEY ID" there.
type listingBucket struct {
	*fakeBucket
	started   int
	completed []string
}

func (b *listingBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, query := strings.TrimPrefix(r.URL.Path, "/bucket/"), r.URL.Query()
	if query.Has("uploadId") && r.Method != http.MethodPost {
		r.URL.Path += " " + query.Get("uploadId")
	}
	if !query.Has("uploads") && r.Method != http.MethodPost {
		b.fakeBucket.ServeHTTP(w, r)
		return
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch upload := key + " " + query.Get("uploadId"); {
	case r.Method == http.MethodGet:
		listing := ""
		for upload := range b.uploads {
			key, id, _ := strings.Cut(upload, " ")
			listing += "<Upload><Key>" + key + "</Key><UploadId>" + id + "</UploadId></Upload>"
		}
		_, _ = fmt.Fprintf(w, "<ListMultipartUploadsResult>%s</ListMultipartUploadsResult>", listing)
	case query.Has("uploads"):
		b.started++
		b.uploads[fmt.Sprint(key, " ", b.started)] = ""
		_, _ = fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%d</UploadId></InitiateMultipartUploadResult>", b.started)
	default:
		if _, vouched := b.objects["out/_SUCCESS"]; !vouched {
			b.completed = append(b.completed, key)
		}
		b.objects[key] = b.uploads[upload]
		delete(b.uploads, upload)
		_, _ = fmt.Fprint(w, "<CompleteMultipartUploadResult><Bucket>bucket</Bucket></CompleteMultipartUploadResult>")
	}
}

func TestStagingInABucket(t *testing.T) {
	for _, publishes := range []bool{false, true} {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		want := map[string]string{"out/stale": "old", "out/_SUCCESS": ""}
		fake, _ := startBucket(t, maps.Clone(want))
		bucket := &listingBucket{fakeBucket: fake}
		server := httptest.NewTLSServer(bucket)
		t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
		places, ctx := placesFor(t, server), t.Context()

		bucket.uploads["out/part-9 earlier"] = ""
		whole, err := places.CreateFolder(ctx, "s3://bucket/out", true, nil)
		must(err)
		staging, err := places.Stage(ctx, whole.Path, whole, func(name string) bool { return strings.HasPrefix(name, "part-") })
		must(err)
		bucket.uploads["out/another's later"] = ""
		var attempts []spec.StagedFile
		for _, content := range []string{"lost", "won", "late"} {
			file, err := places.CreateStaged(ctx, staging.Place, whole.Path, "k=1/part-0", true)
			must(err)
			_, err = file.Write([]byte(content))
			must(err)
			staged, err := file.HandOver(whole.Path)
			must(err)
			file.Discard()
			attempts = append(attempts, staged)
		}
		if publishes {
			_, err = staging.Publish(ctx, attempts[1:2])
			must(err)
			if want = map[string]string{"out/k=1/part-0": "won", "out/_SUCCESS": ""}; !slices.Equal(bucket.completed, []string{"out/k=1/part-0", "out/_SUCCESS"}) {
				t.Errorf("while there was no _SUCCESS, there appeared %v", bucket.completed)
			}
		}
		staging.Discard()
		if others := map[string]string{"out/part-9 earlier": "", "out/another's later": ""}; !maps.Equal(bucket.objects, want) || !maps.Equal(bucket.uploads, others) {
			t.Errorf("publishing %t leaves %v and the uploads %v", publishes, bucket.objects, bucket.uploads)
		}
	}
}
