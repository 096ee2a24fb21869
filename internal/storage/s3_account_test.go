package storage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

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
		{"[default]\nrole_arn = A\ncredential_source = Ec2InstanceMetadata\n" + here, "", nil, "has no source"},
		{"[default]\nrole_arn = A\nsource_profile = default\nmfa_serial = 1\n" + here + own, "", nil, "mfa_serial"},
		{"[default]\nrole_arn = A\nsource_profile = a\n" + here + "[profile a]\nrole_arn = B\nsource_profile = default\n", "", nil, "depends on itself"},
		{"[default]\nrole_arn = A\nsource_profile = lost\n" + here, "", nil, `"lost" gives no keys`},
		{"[default]\n" + here, "", slices.Concat(work, variables), `"work" gives no keys`},
		{"[default]\nSECRET\n" + here, "", variables, "not a file of AWS's settings"},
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
		if string(content) != c.want && (err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET")) {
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
