package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/millrace/millrace/internal/base/pack"
)

// bucket is storage under a prefix of an S3 bucket.
type bucket struct {
	client       minio.Core
	name, prefix string
}

func openBucket(u *url.URL) (*bucket, error) {
	if s3utils.CheckValidBucketName(u.Host) != nil || u.Port() != "" || strings.Contains(u.Path, "@") {
		return nil, errors.New(`write s3://BUCKET/PREFIX?endpoint=http://HOST:PORT, with any secret percent-encoded ("/" is %2F)`)
	}
	query, err := url.ParseQuery(u.RawQuery)
	address := cmp.Or(query.Get("endpoint"), "https://s3.amazonaws.com")
	region := cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	query.Del("endpoint")
	query.Del("region")
	if err != nil || len(query) > 0 { // a misspelt endpoint would send the posts to Amazon
		return nil, errors.New(`its only parameters are "endpoint" and "region"`)
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil ||
		strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the endpoint must be http://HOST:PORT or https://HOST, and nothing more")
	}
	keys, err := findCredentials(u.User, endpoint)
	if err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      keys,
		Secure:     endpoint.Scheme == "https",
		Region:     region,
		MaxRetries: 3,
	})
	if err != nil {
		return nil, err
	}
	return &bucket{minio.Core{Client: client}, u.Host, strings.Trim(u.Path, "/")}, nil
}

func (b *bucket) put(ctx context.Context, name string, data []byte) error {
	// In one request, so that a crash leaves no parts behind.
	_, err := b.client.Client.PutObject(ctx, b.name, path.Join(b.prefix, name), bytes.NewReader(data), int64(len(data)),
		minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true})
	return err
}

func (b *bucket) get(ctx context.Context, name string, offset int64, dst []byte) error {
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(dst))-1); err != nil {
		return err
	}
	body, info, _, err := b.client.GetObject(ctx, b.name, path.Join(b.prefix, name), options)
	switch refusal := minio.ToErrorResponse(err); {
	case refusal.Code == minio.NoSuchKey:
		return ErrMissing
	case refusal.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return pack.ErrDamaged
	case err != nil:
		return err
	}
	defer body.Close()
	// The stated size tells a short file from a broken connection.
	if info.Size >= 0 && info.Size < int64(len(dst)) {
		return pack.ErrDamaged
	}
	_, err = io.ReadFull(body, dst)
	return err
}

func (b *bucket) remove(ctx context.Context, name string) error {
	err := b.client.RemoveObject(ctx, b.name, path.Join(b.prefix, name), minio.RemoveObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey { // Amazon succeeds here, but not every store does
		return nil
	}
	return err
}

func (b *bucket) hasFile(ctx context.Context, suffix string) (bool, error) {
	options := minio.ListObjectsOptions{Prefix: strings.TrimPrefix(b.prefix+"/", "/")}
	for object := range b.client.ListObjectsIter(ctx, b.name, options) {
		if object.Err != nil {
			return false, object.Err
		}
		if strings.HasSuffix(object.Key, suffix) {
			return true, nil
		}
	}
	return false, ctx.Err()
}
