package lock

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/muster/muster/shared/pathset"
)

var (
	//go:embed acquire.lua
	acquireSource string
	acquireScript = redis.NewScript(acquireSource)
)

// Redis is a Store that a fleet shares. Expiry uses the server's clock.
type Redis struct {
	client redis.UniversalClient
	// address is the host and port of the URL, for error messages.
	address string
}

// leaseRecord is the stored form of a lease, with the fields that conflict checks need.
type leaseRecord struct {
	Holder   string   `json:"holder"`
	Token    int64    `json:"token"`
	Patterns []string `json:"patterns"`
}

// Close closes the connections. Leases stay until they expire.
func (r *Redis) Close() error { return r.client.Close() }

// Acquire implements Store. It reruns the script only if that returned leases which have not been checked for overlap.
func (r *Redis) Acquire(ctx context.Context, lease Lease) error {
	if err := lease.validate(); err != nil {
		return err
	}
	encodedRecord, _ := json.Marshal(leaseRecord{lease.Holder, lease.Token, lease.Patterns})
	var indexKeys, lookupKeys, checked, displaced []string
	for _, pattern := range lease.Patterns {
		insertKeys, searchKeys := pathset.GetBucketKeys(pattern)
		indexKeys = append(indexKeys, insertKeys...)
		lookupKeys = append(lookupKeys, searchKeys...)
	}
	for {
		candidates, err := acquireScript.Run(ctx, r.client, getScopeKeys(lease.Scope), lease.formatID(), encodedRecord, lease.TTL.Milliseconds(),
			encodeJSONSet(indexKeys), encodeJSONSet(lookupKeys), encodeJSONSet(checked), encodeJSONSet(displaced)).StringSlice()
		if err != nil || len(candidates) == 0 {
			return r.wrapError("lock files in", err)
		}
		others, err := parseRecords(candidates)
		if err != nil {
			return r.wrapError("read a lease in", err)
		}
		newlyDisplaced, err := lease.findDisplacedLeases(others)
		if err != nil {
			return err
		}
		checked = append(checked, candidates...)
		displaced = append(displaced, newlyDisplaced...)
	}
}

// Release implements Store.
func (r *Redis) Release(ctx context.Context, lease Lease) error {
	keys := getScopeKeys(lease.Scope)
	_, err := r.client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.ZRem(ctx, keys[0], lease.formatID())
		tx.HDel(ctx, keys[1], lease.formatID())
		tx.HDel(ctx, keys[2], lease.formatID())
		return nil
	})
	return r.wrapError("unlock files in", err)
}

// Count returns the number of live leases in all scopes.
func (r *Redis) Count(ctx context.Context) (int, error) {
	cluster, isCluster := r.client.(*redis.ClusterClient)
	if !isCluster {
		count, err := countLeases(ctx, r.client)
		return count, r.wrapError("count leases in", err)
	}
	slots, err := cluster.ClusterSlots(ctx).Result() //nolint:staticcheck // its replacement needs Redis 7
	if err != nil {
		return 0, r.wrapError("count leases in", err)
	}
	var total atomic.Int64
	err = cluster.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		count, err := countLeases(ctx, master)
		if err != nil && !ownsSlots(slots, master.Options().Addr) {
			return nil //nolint:nilerr // a failed master stays listed after its replica has taken over
		}
		total.Add(int64(count))
		return err
	})
	return int(total.Load()), r.wrapError("count leases in", err)
}

func ownsSlots(slots []redis.ClusterSlot, address string) bool {
	return slices.ContainsFunc(slots, func(slot redis.ClusterSlot) bool { return len(slot.Nodes) > 0 && slot.Nodes[0].Addr == address })
}

// countLeases counts the unexpired leases on one server, by that server's clock.
func countLeases(ctx context.Context, server redis.Cmdable) (int, error) {
	now, err := server.Time(ctx).Result()
	if err != nil {
		return 0, err
	}
	total := 0
	scan := server.Scan(ctx, 0, getScopeKeys("*")[0], 1000).Iterator()
	for _, key := range slices.Compact(slices.Sorted(scan.Vals(ctx))) { // a scan may repeat a key
		live, err := server.ZCount(ctx, key, fmt.Sprintf("(%d", now.UnixMilli()), "+inf").Result()
		if err != nil {
			return 0, err
		}
		total += int(live)
	}
	return total, scan.Err()
}

func (r *Redis) wrapError(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s Redis at %s: %w", action, r.address, err)
}

// getScopeKeys returns the Redis keys of scope, in the order that acquire.lua expects. Each is indexed by lease id. The
// braces are a hash tag, which assigns all three to the same cluster slot.
func getScopeKeys(scope string) []string {
	prefix := "muster:lock:{" + scope + "}:"
	// "shelves" holds the bucket keys. The name is shared with the workers of earlier releases.
	return []string{prefix + "deadlines", prefix + "records", prefix + "shelves"}
}

func parseRecords(texts []string) ([]Lease, error) {
	leases := make([]Lease, len(texts))
	for i, text := range texts {
		var rec leaseRecord
		if err := json.Unmarshal([]byte(text), &rec); err != nil {
			return nil, err
		}
		leases[i] = Lease{Holder: rec.Holder, Token: rec.Token, Patterns: rec.Patterns}
	}
	return leases, nil
}

// encodeJSONSet encodes the distinct items as a JSON array, which is never null.
func encodeJSONSet(items []string) []byte {
	slices.Sort(items)
	text, _ := json.Marshal(slices.Compact(append([]string{}, items...)))
	return text
}
