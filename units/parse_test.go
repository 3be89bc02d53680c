package units

import (
	"math"
	"strings"
	"testing"
	"time"
)

func testSpellings[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad map[string]string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); got != want || err != nil {
			t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range bad {
		if got, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestSpellings(t *testing.T) {
	testSpellings(t, ParseCount,
		map[string]Count{"20k": 20e3, "20K": 20e3, "1.5M": 15e5, "1e6": 1e6, "1_000_000": 1e6, "20,000": 20e3, "1B": 1e9, "0": 0, "2 million": 2e6},
		map[string]string{"5m": "5M for millions", "1.5": "whole", "1,5": "1.5 or 15", "20.000": "20000 or 20", "-1": "negative", "1e30": "too large", "0x10": "expected", "": "expected"})
	testSpellings(t, ParseDuration,
		map[string]time.Duration{"500ms": 5e8, "1h30m": 90 * time.Minute, "5 min": 5 * time.Minute, "2d": 48 * time.Hour, "0.1ms": 1e5, "0": 0, "1 hour 5 s": 3605e9, "10µs": 1e4},
		map[string]string{"60": "60ms or 60s or 60m", "1h30": "expected", "5M": "expected", "1s1s": "expected", "11y": "10 years", "0.1ns": "1ns"})
	testSpellings(t, ParseBytes,
		map[string]Bytes{"512MB": 512e6, "2GiB": 2 << 30, "1.5 kib": 1536, "200": 200},
		map[string]string{"2G": "2GB or 2GiB", "1.5B": "expected", "1.000": "expected"})
	testSpellings(t, ParseCapacity,
		map[string]Capacity{"100k": {Entries: 1e5}, "2GiB": {Bytes: 2 << 30}, "Unlimited": {}, "500": {Entries: 500}, "1B entries": {Entries: 1e9}},
		map[string]string{"2G": "2G entries or 2GiB", "1B": "1B entries or 1GiB", "0": "unlimited"})
	testSpellings(t, ParseRatio,
		map[string]Ratio{"5%": 0.05, "0.05": 0.05, "0.1 %": 0.001, "1": 1, "7%": 0.07},
		map[string]string{"20": "20% or 0.2", "101%": "from 0% to 100%"})
	testSpellings(t, ParseRate,
		map[string]Rate{"20k/s": 20e3, "1200/min": 20, "500 qps": 500, "500": 500, "10 req/s": 10, "5 per 10s": 0.5, "1,500 RPS": 1500},
		map[string]string{"5m/s": "5M/s for millions", "5/parsec": "expected", "1.500/s": "1500/s or 1.5/s"})
	testSpellings(t, ParseBandwidth,
		map[string]Bandwidth{"10Gbit/s": 1.25e9, "10 Gbps": 1.25e9, "1Gb/s": 1.25e8, "100MB/s": 1e8, "unlimited": Bandwidth(math.Inf(1))},
		map[string]string{"100mb/s": "100Mbit/s or 100MB/s", "10": "expected", "0Gbps": "above 0"})
}

func TestFormats(t *testing.T) {
	for want, got := range map[string]string{
		"1.5M": Count(15e5).String(), "1234": Count(1234).String(), "1KiB": Bytes(1024).String(), "512MB": Bytes(512e6).String(),
		"7%": Ratio(0.07).String(), "20k/s": Rate(20e3).String(), "1/min": Rate(1.0 / 60).String(), "10Gbit/s": Bandwidth(1.25e9).String(),
		"90s": FormatDuration(90e9), "1h30m": FormatDuration(90 * time.Minute), "500us": FormatDuration(5e5), "never": FormatDuration(Never),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func readsBack[T comparable](t *testing.T, text string, parse func(string) (T, error), format func(T) string) {
	if value, err := parse(text); err == nil {
		if again, err := parse(format(value)); again != value || err != nil {
			t.Errorf("%q is %v, is written %q, and reads back as %v, %v", text, value, format(value), again, err)
		}
	}
}

func FuzzQuantities(f *testing.F) {
	for _, text := range []string{"1.5M", "1h30m", "0.333", "7/min", "1.1GiB", "3Gbps", "20,000", "1e9", "12 bytes"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, text, ParseCount, Count.String)
		readsBack(t, text, ParseBytes, Bytes.String)
		readsBack(t, text, ParseCapacity, Capacity.String)
		readsBack(t, text, ParseRatio, Ratio.String)
		readsBack(t, text, ParseRate, Rate.String)
		readsBack(t, text, ParseBandwidth, Bandwidth.String)
		readsBack(t, text, ParseDuration, FormatDuration)
	})
}
