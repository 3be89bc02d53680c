package watchdog

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlySilentWorkIsGivenUp(t *testing.T) {
	for gap, want := range map[time.Duration]error{9 * time.Second: nil, 12 * time.Second: ErrStuck} {
		synctest.Test(t, func(t *testing.T) {
			_, err := Do(t.Context(), 10*time.Second, func(ctx context.Context) (int, error) {
				for range 5 {
					time.Sleep(gap)
					_ = ctx.Err()
				}
				return 0, nil
			})
			if time.Sleep(time.Hour); !errors.Is(err, want) {
				t.Errorf("with a sign of life every %v: %v, want %v", gap, err, want)
			}
		})
	}
}
