package storage

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// account is what a run's options, the environment and AWS's shared files say of S3, in that order of precedence.
type account struct {
	access spec.S3Access
	asking *credentials.CredContext
	name   string // of the profile
	// sections has the settings of each "profile NAME" and "services NAME". Those of one service are named as s3.region is.
	sections map[string]map[string]string
}

func loadAccount(transport http.RoundTripper, access spec.S3Access) (*account, error) {
	a := &account{
		access: access, asking: &credentials.CredContext{Client: &http.Client{Transport: transport}},
		name: cmp.Or(os.Getenv("AWS_PROFILE"), "default"), sections: map[string]map[string]string{},
	}
	if err := cmp.Or(a.load("AWS_CONFIG_FILE", "config", ""), a.load("AWS_SHARED_CREDENTIALS_FILE", "credentials", "profile ")); err != nil {
		return nil, err
	}
	if a.name != "default" && a.profile(a.name) == nil {
		return nil, noKeysError(a.name)
	}
	return a, nil
}

func noKeysError(profile string) error {
	return diag.Errorf(diag.UsageError, "the AWS profile %q gives no keys", profile).Hintf("check AWS_PROFILE and the shared credentials file")
}

// load lays a shared file, whose sections lack a prefix, over those before it.
func (a *account) load(variable, usualName, prefix string) error {
	path := os.Getenv(variable)
	if home, err := os.UserHomeDir(); path == "" && err == nil {
		path = filepath.Join(home, ".aws", usualName)
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, path)
	if isOutOfSight(err) {
		return nil
	} else if err != nil { // which is not passed on, since it may quote a line of the file
		return diag.Errorf(diag.UsageError, "this is not a file of AWS's settings").In(path).Hintf("mend it, or change %s", variable)
	}
	for _, section := range file.Sections() {
		name := strings.Join(strings.Fields(prefix+section.Name()), " ")
		if name == "default" {
			name = "profile default"
		}
		settings := map[string]string{}
		maps.Copy(settings, a.sections[name])
		for _, key := range section.Keys() {
			settings[key.Name()] = key.Value()
			for _, nested := range key.NestedValues() {
				inner, value, _ := strings.Cut(nested, "=")
				settings[key.Name()+"."+strings.TrimSpace(inner)] = strings.TrimSpace(value)
			}
		}
		a.sections[name] = settings
	}
	return nil
}

func (a *account) profile(name string) map[string]string {
	return a.sections["profile "+strings.Join(strings.Fields(name), " ")]
}

func (a *account) region() string {
	return cmp.Or(a.access.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), a.profile(a.name)["region"])
}

// endpoint returns the URL that the environment or the profile gives for a service, or "" for AWS's own.
func (a *account) endpoint(service string) string {
	profile, key := a.profile(a.name), service+".endpoint_url"
	if strings.EqualFold(cmp.Or(os.Getenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), profile["ignore_configured_endpoint_urls"]), "true") {
		return ""
	}
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_"+strings.ToUpper(service)), os.Getenv("AWS_ENDPOINT_URL"),
		a.sections["services "+profile["services"]][key], profile[key], profile["endpoint_url"])
}

func (a *account) stsEndpoint() string {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), a.access.Endpoint, a.endpoint("sts"), "https://sts."+cmp.Or(a.region(), "us-east-1")+".amazonaws.com")
}

// keys returns those that sign requests, in AWS's order, or nil if there are none but perhaps the instance's.
func (a *account) keys() (keys *credentials.Credentials, err error) {
	profile := a.profile(a.name)
	switch keys, err = environmentKeys(); {
	case err != nil:
	case keys != nil && profile["role_arn"] != "" && profile["credential_source"] != "Environment":
		err = diag.Errorf(diag.UsageError, "the AWS profile %q has a role_arn, and AWS_ACCESS_KEY_ID gives other keys", a.name).
			Hintf("unset the variables for keys, or set AWS_PROFILE to a profile without a role")
	case keys == nil && os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		keys, err = a.webIdentity(os.Getenv("AWS_ROLE_ARN"), os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"))
	case keys == nil || profile["role_arn"] != "":
		keys, err = a.keysOf(a.name, nil)
	}
	if keys == nil && err == nil {
		keys, err = a.containerRole()
	}
	if err != nil || a.access.Role == "" || a.access.Role == profile["role_arn"] {
		return keys, err
	}
	if keys == nil {
		keys = a.instanceRole()
	}
	return a.assume(keys, map[string]string{"role_arn": a.access.Role})
}

func environmentKeys() (*credentials.Credentials, error) {
	switch id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"); {
	case id != "" && secret != "":
		return credentials.NewStaticV4(id, secret, os.Getenv("AWS_SESSION_TOKEN")), nil
	case id != "" || secret != "":
		return nil, diag.Errorf(diag.UsageError, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set").Hintf("set both, or neither")
	}
	return nil, nil
}

// keysOf returns the keys of a profile, for the roles of some others. A profile that is its own source has keys of its own.
func (a *account) keysOf(name string, askers []string) (keys *credentials.Credentials, err error) {
	profile := a.profile(name)
	if profile["role_arn"] == "" || len(askers) > 0 && (askers[len(askers)-1] == name || profile["aws_access_key_id"] != "") {
		keys = credentials.NewFileAWSCredentials("", name)
		// The cause is not passed on, since it may quote a line of the file.
		if found, err := keys.GetWithContext(a.asking); err == nil && found.AccessKeyID != "" {
			return keys, nil
		} else if askers != nil || profile["sso_session"]+profile["sso_start_url"]+profile["credential_process"] != "" {
			return nil, noKeysError(name)
		}
		return nil, nil
	}
	refuse := func(why string) error {
		return diag.Errorf(diag.UsageError, "the role_arn of the AWS profile %q %s", name, why).
			Hintf("give it a source_profile with keys; or export keys with aws configure export-credentials, and unset AWS_PROFILE")
	}
	switch source := profile["source_profile"]; {
	case profile["mfa_serial"] != "":
		err = refuse("needs a code for its mfa_serial, which Tenon does not ask for")
	case slices.Contains(askers, name):
		err = refuse("depends on itself")
	case profile["web_identity_token_file"] != "":
		return a.webIdentity(profile["role_arn"], profile["web_identity_token_file"])
	case profile["credential_source"] == "EcsContainer":
		keys, err = a.containerRole()
	case profile["credential_source"] == "Ec2InstanceMetadata":
		keys = a.instanceRole()
	case source != "":
		keys, err = a.keysOf(source, append(askers, name))
	case profile["credential_source"] == "Environment":
		keys, err = environmentKeys()
	default:
		err = refuse("has no source of keys that Tenon can use")
	}
	if err != nil {
		return nil, err
	}
	return a.assume(keys, profile)
}

// assume returns the keys of a profile's role, which renew themselves. A service with an endpoint of its own gives them there.
func (a *account) assume(own *credentials.Credentials, profile map[string]string) (*credentials.Credentials, error) {
	role, region := profile["role_arn"], cmp.Or(a.region(), "us-east-1")
	if own == nil {
		return nil, diag.Errorf(diag.UsageError, "the role %s cannot be assumed without keys", role).
			Hintf("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	keys := credentials.New(&renewedRole{own: own, STSAssumeRole: credentials.STSAssumeRole{
		Client:      a.asking.Client,
		STSEndpoint: a.stsEndpoint(),
		Options: credentials.STSAssumeRoleOptions{
			Location: region, RoleARN: role, RoleSessionName: cmp.Or(profile["role_session_name"], "tenon"), ExternalID: profile["external_id"],
		},
	}})
	if _, err := keys.GetWithContext(a.asking); err != nil {
		return nil, diag.Errorf(diag.IOError, "the role %s cannot be assumed: %v", role, err)
	}
	return keys, nil
}

// renewedRole asks with the latest keys of its source, which may expire too.
type renewedRole struct {
	credentials.STSAssumeRole
	own *credentials.Credentials
}

func (r *renewedRole) RetrieveWithCredContext(asking *credentials.CredContext) (credentials.Value, error) {
	own, err := r.own.GetWithContext(asking)
	if err != nil {
		return own, errors.New("the keys of its source cannot be renewed")
	}
	r.Options.AccessKey, r.Options.SecretKey, r.Options.SessionToken = own.AccessKeyID, own.SecretAccessKey, own.SessionToken
	return r.STSAssumeRole.RetrieveWithCredContext(asking)
}

// WithProfile fills in the endpoint, the region and the role from this machine's profile, for a machine that lacks it.
// A profile that cannot be read adds nothing, and is reported by whatever reaches a bucket from here.
func WithProfile(s3 spec.S3) spec.S3 {
	for _, access := range []*spec.S3Access{&s3.Input, &s3.Output} {
		if a, err := loadAccount(nil, *access); err == nil {
			access.Region, access.Role = a.region(), cmp.Or(access.Role, a.profile(a.name)["role_arn"])
			if os.Getenv("AWS_ENDPOINT_URL_S3") == "" {
				access.Endpoint = cmp.Or(access.Endpoint, a.endpoint("s3"))
			}
		}
	}
	return s3
}
