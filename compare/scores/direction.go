package scores

import (
	"slices"
	"strings"
	"unicode"

	"github.com/proflens/proflens/internal/stream/pattern"
)

const (
	lowerWords  = `lower|lowest|low|smaller|smallest|small|less|fewer|shorter`
	higherWords = `higher|highest|high|bigger|biggest|larger|largest|large|greater|more|longer`
)

// statement matches "lower is better", "smallerIsBetter", "better: higher" and their kin.
var statement = pattern.Lazy(`(?i)(?:the )?(?:(` + lowerWords + `)|` + higherWords + `)[ _-]*(?:(?:values?|numbers?|scores?)[ _-]*)?` +
	`(?:is|are|the|means|[=:])?[ _-]*(?:better|best|(worse|worst))|better *(?:[=:]|if|when|is) *(?:(lower)|higher)|(↓|⬇)|↑|⬆`)

// statedDirection is what a text says in so many words, or "".
func statedDirection(text string) Direction {
	match := statement().FindStringSubmatch(text)
	switch {
	case match == nil:
		return ""
	case (match[1]+match[3]+match[4] != "") == (match[2] == ""):
		return Lower
	}
	return Higher
}

// withoutStatement leaves the name and the unit of "time (ms, lower is better)".
func withoutStatement(text string) string {
	at := statement().FindStringIndex(text)
	if at == nil || !strings.ContainsAny(text[at[0]:at[1]], " -↓⬇↑⬆") {
		return text
	}
	before, after := strings.TrimRight(text[:at[0]], " ,;:-–—"), strings.TrimLeft(text[at[1]:], " ,;!.")
	return strings.TrimSpace(strings.NewReplacer("()", "", "[]", "").Replace(before + after))
}

// sureDirection is what the source states outright, or else what the unit implies.
func (s *Series) sureDirection() Direction {
	byUnit := unitDirection(s.Unit)
	switch {
	case s.stated != "":
		return s.stated
	case byUnit == Higher && strings.HasSuffix(scaleOf(s.Unit).dimension, "/s") && wordsOf(s.Metric).countWaste():
		return Lower
	}
	return byUnit
}

// unitDirection is the direction that a unit implies, or "".
func unitDirection(unit string) Direction {
	dimension := scaleOf(unit).dimension
	switch {
	case dimension == "s", dimension == "B", dimension == "j", strings.HasSuffix(dimension, "/op"):
		return Lower
	case strings.HasPrefix(dimension, "s/") && dimension != "s/s":
		return Lower
	case strings.HasSuffix(dimension, "/s") && !wordsOf(unit).countWaste():
		return Higher
	}
	return nameDirection(unit)
}

// nameDirection is the direction that the words of a name imply, or "".
func nameDirection(name string) Direction {
	if stated := statedDirection(name); stated != "" {
		return stated
	}
	parts := wordsOf(name)
	// A name that ends in a slash is an event, such as cpu/cycles/.
	if at := slices.Index(parts, "per"); at >= 0 && at < len(parts)-1 && !slices.Contains(parts[at+2:], "per") || parts.has("per") &&
		parts[len(parts)-1] == "s" {
		if direction := quotientDirection(parts[:at], parts[at+1:]); direction != "" {
			return direction
		}
	}
	return parts.direction()
}

// quotientDirection reads "A per B". More work for a cost is better, and more cost for some work is worse.
func quotientDirection(over, under wordList) Direction {
	under = under[max(0, slices.Index(under, "per")+1):]
	isCost := len(under) > 0 && scaleOf(under[0]).dimension == "s" && under[0] != "h" ||
		under.has("cycle clock clk tick joule j watt w dollar") ||
		(under.has("cycles clks") || under.countWaste()) && over.has("instructions insn insns uops ops operations bytes hits")
	switch {
	case !isCost, over.has("time latency seconds ms"):
		return over.direction()
	case over.countWaste():
		return Lower
	}
	return Higher
}

// A wordList is the words of a name in small letters, with "per" for a slash.
type wordList []string

func wordsOf(name string) wordList {
	return strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(name), "/", " per "), func(r rune) bool { return !unicode.IsLetter(r) })
}

func (w wordList) has(list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(w, word) })
}

// countWaste reports whether the words name something of which no rate is a gain.
func (w wordList) countWaste() bool {
	return !w.has("throughput") && (w.has("miss misses mispredicts mispredictions faults errors failures stall stalls stalled switches "+
		"migrations retries timeouts garbage") || w.has("alloc allocation error failure") && w.has("rate"))
}

func (w wordList) direction() Direction {
	switch {
	case w.has("throughput bandwidth score scores points fps qps rps tps iops flops mflops gflops mbps gbps mips ipc speed speedup"):
		return Higher
	case w.has("time runtime walltime wall elapsed latency duration seconds ms ns user sys cpu clock clks size bytes memory rss allocs " +
		"cycles instructions branches miss misses faults switches migrations errors failed errored energy cpi mpki"):
		return Lower
	}
	return ""
}
