package storage

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/spec"
)

// oneHost lets no request go to any but a test's own server.
type oneHost struct {
	http.RoundTripper
	host string
}

func (o oneHost) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != o.host {
		return nil, fmt.Errorf("a request was meant for %s", r.URL.Host)
	}
	return o.RoundTripper.RoundTrip(r)
}

// signer returns the key and the region of a request.
func signer(r *http.Request) string {
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	parts := strings.Split(scope+"//", "/")
	return parts[0] + " " + parts[2]
}

func TestProfiles(t *testing.T) {
	const (
		own  = "aws_access_key_id = OWN\naws_secret_access_key = s\n"
		here = "endpoint_url = URL\nregion = home\n"
	)
	work, variables := []string{"AWS_PROFILE", "work"}, []string{"AWS_ACCESS_KEY_ID", "SET", "AWS_SECRET_ACCESS_KEY", "s"}
	for _, c := range []struct {
		config, credentials string
		environment         []string
		want                string
	}{
		{"[default]\n" + here, "[default]\n" + own, nil, "OWN home"},
		{"[default]\n" + here, "", variables, "SET home"},
		{"[default]\nregion = other\n[profile work]\n" + here, "[work]\n" + own, work, "OWN home"},
		{"", "[work]\n" + own + here, work, "OWN home"},
		{"[default]\n" + here + own, "", []string{"AWS_REGION", "set"}, "OWN set"},
		{"[default]\nendpoint_url = bad\nregion = home\n" + own, "", []string{"AWS_ENDPOINT_URL", "URL"}, "OWN home"},
		{"[default]\nservices = mine\nendpoint_url = bad\nregion = home\n" + own + "[services mine]\ns3 =\n  endpoint_url = URL\n", "", nil, "OWN home"},
		{"[default]\nregion = home\ns3 =\n  endpoint_url = URL\n", "[default]\n" + own, nil, "OWN home"},
		{"[profile work]\nrole_arn = A\nsource_profile = base\nexternal_id = X\n" + here, "[base]\n" + own, work, "OWN>AX home"},
		{"[default]\nrole_arn = A\nsource_profile = default\n" + here, "[default]\n" + own, nil, "OWN>A home"},
		{"[profile work]\nrole_arn = B\nsource_profile = a\n" + here + "[profile a]\nrole_arn = A\nsource_profile = base\n", "[base]\n" + own, work, "OWN>A>B home"},
		{"[default]\nrole_arn = A\ncredential_source = Environment\n" + here, "", variables, "SET>A home"},
		{"[default]\nrole_arn = A\nsource_profile = base\n" + here, "[base]\n" + own, variables, "has a role_arn, and AWS_ACCESS_KEY_ID"},
		{"[default]\nrole_arn = A\n" + here + own, "", nil, `role_arn of the AWS profile "default" has no source`},
		{"[default]\nrole_arn = A\ncredential_source = Ec2InstanceMetadata\n" + here, "", nil, "cannot be assumed without keys"},
		{"[default]\nrole_arn = A\nsource_profile = default\nmfa_serial = 1\n" + here + own, "", nil, "mfa_serial"},
		{"[default]\nrole_arn = A\nsource_profile = a\n" + here + "[profile a]\nrole_arn = B\nsource_profile = default\n", "", nil, "depends on itself"},
		{"[default]\nrole_arn = A\nsource_profile = lost\n" + here, "", nil, `"lost" gives no keys`},
		{"[default]\n" + here, "", slices.Concat(work, variables), `"work" gives no keys`},
		{"[default]\nHIDDEN\n" + here, "", variables, "not a file of AWS's settings"},
	} {
		startBucket(t, nil)
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if key, _, _ := strings.Cut(signer(r), " "); r.Method == http.MethodPost {
				_, _ = fmt.Fprintf(w, `<AssumeRoleResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleResult><Credentials>
					<AccessKeyId>%s&gt;%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey><Expiration>2999-01-01T00:00:00Z</Expiration>
					</Credentials></AssumeRoleResult></AssumeRoleResponse>`, key, r.FormValue("RoleArn")+r.FormValue("ExternalId"))
				return
			}
			serve(w, r, []byte(signer(r)))
		}))
		for pair := range slices.Chunk(append([]string{"AWS_ENDPOINT_URL_S3", "", "AWS_REGION", ""}, c.environment...), 2) {
			t.Setenv(pair[0], strings.ReplaceAll(pair[1], "URL", server.URL))
		}
		must(t, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte(strings.ReplaceAll(c.config, "URL", server.URL)), 0o600))
		must(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte(strings.ReplaceAll(c.credentials, "URL", server.URL)), 0o600))
		places := placesFor(t, server)
		places.web = oneHost{places.web, server.Listener.Addr().String()}
		content, err := readAll(t.Context(), places, "s3://bucket/a")
		if string(content) != c.want && (err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "HIDDEN")) {
			t.Errorf("%q: got %q and %v, want %q", c.config, content, err, c.want)
		}
	}
}

func TestAProfileTravelsToOtherMachines(t *testing.T) {
	startBucket(t, nil)
	t.Setenv("AWS_ENDPOINT_URL_S3", "")
	t.Setenv("AWS_REGION", "")
	must(t, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte("[default]\nendpoint_url = http://127.0.0.1:9\nregion = home\nrole_arn = A\n"), 0o600))
	want := spec.S3Access{Endpoint: "http://127.0.0.1:9", Region: "home", Role: "A"}
	if got := WithProfile(spec.S3{Output: spec.S3Access{Region: "given"}}); got.Input != want || got.Output.Region != "given" {
		t.Errorf("got %+v", got)
	}
}

func TestKeysThatAPlatformGives(t *testing.T) {
	const expiry = "2999-01-01T00:00:00Z"
	token := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(token, []byte("WEB"), 0o600))
	instance := []string{"AWS_EC2_METADATA_DISABLED", "", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "URL"}
	for _, c := range []struct {
		environment       []string
		config, key, want string
		lookUps           int32
	}{
		{[]string{"AWS_WEB_IDENTITY_TOKEN_FILE", token, "AWS_ROLE_ARN", "A"}, "", "private", "WEB", 0},
		{nil, "[default]\nrole_arn = A\nweb_identity_token_file = " + token, "private", "WEB", 0},
		{slices.Concat(instance, []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI", "URL/container"}), "", "private", "CONTAINER", 0},
		{instance, "", "private", "INSTANCE", 1},
		{instance, "", "public", "", 0},
		{slices.Concat(instance, []string{"AWS_EC2_METADATA_DISABLED", "true"}), "", "private", "no keys were found", 0},
	} {
		startBucket(t, nil)
		var lookUps atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch key, _, _ := strings.Cut(signer(r), " "); {
			case r.Method == http.MethodPost:
				_, _ = fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
					<AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey><Expiration>%s</Expiration>
					</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, r.FormValue("WebIdentityToken"), expiry)
			case r.URL.Path == "/latest/api/token":
				lookUps.Add(1)
			case strings.HasSuffix(r.URL.Path, "/security-credentials/"):
				_, _ = io.WriteString(w, "instance")
			case !strings.HasPrefix(r.URL.Path, "/bucket"):
				_, _ = fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "s", "Expiration": %q}`, strings.ToUpper(path.Base(r.URL.Path)), expiry)
			case key == "" && r.URL.Path != "/bucket/public":
				w.WriteHeader(http.StatusForbidden)
			default:
				serve(w, r, []byte(key+"."))
			}
		}))
		for pair := range slices.Chunk(append([]string{"AWS_ENDPOINT_URL_S3", "", "AWS_ENDPOINT_URL", "URL"}, c.environment...), 2) {
			t.Setenv(pair[0], strings.Replace(pair[1], "URL", server.URL, 1))
		}
		must(t, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte(c.config), 0o600))
		content, err := readAll(t.Context(), placesFor(t, server), "s3://bucket/"+c.key)
		if string(content) != c.want+"." && (err == nil || c.want == "" || !strings.Contains(err.Error(), c.want)) || lookUps.Load() != c.lookUps {
			t.Errorf("%v: got %q and %v after %d look-ups, want %q", c.environment, content, err, lookUps.Load(), c.want)
		}
	}
}

func TestABucketIsFollowedAndWaitedFor(t *testing.T) {
	bucket, _ := startBucket(t, map[string]string{"t/a": "content"})
	var slowed atomic.Bool
	var checksum atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(signer(r), " us-west-2"):
			w.Header().Set("X-Amz-Bucket-Region", "us-west-2")
			w.WriteHeader(http.StatusMovedPermanently)
		case r.URL.Path == "/bucket/t":
			w.WriteHeader(http.StatusForbidden)
		case !slowed.Swap(true):
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method == http.MethodPut:
			checksum.Store(r.Header.Get("Content-Md5"))
			fallthrough
		default:
			bucket.ServeHTTP(w, r)
		}
	}))
	t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "KEY")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	places, start := placesFor(t, server), time.Now()
	if _, members, err := places.Find(t.Context(), "s3://bucket/t"); err != nil || len(members) != 1 || time.Since(start) < time.Second {
		t.Errorf("found %v and %v after %v", members, err, time.Since(start))
	}
	must(t, writeFolder(t.Context(), places, func() {}))
	if sum := md5.Sum([]byte("new")); checksum.Load() != base64.StdEncoding.EncodeToString(sum[:]) {
		t.Errorf("a part had the checksum %v", checksum.Load())
	}
}
