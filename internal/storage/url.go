package storage

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/diag"
)

// This file tells URLs from paths, and keeps their secrets out of messages.

// lazyRegexp compiles a pattern when it is first used, and not as every program starts.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// schemePattern takes one letter for a drive. One slash is enough, as in dbfs:/mnt, or in a URL that was cleaned as a path.
const schemePattern = `(?:jdbc:|odbc:)?[A-Za-z][A-Za-z0-9+.-]+:/`

var (
	urlStart = lazyRegexp("^" + schemePattern + "/?")
	// urlInText ends at the closing quote if it follows one, and else at a space.
	urlInText = lazyRegexp(`"` + schemePattern + `(\\.|[^"\\])*|` + schemePattern + "\\S*[^\\s:;,)`'\"]")
)

func hasScheme(path, scheme string) bool {
	return len(path) >= len(scheme) && strings.EqualFold(path[:len(scheme)], scheme)
}

func isWeb(path string) bool { return hasScheme(path, "https://") || hasScheme(path, "http://") }
func isS3(path string) bool  { return hasScheme(path, s3Scheme) }

var serverSchemes = []string{"postgres://", "postgresql://", "mysql://"}

// IsServer reports whether a path is the URL of a database.
func IsServer(path string) bool {
	return slices.ContainsFunc(serverSchemes, func(scheme string) bool { return hasScheme(path, scheme) })
}

// ParseServer reads a database's URL. It refuses one in which an @ comes after the host, since what comes before that may be a password.
func ParseServer(path string) (*url.URL, bool) {
	address, err := url.Parse(path)
	_, rest, _ := strings.Cut(path, "//")
	if end := strings.IndexAny(rest, "/?#"); err != nil || end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, false
	}
	return address, true
}

// withoutPassword returns a database's URL with all else that it says.
func withoutPassword(path string) string {
	address, ok := ParseServer(path)
	if !ok {
		return urlStart().FindString(path) + "…"
	}
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	query := address.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return strings.Contains(strings.ToLower(name), "password") })
	address.RawQuery, address.Fragment = query.Encode(), ""
	if _, table, ok := strings.Cut(path, "#"); ok {
		return address.String() + "#" + table
	}
	return address.String()
}

var serverInText = lazyRegexp(`(?i)'(postgres(ql)?|mysql)://(''|[^'])*|"(postgres(ql)?|mysql)://(""|[^"])*|(postgres(ql)?|mysql)://.*`)

// WithoutPasswords takes a path, a flag's value or a statement, and leaves the passwords out of the databases' URLs in it.
func WithoutPasswords(text string) string {
	return serverInText().ReplaceAllStringFunc(text, func(found string) string {
		address := strings.TrimLeft(found, `'"`)
		return found[:len(found)-len(address)] + withoutPassword(address)
	})
}

// IsURL reports whether a path begins with a scheme, be that one that Tenon knows or not.
func IsURL(path string) bool { return urlStart().MatchString(path) }

// checkLocal refuses a URL, which the file system would take for a folder with a colon in its name.
func checkLocal(path string) error {
	start := urlStart().FindString(path)
	if start == "" {
		return nil
	}
	return diag.Errorf(diag.UsageError, "Tenon cannot reach %s addresses", start).In(Shown(path)).
		Hintf("it reads s3://, postgres://, mysql://, https:// and http://, and writes the first three; for a folder of this name, put ./ before it")
}

// Shown returns a path as messages give it: without the user, the query and the fragment of a URL, which may be secret.
// In a bucket, ? is a wildcard and # is part of a key. A database loses only its password.
func Shown(path string) string {
	if IsServer(path) {
		return withoutPassword(path)
	}
	start := urlStart().FindString(path)
	host, _, _ := strings.Cut(path[len(start):], "/")
	switch address, err := url.Parse("https://" + path[len(start):]); {
	case start == "" || isS3(path) && !strings.ContainsAny(host, ":@?"):
		return path
	case err != nil || isS3(path):
		return start + "…"
	default:
		return start + address.Host + address.EscapedPath()
	}
}

// bucketQuery is what only a query would be at the end of a key, as in a.csv?versionId=7.
var bucketQuery = lazyRegexp(`\?[A-Za-z][\w-]+=.*`)

// These find the secrets of a URL that lacks its scheme, or has been cut up as a flag's value.
var (
	looseQuery    = lazyRegexp(`([^\s"])\?[\w.%~&-]+=(` + "[^\\s\"]*[^\\s:;,)`'\"])?")
	loosePassword = lazyRegexp(`[\w.%~+-]+:[^\s/"]+@([\w.-]+(/|:\d))`)
)

// Redact returns a message with the secrets of its URLs left out, since a URL may be given wherever a word is wanted.
func Redact(message string) string {
	if !strings.ContainsAny(message, "@?#…") { // as most lack, the summary of a join among them
		return message
	}
	message = urlInText().ReplaceAllStringFunc(message, func(found string) string {
		address := strings.TrimPrefix(found, `"`)
		if !strings.ContainsAny(address, "@?#") && !strings.HasSuffix(address, "…") { // a quote may be cut off before its @
			return found
		}
		return found[:len(found)-len(address)] + bucketQuery().ReplaceAllString(Shown(address), "")
	})
	return loosePassword().ReplaceAllString(looseQuery().ReplaceAllString(message, "$1?…"), "…@$1")
}
