package condition

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/units"
)

// token is a figure, a quantity, or else an operator that expr knows.
type token struct {
	text     string
	ref      *Ref
	quantity *quantity
}

type quantity struct {
	value float64
	unit  metric.Unit // empty for a bare number
}

var (
	namePattern     = regexp.MustCompile(`^([A-Za-z_]\w*)(?:\s*\[\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|“([^”]*)”|([^\]"']+?))\s*\]|\.(\w+))?`)
	numberPattern   = regexp.MustCompile(`^(?:\d[\d_]*(?:,\d+)*(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?`)
	unitPattern     = regexp.MustCompile(`^\s*(%|\pL[\pL\d]*(?:/\pL+\b)?|/(?:s|sec|min|h|d)\b)(?:\s*qps\b)?`)
	operatorPattern = regexp.MustCompile(`^(?:<=|>=|==|!=|&&|\|\||[-+*/()<>!,=≤≥])`)

	words       = []string{"and", "or", "not", "true", "false", "abs", "min", "max"}
	respelled   = map[string]string{"=": "==", "≤": "<=", "≥": ">="}
	comparisons = []string{"<", "<=", ">", ">=", "==", "!="}
	arithmetic  = []string{"+", "-", "*", "/"}
)

func scan(text string, strategies []string) ([]token, error) {
	var tokens []token
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var t token
		var err error
		if match := namePattern.FindStringSubmatch(text); match != nil {
			t, err = scanName(match, strategies)
		} else if number := numberPattern.FindString(text); number != "" {
			t, err = scanQuantity(number, text[len(number):])
		} else if t.text = operatorPattern.FindString(text); t.text == "" {
			err = fmt.Errorf("expected a metric, a quantity or an operator at %.20q", text)
		}
		if err != nil {
			return nil, err
		}
		text = text[len(t.text):]
		if t.ref == nil && t.quantity == nil {
			t.text = cmp.Or(respelled[t.text], strings.ToLower(t.text))
		}
		tokens = append(tokens, t)
	}
	return tokens, nil
}

func scanName(match, strategies []string) (token, error) {
	if slices.Contains(words, strings.ToLower(match[1])) {
		return token{text: match[1]}, nil
	}
	names := append(metric.Names(), MeetsSLO, Recovered)
	i := spell.Index(names, match[1])
	if i < 0 {
		return token{}, errors.New(spell.Unknown("metric", match[1], names))
	}
	ref := &Ref{Metric: names[i]}
	if match[0] != match[1] {
		if unquoted, err := strconv.Unquote(`"` + match[2] + `"`); err == nil {
			match[2] = unquoted
		}
		strategy := cmp.Or(match[2:]...)
		if i = spell.Index(strategies, strategy); i < 0 {
			return token{}, errors.New(spell.Unknown("strategy", strategy, strategies))
		}
		ref.Strategy = strategies[i]
	}
	return token{text: match[0], ref: ref}, nil
}

func scanQuantity(number, rest string) (token, error) {
	text := number
	if unit := unitPattern.FindStringSubmatch(rest); unit != nil && !slices.Contains([]string{"and", "or", "not"}, strings.ToLower(unit[1])) {
		text += unit[0]
	}
	found := func(value float64, unit metric.Unit) (token, error) {
		return token{text: text, quantity: &quantity{value, unit}}, nil
	}
	digits, percent := strings.CutSuffix(text, "%")
	value, err := units.ParseNumber(digits)
	size, sizeErr := units.ParseBytes(text)
	switch {
	case err == nil && percent:
		if share, err := units.ParseRatio(text); err == nil {
			return found(float64(share), metric.Ratio)
		}
		return found(value/100, metric.Ratio)
	case text == number && err != nil:
		return token{}, err
	case err == nil: // 5B stays a bare number until it is compared with a size
		return found(value, "")
	case sizeErr == nil:
		return found(float64(size), metric.Bytes)
	}
	if span, err := units.ParseDuration(text); err == nil {
		return found(span.Seconds(), metric.Seconds)
	}
	if rate, err := units.ParseRate(text); err == nil {
		return found(float64(rate), metric.PerSecond)
	}
	return token{}, fmt.Errorf("expected a quantity such as 8k, 0.1%%, 50ms, 2GiB or 500/s; got %.40q", text)
}

// translate writes the tokens in expr's language, and collects Refs.
func (e *Expr) translate(tokens []token) string {
	parts := make([]string, len(tokens))
	for i, t := range tokens {
		switch parts[i] = t.text; {
		case t.quantity != nil:
			parts[i] = strconv.FormatFloat(t.quantity.value, 'e', -1, 64)
		case t.ref != nil:
			if !slices.Contains(e.Refs, *t.ref) {
				e.Refs = append(e.Refs, *t.ref)
			}
			parts[i] = variable(slices.Index(e.Refs, *t.ref))
		}
	}
	return strings.Join(parts, " ")
}

// checkComparisons refuses a metric that is compared with a quantity of another kind, and sets Limit.
func (e *Expr) checkComparisons(tokens []token) error {
	computed := func(i int) bool { return i >= 0 && i < len(tokens) && slices.Contains(arithmetic, tokens[i].text) }
	for i := 1; i+1 < len(tokens); i++ {
		figure, operator, limit := tokens[i-1], tokens[i].text, tokens[i+1]
		if figure.ref == nil {
			figure, limit = limit, figure
		}
		if !slices.Contains(comparisons, operator) || figure.ref == nil || limit.quantity == nil || computed(i-2) || computed(i+2) {
			continue
		}
		m, ok := metric.Lookup(figure.ref.Metric)
		if !ok {
			continue
		}
		if err := checkUnit(m, limit); err != nil {
			return err
		}
		if len(tokens) == 3 && strings.ContainsAny(operator, "<>") {
			e.Limit = &limit.quantity.value
		}
	}
	return nil
}

var examples = map[metric.Unit]string{
	metric.Count:     "a count, such as 500, 8k or 5M",
	metric.Ratio:     "a share, such as 5% or 0.05",
	metric.Seconds:   "a time, such as 50ms or 5s",
	metric.Bytes:     "a size, such as 200 bytes, 512MB or 2GiB",
	metric.PerSecond: "a rate, such as 8k or 500/s",
}

func checkUnit(m metric.Metric, limit token) error {
	q := limit.quantity
	multiplied := q.unit == "" && numberPattern.FindString(limit.text) != limit.text
	switch {
	case q.unit != "" && q.unit != m.Unit, multiplied && m.Unit != metric.Count && m.Unit != metric.PerSecond:
		return fmt.Errorf("%s is %s; got %q", m.Name, examples[m.Unit], limit.text)
	case m.Unit == metric.Ratio && q.value > 1:
		_, err := units.ParseRatio(limit.text)
		return err
	}
	return nil
}
