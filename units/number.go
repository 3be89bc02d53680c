package units

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

const (
	maxAmount = 1e18 // below Unlimited
	maxLength = 64
)

var (
	leadingNumber = regexp.MustCompile(`^((?:\d[\d_,]*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,3})?)\s*(.*)$`)
	grouped       = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	leadingZero   = regexp.MustCompile(`^0\d`)
	dottedGroup   = regexp.MustCompile(`^[1-9]\d{0,2}\.\d00$`)
)

// number is the exact number that starts a quantity.
type number struct {
	value  *big.Rat
	digits string // as typed
	unit   string // all that follows
}

// split reads the number that text starts with. Its errors say that `expected` was.
func split(text, expected string) (number, error) {
	text = strings.Join(strings.Fields(text), " ")
	match := leadingNumber.FindStringSubmatch(text)
	switch {
	case strings.HasPrefix(text, "-"):
		return number{}, fmt.Errorf("expected %s; it cannot be negative", expected)
	case match == nil || len(text) > maxLength:
		return number{}, unexpected(text, expected)
	}
	digits := match[1]
	plain := strings.NewReplacer("_", "", ",", "").Replace(digits)
	switch {
	case strings.Contains(digits, ",") && !grouped.MatchString(digits):
		return number{}, ambiguous(text, strings.Replace(text, ",", ".", 1), strings.ReplaceAll(text, ",", ""))
	case leadingZero.MatchString(plain):
		return number{}, fmt.Errorf("write %q without its leading zero", text)
	}
	value, ok := new(big.Rat).SetString(plain)
	if !ok {
		return number{}, unexpected(text, expected)
	}
	return number{value, digits, match[2]}, nil
}

func unexpected(text, expected string) error {
	return fmt.Errorf("expected %s; got %.40q", expected, text)
}

func ambiguous(text string, spellings ...string) error {
	return fmt.Errorf("%q is ambiguous: write %s", text, strings.Join(spellings, " or "))
}

func (n number) times(factor int64) *big.Rat {
	return new(big.Rat).Mul(n.value, big.NewRat(factor, 1))
}

func bounded(value *big.Rat, text string) (float64, error) {
	f, _ := value.Float64()
	switch {
	case f > maxAmount:
		return 0, fmt.Errorf("%q is too large", text)
	case f < 1/maxAmount && value.Sign() != 0:
		return 0, fmt.Errorf("%q is too small", text)
	}
	return f, nil
}

func floor(value *big.Rat) int64 { return new(big.Int).Quo(value.Num(), value.Denom()).Int64() }

var multiples = map[string]int64{
	"": 1, "k": 1e3, "K": 1e3, "thousand": 1e3, "M": 1e6, "million": 1e6,
	"B": 1e9, "G": 1e9, "bn": 1e9, "billion": 1e9, "T": 1e12, "trillion": 1e12,
}

// amount reads a number with an optional k, M, B or T. The spellings it offers end in suffix.
func amount(text, suffix, expected string) (*big.Rat, error) {
	n, err := split(text, expected)
	if err != nil {
		return nil, err
	}
	factor, known := multiples[n.unit]
	switch {
	case n.unit == "m":
		return nil, ambiguous(text+suffix, n.digits+"M"+suffix+" for millions", n.digits+"k"+suffix+" for thousands")
	case !known:
		return nil, unexpected(text+suffix, expected)
	case n.unit == "" && dottedGroup.MatchString(n.digits):
		decimal := strings.TrimSuffix(strings.TrimRight(n.digits, "0"), ".")
		return nil, ambiguous(text+suffix, strings.Replace(n.digits, ".", "", 1)+suffix, decimal+suffix)
	}
	value := n.times(factor)
	_, err = bounded(value, text)
	return value, err
}
