package cluster

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/storage"
)

// sweep deletes those of the known objects that neither the checkpoint nor a takeover needs.
// If none are known, it looks for them.
func (c *Checkpoints) sweep(ctx context.Context, known map[string]bool) (err error) {
	needed := map[string]bool{c.record.Manifest: true}
	c.parts.MarkLocations(needed)
	for _, f := range c.record.Takeovers {
		if c.pinned[f.Manifest] == nil {
			c.pinned[f.Manifest], err = c.fetchManifest(ctx, f.Manifest)
			if errors.Is(err, storage.ErrDamaged) {
				c.pinned[f.Manifest] = objectManifest{}
			} else if err != nil {
				return err
			}
		}
		needed[f.Manifest] = true
		c.pinned[f.Manifest].MarkLocations(needed)
	}
	if known == nil {
		known, err = c.list(ctx)
		if err != nil {
			return err
		}
	}
	maps.DeleteFunc(known, func(name string, _ bool) bool { return needed[name] })
	if err := c.member.remove(ctx, slices.Sorted(maps.Keys(known))); err != nil {
		return err
	}
	c.known = needed
	return nil
}

// list returns the shard's objects up to this term. Those of a later one are a successor's.
func (c *Checkpoints) list(ctx context.Context) (map[string]bool, error) {
	all, err := c.member.objects.List(ctx, jetstream.ListObjectsShowDeleted()) // a removal may have been cut short
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, err
	}
	names := map[string]bool{}
	for _, object := range all {
		if path := strings.Split(object.Name, "/"); len(path) == 3 && path[0] == c.key {
			if term, err := strconv.ParseUint(path[1], 10, 64); err == nil && term <= c.record.Term {
				names[object.Name] = true
			}
		}
	}
	return names, nil
}

// description returns the subject that describes an object, or marks it as deleted.
func (m *Member) description(name string) string {
	return fmt.Sprintf("$O.%s.M.%s", m.objectBucket(), base64.URLEncoding.EncodeToString([]byte(name)))
}

// remove deletes objects, and the markers that would otherwise stand in for each of them for ever.
func (m *Member) remove(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	stream, err := m.js.Stream(ctx, "OBJ_"+m.objectBucket())
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := m.objects.Delete(ctx, name); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
		if err := stream.Purge(ctx, jetstream.WithPurgeSubject(m.description(name))); err != nil {
			return err
		}
	}
	return nil
}
