package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"ekmcd/storage"
)

// ParseInfluxURL checks a server's address, which may be empty. Its error does not repeat the text, since that may hold a password.
func ParseInfluxURL(text string) (string, error) {
	switch u, err := url.Parse(text); {
	case text == "":
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return "", errors.New("must be an address such as http://host:8086")
	case strings.ContainsAny(text, "@?#"):
		return "", errors.New(`must hold no credentials and no query; for InfluxDB 1, set token to "user:password"`)
	}
	return text, nil
}

// Open returns a client, without contacting the server.
func (c InfluxDB) Open() (*storage.InfluxDB, error) {
	o := storage.InfluxDBOptions{URL: c.URL, Token: c.Token.Reveal(), Organization: c.Organization, Bucket: c.Bucket, Timeout: c.Timeout}
	if c.TLSCA != "" {
		pem, err := os.ReadFile(c.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("influxdb.tls_ca: %w", err)
		}
		o.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		if !o.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("influxdb.tls_ca: %s holds no PEM certificate", c.TLSCA)
		}
	}
	return storage.NewInfluxDB(o)
}
