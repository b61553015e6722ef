package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// clusterReloadInterval bounds how long a client keeps calling a failed master. The library's default is a minute.
const clusterReloadInterval = 2 * time.Second

var (
	// go-redis has one logger for the whole process, which writes to standard error.
	silenceLogger = sync.OnceFunc(logging.Disable)
	// Such a password would be parsed, and shown in errors, as a host, port or path.
	unescapedPassword = regexp.MustCompile(`(?i)^rediss?://.*[/?#].*@`)

	// errInvalidURL replaces the parsers' errors, which quote the URL with its password.
	errInvalidURL = errors.New("the Redis URL is not valid: write redis://:PASSWORD@HOST:PORT, with the password percent-encoded")

	noMaintenanceNotifications = maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
)

// OpenRedis connects to a redis://, rediss:// or unix:// URL, and checks that it can acquire a lease there.
//
// A URL with the parameter master_name names a Sentinel. A URL of a cluster node opens the whole cluster. For both,
// each addr parameter adds a seed address.
func OpenRedis(ctx context.Context, rawURL string) (*Redis, error) {
	silenceLogger()
	parsed, err := url.Parse(rawURL)
	if err != nil || unescapedPassword.MatchString(rawURL) {
		return nil, errInvalidURL
	}
	r := &Redis{address: parsed.Host}
	if parsed.Scheme == "unix" {
		r.address = parsed.Path
	}
	switch query := parsed.Query(); {
	case query.Has("master_name"):
		r.client, err = newSentinelClient(rawURL)
	case query.Has("addr"):
		r.client, err = newClusterClient(rawURL)
	default:
		r.client, err = newClientForServerMode(ctx, rawURL)
	}
	if err == nil {
		err = r.checkWritable(ctx)
	}
	if err == nil {
		return r, nil
	}
	if r.client != nil {
		_ = r.Close()
	}
	if errors.Is(err, errInvalidURL) {
		return nil, err
	}
	return nil, fmt.Errorf("%w; check that it is running, and the address and password in --redis or MUSTER_REDIS_URL", r.wrapError("connect to", err))
}

// checkWritable fails on a server that responds but cannot grant a lease, such as a replica.
func (r *Redis) checkWritable(ctx context.Context) error {
	probe := Lease{Scope: "probe", TTL: time.Millisecond}
	return errors.Unwrap(r.Acquire(ctx, probe))
}

// newClientForServerMode queries whether the server at rawURL is standalone or a cluster node, and returns the matching
// client.
func newClientForServerMode(ctx context.Context, rawURL string) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(rawURL)
	if err != nil {
		return nil, errInvalidURL
	}
	options.ContextTimeoutEnabled = true
	options.MaintNotificationsConfig = new(noMaintenanceNotifications)
	client := redis.NewClient(options)
	if err := client.Ping(ctx).Err(); err != nil {
		return client, err
	}
	// An ACL may deny INFO. The server then counts as standalone, and checkWritable decides.
	switch client.InfoMap(ctx, "server").Item("Server", "redis_mode") {
	case "cluster":
		_ = client.Close()
		return newClusterClient(rawURL)
	case "sentinel":
		return client, errors.New("it is a Sentinel, so the URL needs ?master_name=NAME")
	}
	return client, nil
}

func newClusterClient(rawURL string) (redis.UniversalClient, error) {
	options, err := redis.ParseClusterURL(rawURL)
	if err != nil {
		return nil, errInvalidURL
	}
	options.ContextTimeoutEnabled = true
	options.MaintNotificationsConfig = new(noMaintenanceNotifications)
	options.ClusterStateReloadInterval = cmp.Or(options.ClusterStateReloadInterval, clusterReloadInterval)
	return redis.NewClusterClient(options), nil
}

// newSentinelClient uses the URL's credentials for the master too, unless the password parameter gives the master's.
func newSentinelClient(rawURL string) (redis.UniversalClient, error) {
	options, err := redis.ParseFailoverURL(rawURL)
	if err != nil {
		return nil, errInvalidURL
	}
	if options.Password == "" {
		options.Username = options.SentinelUsername
		options.Password = options.SentinelPassword
	}
	options.ContextTimeoutEnabled = true
	return redis.NewFailoverClient(options), nil
}
