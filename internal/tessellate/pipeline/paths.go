package pipeline

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
)

// isLocal reports whether a path is no URI, and not a standard stream.
func isLocal(path string) bool {
	scheme, _, hasColon := strings.Cut(path, ":")
	isURI := storage.IsURL(path) || hasColon && slices.Contains([]string{"file", "hdfs", "sqlite"}, scheme)
	return path != verb.StandardStream && !isURI
}

// from returns a path as it is reached from a folder. A slash at its end stays.
func from(folder, path string) string {
	if folder == "." || path == "" || !isLocal(path) || filepath.IsAbs(path) {
		return path
	}
	joined := filepath.Join(folder, path)
	if strings.HasSuffix(path, "/") {
		joined += "/"
	}
	return joined
}

// pathOf returns the path or URL that a path or URI stands for.
func pathOf(n *node, uri string) (string, error) {
	scheme, rest, _ := strings.Cut(uri, ":")
	switch {
	case uri == "":
		return "", n.errorf("a path cannot be empty")
	case isLocal(uri) || uri == verb.StandardStream || storage.IsServer(uri) || slices.Contains(protocols[1:], strings.ToLower(scheme)):
		return uri, nil
	case scheme != "file":
		return "", n.errorf("Tenon cannot reach %s: paths", scheme).Hintf("the protocols are %s", strings.Join(protocols, ", "))
	}
	if below, hasHost := strings.CutPrefix(rest, "//"); hasHost {
		host, _, _ := strings.Cut(below, "/")
		if filepath.VolumeName(host) != "" {
			host = ""
		} else if host != "" && host != "localhost" {
			return "", n.errorf("%q names the host %q, and not a file here", uri, host).Hintf("write file:///PATH, or the path alone")
		}
		rest = below[len(host):]
	}
	if plain, err := url.PathUnescape(rest); err == nil {
		rest = plain
	}
	if onDrive := strings.TrimPrefix(rest, "/"); filepath.VolumeName(onDrive) != "" {
		rest = onDrive
	}
	return rest, nil
}

var protocols = []string{"file", "s3", "https", "http"}
