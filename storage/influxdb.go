package storage

import (
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"sync/atomic"
	"time"

	influxdb2 "github.com/influxdata/influxdb-client-go/v2"
)

// maxRedirects is the limit that net/http has by default.
const maxRedirects = 10

// InfluxDBOptions say where points go.
type InfluxDBOptions struct {
	URL          string
	Token        string // "user:password" for InfluxDB 1.8
	Organization string
	Bucket       string        // "database" or "database/policy" for InfluxDB 1.8
	TLS          *tls.Config   // nil trusts the system's authorities
	Timeout      time.Duration // of one request; 0 means none
}

// InfluxDB is a bucket of an InfluxDB server. It is safe for concurrent use.
type InfluxDB struct {
	client               influxdb2.Client
	organization, bucket string
	gzipRefused          atomic.Pointer[time.Time] // when the server last took a request only uncompressed
}

// NewInfluxDB does not contact the server.
func NewInfluxDB(o InfluxDBOptions) (*InfluxDB, error) {
	if u, err := url.Parse(o.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("InfluxDB's URL must look like http://host:8086")
	}
	options := influxdb2.DefaultOptions().SetApplicationName("ekmcd").SetTLSConfig(o.TLS)
	options.HTTPClient().Timeout = o.Timeout
	options.HTTPClient().CheckRedirect = followIfMoved
	client := influxdb2.NewClientWithOptions(o.URL, o.Token, options)
	return &InfluxDB{client: client, organization: o.Organization, bucket: o.Bucket}, nil
}

// Close releases idle connections.
func (db *InfluxDB) Close() { db.client.Close() }

// followIfMoved follows a redirect only if it repeats the request at another address.
// One that leads to a sign-in page, or turns a write into a GET, is the answer itself.
func followIfMoved(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	if next.Method != first.Method || path.Base(next.URL.Path) != path.Base(first.URL.Path) || len(earlier) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// A reply is a response whose body has been read.
type reply struct {
	*http.Response
	body []byte
}

// do sends a request with the token, and reads the whole response. The client's own write
// and query calls are of no use here, because they take every status from 200 to 299 for a success.
func (db *InfluxDB) do(request *http.Request) (reply, error) {
	response, err := db.client.HTTPService().DoHTTPRequestWithResponse(request, nil)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return reply{}, failure.Err // without the URL, which holds the whole query
	} else if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response, body}, err
}
