package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

type testMeter struct {
	t     *testing.T
	limit int64
	used  atomic.Int64
}

func (m *testMeter) Limit() int64 { return m.limit }

func (m *testMeter) Charge(size int64) error {
	if used := m.used.Add(size); used > m.limit/8 {
		m.t.Errorf("%d bytes are held", used)
	}
	return nil
}

func placesFor(t *testing.T, server *httptest.Server) *Places {
	meter := &testMeter{t: t, limit: 32 << 20}
	places := (&Store{FS: OS{}, TempDir: t.TempDir(), Transport: server.Client().Transport}).Places(meter)
	t.Cleanup(func() {
		places.Close()
		if server.Close(); meter.used.Load() != 0 {
			t.Errorf("%d bytes were not given back", meter.used.Load())
		}
	})
	return places
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func serve(w http.ResponseWriter, r *http.Request, content []byte) {
	http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(content))
}

func readAll(ctx context.Context, places *Places, path string) (content []byte, err error) {
	in, _, err := places.Find(ctx, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	buffer := make([]byte, 100_000)
	for n := len(buffer); n == len(buffer) && err == nil; content = append(content, buffer[:n]...) {
		n, err = in.Fill(ctx, buffer, int64(len(content)))
	}
	return content, err
}

// cutWriter breaks the connection after some bytes of the body.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (w *cutWriter) Write(data []byte) (int, error) {
	n, err := w.ResponseWriter.Write(data[:min(len(data), w.left)])
	if w.left -= n; w.left == 0 {
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestWebServers(t *testing.T) {
	content := noise(700_000)
	encoded := func(coding string) func(http.ResponseWriter, *http.Request, int64) {
		return func(w http.ResponseWriter, _ *http.Request, _ int64) {
			w.Header().Set("Content-Encoding", coding)
			_, _ = w.Write(content)
		}
	}
	for name, c := range map[string]struct {
		handle  func(w http.ResponseWriter, r *http.Request, request int64)
		problem string
	}{
		"ranges":    {handle: func(w http.ResponseWriter, r *http.Request, _ int64) { serve(w, r, content) }},
		"no ranges": {handle: func(w http.ResponseWriter, _ *http.Request, _ int64) { _, _ = w.Write(content) }},
		"redirect": {handle: func(w http.ResponseWriter, r *http.Request, _ int64) {
			if _, password, _ := r.BasicAuth(); r.URL.Path == "/moved" && r.Referer() == "" {
				serve(w, r, content)
			} else if password == "SECRET" && r.URL.RawQuery == "token=SECRET" {
				http.Redirect(w, r, "/moved", http.StatusFound)
			}
		}},
		"flaky": {handle: func(w http.ResponseWriter, r *http.Request, request int64) {
			switch request {
			case 1, 4:
				w.WriteHeader(http.StatusServiceUnavailable)
			case 3:
				serve(&cutWriter{w, 10_000}, r, content)
			default:
				serve(w, r, content)
			}
		}},
		"changed": {problem: "changed while", handle: func(w http.ResponseWriter, r *http.Request, request int64) {
			w.Header().Set("Etag", map[bool]string{true: `"old"`, false: `"new"`}[request < 3])
			serve(w, r, content)
		}},
		"shrunk": {problem: "changed while", handle: func(w http.ResponseWriter, r *http.Request, request int64) {
			serve(w, r, content[:len(content)/int(request*request*request*request)])
		}},
		"cut stream": {problem: "unexpected EOF", handle: func(w http.ResponseWriter, _ *http.Request, _ int64) {
			_, _ = (&cutWriter{w, 200_000}).Write(content)
		}},
		"deflated":      {problem: `Content-Encoding "deflate"`, handle: encoded("deflate")},
		"gzipped twice": {problem: "Content-Encoding", handle: encoded("gzip, gzip")},
		"mislabelled":   {handle: encoded("UTF-8")},
		"missing":       {problem: "404 Not Found", handle: func(w http.ResponseWriter, r *http.Request, _ int64) { http.NotFound(w, r) }},
		"down":          {problem: "after 4 attempts", handle: func(http.ResponseWriter, *http.Request, int64) { panic(http.ErrAbortHandler) }},
		"downgrade": {problem: "less secure", handle: func(w http.ResponseWriter, r *http.Request, _ int64) {
			http.Redirect(w, r, "http://"+r.Host+r.RequestURI, http.StatusFound)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.handle(w, r, requests.Add(1)) }))
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.StartTLS()
			got, err := readAll(t.Context(), placesFor(t, server), strings.Replace(server.URL, "//", "//me:SECRET@", 1)+"/a.csv?token=SECRET")
			switch {
			case c.problem == "" && (err != nil || !bytes.Equal(got, content)):
				t.Fatalf("read %d bytes: %v", len(got), err)
			case c.problem == "":
			case err == nil || !strings.Contains(err.Error(), c.problem) || !strings.HasPrefix(err.Error(), server.URL+"/a.csv: "):
				t.Fatalf("got %v, want %q", err, c.problem)
			case strings.Contains(err.Error(), "SECRET") || errors.Is(err, fs.ErrNotExist) != (name == "missing"):
				t.Fatalf("got %#v", err)
			}
		})
	}
}

func TestUntrustedServer(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	places := (&Store{FS: OS{}}).Places(&testMeter{t: t, limit: 1 << 30})
	if _, err := readAll(t.Context(), places, server.URL); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Fatalf("got %v", err)
	}
}

type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.sent.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

func TestReadAhead(t *testing.T) {
	content := noise(8 << 20)
	var sent atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(countingWriter{w, &sent}, r, content) }))
	places := placesFor(t, server)
	if got, err := readAll(t.Context(), places, server.URL); err != nil || !bytes.Equal(got, content) || sent.Swap(0) != int64(len(content)) {
		t.Fatalf("reading from end to end did not fetch each byte once: %v", err)
	}
	in, _, err := places.Find(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	for offset := 7 << 20; offset > 0; offset -= 1 << 20 {
		for _, size := range []int{256, 50_000} { // a header, and then its page
			got := make([]byte, size)
			if err := in.ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got, content[offset:][:size]) {
				t.Fatalf("at %d: %v", offset, err)
			}
		}
	}
	if sent.Load() > 8*minFetch {
		t.Fatalf("a few pages took %d bytes", sent.Load())
	}
}

func TestCancelWhileWaiting(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Range"), "bytes=0-") {
			serve(w, r, noise(1<<20))
			return
		}
		cancel()
		<-r.Context().Done()
	}))
	if _, err := readAll(ctx, placesFor(t, server), server.URL); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestAReadAfterClosingHoldsNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, noise(1<<20)) }))
	in, _, err := placesFor(t, server).Find(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	if in.Close(); in.ReadAt(make([]byte, 10), 0) == nil {
		t.Fatal("it was read")
	}
}

func TestShown(t *testing.T) {
	for path, want := range map[string]string{
		"a?b#c@d.csv": "a?b#c@d.csv", "s3://b/a?.csv": "s3://b/a?.csv", "s3://id:key@b/a": "s3://…",
		"https://me:key@host/a%20b.csv?sig=key#key": "https://host/a%20b.csv", "https://me:k/ey@host/a": "https://…",
		"abfss://me:key@host/a?sig=key": "abfss://host/a", "https:/me:key@host/a": "https:/host/a", "C:/a?b": "C:/a?b",
	} {
		if got := Shown(path); got != want {
			t.Errorf("%s is shown as %s", path, got)
		}
	}
}

func TestRedact(t *testing.T) {
	for message, want := range map[string]string{
		`"https://me:my key@host/a?b" is not a verb`: `"https://…" is not a verb`, `--x "https://me:keykey…"`: `--x "https://…"`,
		"http://host/a?key: no (see ftp://me:key@host)": "http://host/a: no (see ftp://host)", "s3://b/a.csv?versionId=key: no": "s3://b/a.csv: no",
		"127.0.0.1:9/a.csv?sig=key&b=c: no": "127.0.0.1:9/a.csv?…: no", `"me:key@host/a?raw&sig=key" is`: `"…@host/a?…" is`,
		`"mailto:me@host" in a=? or b?.csv`: `"mailto:me@host" in a=? or b?.csv`,
		"s3://b/k=?/a?.csv: no":             "s3://b/k=?/a?.csv: no", "a URL like https://host:port": "a URL like https://host:port",
	} {
		if got := Redact(message); got != want {
			t.Errorf("%s is shown as %s", message, got)
		}
	}
}
