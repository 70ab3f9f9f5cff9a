package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"ekmcd/storage"
)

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
