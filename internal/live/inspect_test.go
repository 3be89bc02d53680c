package live

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/production"
)

func TestInspectingNeedsOnlyTheDocumentedCommandsAndUsesNoKey(t *testing.T) {
	t.Parallel()
	_, client := smallRedis(t)
	for i := range 300 {
		must(t, client.Set(t.Context(), fmt.Sprint("page:", i), strings.Repeat("x", 900), time.Duration(i%2)*time.Hour).Err())
	}
	must(t, client.ACLSetUser(t.Context(), "viewer", strings.Fields("on >hunter2 ~* +ping +info +scan +pttl +memory|usage +object|idletime")...).Err())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			client.Get(ctx, "absent")
		}
	}()
	files, err := storesAt(t, "unix://viewer:hunter2@"+client.Options().Addr, "").Inspect(ctx, 2100*time.Millisecond)
	must(t, err)
	if s := files.Snapshots; len(s) != 2 || s[1].Entries != 300 || s[1].Expiring != 150 || s[1].Hits != 0 || s[1].Misses <= s[0].Misses || len(files.Sample) != 300 {
		t.Errorf("%d keys, and %+v", len(files.Sample), s)
	}
	for _, k := range files.Sample {
		if odd := regexp.MustCompile(`[13579]$`).MatchString(k.Name); k.Bytes < 900 || k.Bytes > 1200 || k.Idle < 1 || odd != (k.Left > 3000) || !odd && k.Left != -1 {
			t.Errorf("%+v", k)
		}
	}
	if idle := client.ObjectIdleTime(t.Context(), "page:1").Val(); idle < time.Second {
		t.Errorf("a key was used %v ago", idle)
	}
}

func TestInspectingAClusterAddsUpItsNodes(t *testing.T) {
	t.Parallel()
	cluster, err := dialRedis(t.Context(), storesAt(t, server(t, "CLUSTER"), "").redis, "")
	must(t, err)
	defer cluster.close()
	const keys = 30
	for i := range keys {
		must(t, cluster.client.Set(t.Context(), fmt.Sprint("inspected:", i), 1, time.Minute).Err())
	}
	snapshot, err := cluster.snapshot(t.Context())
	must(t, err)
	sample, err := cluster.sample(t.Context())
	must(t, err)
	sample = slices.DeleteFunc(sample, func(k production.Key) bool { return !strings.HasPrefix(k.Name, "inspected:") })
	if snapshot.Nodes != 3 || snapshot.InCluster || snapshot.Entries < keys || len(sample) != keys {
		t.Errorf("%d keys, and %+v", len(sample), snapshot)
	}
}
