package symname

import (
	"strings"
	"sync"
)

// withoutCrateHashes rewrites a name in Rust's v0 scheme without the
// disambiguators of crates and impl blocks, and without the crate that
// instantiated it. The result is still a valid name. Demangling would do as a
// key, but is much slower.
func withoutCrateHashes(name string) string {
	r := rewriters.Get().(*v0Rewriter)
	defer rewriters.Put(r)
	*r = v0Rewriter{in: name[2:], out: append(r.out[:0], "_R"...), cuts: r.cuts[:0]}
	r.path()
	if r.failed {
		return name
	}
	r.flush(r.at)
	_, suffixes := cutSuffixes(name)
	return string(r.out) + suffixes
}

var rewriters = sync.Pool{New: func() any { return new(v0Rewriter) }}

// A v0Rewriter walks the grammar at
// https://doc.rust-lang.org/rustc/symbol-mangling/v0.html.
type v0Rewriter struct {
	in         string
	at, copied int
	out        []byte
	cuts       []cut
	depth      int
	failed     bool
}

// A cut says that the input from a position on lies shift bytes earlier in the output.
type cut struct{ from, shift int }

const (
	base62   = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	maxDepth = 500
)

func (r *v0Rewriter) next() byte {
	r.failed = r.failed || r.at >= len(r.in) || r.depth > maxDepth
	if r.failed {
		return 0
	}
	r.at++
	return r.in[r.at-1]
}

func (r *v0Rewriter) take(c byte) bool {
	if r.at < len(r.in) && r.in[r.at] == c {
		r.at++
		return true
	}
	return false
}

// more reports whether a list goes on, and otherwise takes its end.
func (r *v0Rewriter) more() bool { return !r.failed && !r.take('E') }

func (r *v0Rewriter) flush(to int) {
	r.out, r.copied = append(r.out, r.in[r.copied:to]...), to
}

// dropped notes that the input up to here has been replaced.
func (r *v0Rewriter) dropped() {
	r.copied = r.at
	r.cuts = append(r.cuts, cut{r.at, r.at - (len(r.out) - len("_R"))})
}

func (r *v0Rewriter) skipNumber() {
	length := strings.IndexByte(r.in[r.at:], '_')
	r.failed, r.at = r.failed || length < 0, r.at+length+1
}

func (r *v0Rewriter) optional(tag byte) {
	if r.take(tag) {
		r.skipNumber()
	}
}

func (r *v0Rewriter) dropDisambiguator() {
	if start := r.at; r.take('s') {
		r.flush(start)
		r.skipNumber()
		r.dropped()
	}
}

func (r *v0Rewriter) identifier() {
	r.take('u')
	length := 0
	if !r.take('0') {
		for ; r.at < len(r.in) && isDigit(r.in[r.at]) && length < len(r.in); r.at++ {
			length = 10*length + int(r.in[r.at]-'0')
		}
		r.failed = r.failed || length == 0
	} else if r.at < len(r.in) && isDigit(r.in[r.at]) {
		// The demangler would read this zero and the next length as one number.
		r.flush(r.at)
		r.out = append(r.out, '_')
		r.dropped()
	}
	r.take('_')
	r.failed, r.at = r.failed || r.at+length > len(r.in), min(r.at+length, len(r.in))
}

// backReference points a reference at its target's new position.
func (r *v0Rewriter) backReference() {
	r.flush(r.at)
	target, digits := 0, 0
	for c := r.next(); c != '_' && !r.failed; c = r.next() {
		digit := strings.IndexByte(base62, c)
		target, digits = 62*target+digit, digits+1
		r.failed = digit < 0 || target > len(r.in)
	}
	target += min(digits, 1)
	for i := len(r.cuts) - 1; i >= 0; i-- {
		if r.cuts[i].from <= target {
			target -= r.cuts[i].shift
			break
		}
	}
	if target > 0 {
		r.out = appendBase62(r.out, target-1)
	}
	r.out = append(r.out, '_')
	r.dropped()
}

func appendBase62(out []byte, n int) []byte {
	if n >= 62 {
		out = appendBase62(out, n/62)
	}
	return append(out, base62[n%62])
}

func (r *v0Rewriter) path() {
	r.depth++
	switch tag := r.next(); tag {
	case 'C':
		r.dropDisambiguator()
		r.identifier()
	case 'N':
		r.next()
		r.path()
		r.optional('s')
		r.identifier()
	case 'M', 'X':
		// It numbers the impl blocks, which shift when one is added.
		r.dropDisambiguator()
		r.path()
		r.typ()
		if tag == 'X' {
			r.path()
		}
	case 'Y':
		r.typ()
		r.path()
	case 'I':
		for r.path(); r.more(); {
			r.argument()
		}
	case 'B':
		r.backReference()
	default:
		r.failed = true
	}
	r.depth--
}

func (r *v0Rewriter) argument() {
	switch {
	case r.take('L'):
		r.skipNumber()
	case r.take('K'):
		r.constant()
	default:
		r.typ()
	}
}

func (r *v0Rewriter) typ() {
	r.depth++
	switch tag := r.next(); tag {
	case 0:
		r.failed = true
	case 'A':
		r.typ()
		r.constant()
	case 'R', 'Q', 'S', 'P', 'O':
		r.optional('L')
		r.typ()
	case 'T':
		r.types()
	case 'F':
		r.optional('G')
		r.take('U')
		if r.take('K') && !r.take('C') {
			r.identifier()
		}
		r.types()
		r.typ()
	case 'D':
		for r.optional('G'); r.more(); {
			for r.path(); !r.failed && r.take('p'); r.argument() {
				r.identifier()
			}
		}
		r.optional('L')
	default:
		if tag < 'a' || tag > 'z' {
			r.at--
			r.path()
		}
	}
	r.depth--
}

func (r *v0Rewriter) types() {
	for r.more() {
		r.typ()
	}
}

func (r *v0Rewriter) constant() {
	switch tag := r.next(); {
	case tag == 'B':
		r.backReference()
	case tag == 'p':
	case 'a' <= tag && tag <= 'z':
		r.skipNumber()
	default:
		// Structured constants are not in stable Rust.
		r.failed = true
	}
}
