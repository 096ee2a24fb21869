package storage

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

// fakeBucket is as much of S3 as shows what an upload leaves behind.
type fakeBucket struct {
	mutex            sync.Mutex
	objects, uploads map[string]string
	refused          string // a method, a key and the first name in a query
	latest           http.Header
	busy             bool // too much so to list
}

func (b *fakeBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	key, query := strings.TrimPrefix(r.URL.Path, "/bucket/"), r.URL.Query()
	b.latest = r.Header
	w.Header().Set("Etag", `"tag"`)
	content, exists := b.objects[key]
	switch {
	case b.refused != "" && strings.HasPrefix(r.Method+" "+key+" "+r.URL.RawQuery, b.refused):
		w.WriteHeader(http.StatusForbidden)
	case query.Has("list-type") && b.busy:
		w.WriteHeader(http.StatusServiceUnavailable)
	case query.Has("list-type"):
		listing := ""
		for key := range b.objects {
			if strings.HasPrefix(key, query.Get("prefix")) {
				listing += "<Contents><Key>" + key + "</Key></Contents>"
			}
		}
		_, _ = fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", listing)
	case query.Has("uploads"):
		b.uploads[key] = ""
		_, _ = io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case r.Method == http.MethodPut:
		part, _ := io.ReadAll(r.Body)
		b.uploads[key] += string(part)
	case r.Method == http.MethodPost:
		b.objects[key] = b.uploads[key]
		delete(b.uploads, key)
		_, _ = io.WriteString(w, "<CompleteMultipartUploadResult><Bucket>bucket</Bucket></CompleteMultipartUploadResult>")
	case r.Method == http.MethodDelete:
		delete(map[bool]map[string]string{true: b.uploads, false: b.objects}[query.Has("uploadId")], key)
		w.WriteHeader(http.StatusNoContent)
	case exists:
		serve(w, r, []byte(content))
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func startBucket(t *testing.T, objects map[string]string) (*fakeBucket, *Places) {
	bucket := &fakeBucket{objects: objects, uploads: map[string]string{}}
	server := httptest.NewTLSServer(bucket)
	for _, name := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE",
		"AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
		"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
	t.Setenv("AWS_REGION", "eu-north-1")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	return bucket, placesFor(t, server)
}

func writeFolder(ctx context.Context, places *Places, beforeCommit func()) error {
	folder, err := places.CreateFolder(ctx, "s3://bucket/out", true, nil)
	if err != nil {
		return err
	}
	defer folder.Discard()
	for _, name := range []string{"k=1/a", "k=2/a"} {
		file, err := folder.Add(name)
		if err != nil {
			return err
		}
		if _, err = file.Write([]byte("new")); err == nil {
			err = file.Seal()
		}
		if file.Discard(); err != nil {
			return err
		}
	}
	beforeCommit()
	return Commit(ctx, folder)
}

func TestUploadAppearsWholeOrNotAtAll(t *testing.T) {
	for _, refused := range []string{"", "cancel", "POST out/k=2/a uploads", "PUT out/k=2/a", "POST out/k=2/a uploadId"} {
		old := map[string]string{"out/stale": "old", "outside": "old"}
		bucket, places := startBucket(t, maps.Clone(old))
		bucket.refused = refused
		ctx, cancel := context.WithCancel(t.Context())
		err := writeFolder(ctx, places, func() {
			if !maps.Equal(bucket.objects, old) {
				t.Errorf("before the commit, the bucket has %v", bucket.objects)
			}
			if refused == "cancel" {
				cancel()
			}
		})
		cancel()
		want := old
		if refused == "" {
			want = map[string]string{"out/k=1/a": "new", "out/k=2/a": "new", "outside": "old"}
		}
		if (err == nil) != (refused == "") || !maps.Equal(bucket.objects, want) || len(bucket.uploads) > 0 {
			t.Errorf("with %q refused: %v, leaving %v and the uploads %v", refused, err, bucket.objects, bucket.uploads)
		}
	}
}

func TestFindInBucket(t *testing.T) {
	_, places := startBucket(t, map[string]string{"t/b.csv": "b", "t/k=1/a.csv": "a", "t/_SUCCESS": "", "t/mark/": "", "tt.csv": "c", "t*": "d"})
	for path, want := range map[string][]string{
		"t": {"t/b.csv", "t/k=1/a.csv"}, "t/": {"t/b.csv", "t/k=1/a.csv"}, "t/*.csv": {"t/b.csv"}, "**/[at]*.csv": {"t/k=1/a.csv", "tt.csv"}, "t*": nil,
	} {
		in, members, err := places.Find(t.Context(), "s3://bucket/"+path)
		if in != nil {
			in.Close()
		}
		if err != nil || !slices.EqualFunc(members, want, func(m Member, key string) bool { return m.Path == "s3://bucket/"+key }) {
			t.Errorf("%s gives %v, %v", path, members, err)
		}
	}
}

func TestAFailedListingIsNotAMissingFolder(t *testing.T) {
	bucket, places := startBucket(t, map[string]string{"t/a.csv": "a", "marked": "", "marked/a.csv": "a"})
	bucket.busy = true
	for _, path := range []string{"t", "marked"} {
		if _, _, err := places.Find(t.Context(), "s3://bucket/"+path); err == nil || !strings.Contains(err.Error(), "503") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestTablesWithLogsInABucket(t *testing.T) {
	_, places := startBucket(t, map[string]string{
		"lake/d/_delta_log/0.json": "x", "lake/d/k=1/part-1": "x", "lake/d/part-2": "x", "lake/i/metadata/v1.metadata.json": "x", "lake/i/data/k=1/a": "x",
		"lake/h/2024/.hoodie_partition_metadata": "x", "lake/h/2024/a": "x", "lake/plain/a": "x", "lake/plain/_b.csv": "x",
		"lake/plain/_old/c.csv": "x", "lake/plain/_temporary/d.csv": "x", "lake/plain/metadata/a.json": "x",
	})
	for path, want := range map[string]string{
		"lake": "lake/d/: the files belong to a Delta", "lake/d": "Delta", "lake/d/k=1": "Delta", "lake/d/part-*": "Delta", "lake/*/part-*": "Delta",
		"lake/i/": "Iceberg", "lake/i/data/k=1/*": "Iceberg", "lake/h": "Hudi", "lake/h/2024/a*": "Hudi", "lake/plain": "", "lake/*/a": "",
	} {
		if _, _, err := places.Find(t.Context(), "s3://bucket/"+path); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if got := slices.Sorted(slices.Values(places.TakePassedOver())); !slices.Equal(got, []string{"s3://bucket/lake/plain/_b.csv", "s3://bucket/lake/plain/_old/c.csv"}) {
		t.Errorf("passed over %q", got)
	}
	for _, path := range []string{"s3://bucket/lake/d/part-2", "s3://bucket/lake/plain/a"} {
		in, _, err := places.Find(t.Context(), path)
		if err != nil {
			t.Fatalf("one file of a table: %v", err)
		}
		in.Close()
	}
	if _, _, err := places.Find(t.Context(), "s3://bucket/lake/d/k=1/part-1"); err == nil || !strings.Contains(err.Error(), "Delta") {
		t.Errorf("a second file of that table: %v", err)
	}
}

func TestKeysComeFromTheEnvironment(t *testing.T) {
	for want, settings := range map[string][]string{
		"":             nil,
		"variable/tok": {"AWS_ACCESS_KEY_ID", "variable", "AWS_SECRET_ACCESS_KEY", "s", "AWS_SESSION_TOKEN", "tok", "AWS_PROFILE", "work"},
		"profile/":     {"AWS_PROFILE", "work"},
	} {
		bucket, places := startBucket(t, map[string]string{"a": "content"})
		if err := os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte("[work]\naws_access_key_id=profile\naws_secret_access_key=s\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		for pair := range slices.Chunk(settings, 2) {
			t.Setenv(pair[0], pair[1])
		}
		if got, err := readAll(t.Context(), places, "s3://bucket/a"); string(got) != "content" {
			t.Fatal(err)
		}
		signed := strings.TrimPrefix(bucket.latest.Get("Authorization"), "AWS4-HMAC-SHA256 Credential=")
		if got := signed[:strings.Index(signed, "/")+1] + bucket.latest.Get("X-Amz-Security-Token"); got != want || (want != "") != strings.Contains(signed, "/eu-north-1/") {
			t.Errorf("signed as %q, want %q", signed, want)
		}
	}
}

func TestReadingAndWritingHaveTheirOwnAccess(t *testing.T) {
	bucket, places := startBucket(t, map[string]string{"in": "rows"})
	var asked url.Values
	tokens := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		asked = r.PostForm
		_, _ = io.WriteString(w, `<AssumeRoleResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleResult><Credentials>
			<AccessKeyId>LENT</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>token</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	}))
	defer tokens.Close()
	t.Setenv("AWS_ENDPOINT_URL_STS", tokens.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "OWN")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	places.store.S3 = spec.S3{Output: spec.S3Access{Region: "us-west-2", Role: "arn:aws:iam::1:role/writer"}}
	signedBy := func(key, region string) {
		t.Helper()
		if signature := bucket.latest.Get("Authorization"); !strings.Contains(signature, "Credential="+key+"/") || !strings.Contains(signature, region) {
			t.Errorf("the signature %q is not of %s in %s", signature, key, region)
		}
	}
	in, _, err := places.Find(t.Context(), "s3://bucket/in")
	if err != nil {
		t.Fatal(err)
	}
	in.Close()
	signedBy("OWN", "eu-north-1")
	out, err := places.Create(t.Context(), "s3://bucket/out", true)
	if err == nil {
		err = Commit(t.Context(), out)
	}
	if signedBy("LENT", "us-west-2"); err != nil || asked.Get("RoleArn") != "arn:aws:iam::1:role/writer" {
		t.Errorf("asked for %v, and got %v", asked, err)
	}
}

func TestAProcessWaitsForItsRunToTakeBackAnUpload(t *testing.T) {
	_, places := startBucket(t, map[string]string{})
	files := new(Tidy)
	places.store.FS = files
	out, err := places.Create(t.Context(), "s3://bucket/out", true)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Discard()
	if files.Abandon() {
		t.Error("the process may end, and leave the upload")
	}
}
