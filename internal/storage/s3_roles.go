package storage

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/tenon/tenon/internal/diag"
)

// This file gets the keys that a platform hands out: for a web identity, a container or an instance.

// platformKeys asks once, so that a failure is told at the start. The library's error is not passed on, since it may quote a token.
func (a *account) platformKeys(whose string, provider credentials.Provider) (*credentials.Credentials, error) {
	keys := credentials.New(provider)
	if _, err := keys.GetWithContext(a.asking); err != nil {
		return nil, diag.Errorf(diag.IOError, "the keys of %s cannot be had", whose).Hintf("check its role, and that the service which gives them can be reached")
	}
	return keys, nil
}

// webIdentity reads its token anew each time, since the platform renews the file.
func (a *account) webIdentity(role, tokenFile string) (*credentials.Credentials, error) {
	return a.platformKeys("the web identity for "+role, &credentials.STSWebIdentity{
		Client: a.asking.Client, STSEndpoint: a.stsEndpoint(), RoleARN: role,
		GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
			token, err := os.ReadFile(tokenFile)
			return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
		},
	})
}

// nearby returns a client for a service beside the machine, which no proxy can reach, and which answers at once if it is there.
func nearby() *http.Client {
	return &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: time.Second}).DialContext, DisableKeepAlives: true}}
}

// containerRole returns nil outside a container that has one.
func (a *account) containerRole() (*credentials.Credentials, error) {
	if os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "" {
		return nil, nil
	}
	return a.platformKeys("the container", &credentials.IAM{Client: nearby()})
}

// instanceRole returns nil if there is none. For another service than AWS's, it looks only where it is told to.
func (a *account) instanceRole() *credentials.Credentials {
	metadata := cmp.Or(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), a.profile(a.name)["ec2_metadata_service_endpoint"])
	service, err := url.Parse(cmp.Or(a.access.Endpoint, a.endpoint("s3"), "https://s3.amazonaws.com"))
	if err != nil || strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") || metadata == "" && !s3utils.IsAmazonEndpoint(*service) {
		return nil
	}
	keys, _ := a.platformKeys("the instance", &credentials.IAM{Client: nearby(), Endpoint: metadata})
	return keys
}
