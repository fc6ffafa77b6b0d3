package profdata

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// CheckText says what [WriteText] would lose, or why it would fail.
func CheckText(p *instrumented.Profile) (diagnostics diagnostic.List, err error) {
	if p.Flags&instrumented.EntryOnly != 0 {
		return nil, errors.New("the text form cannot say that only functions' entries were instrumented; use --to profdata")
	}
	if len(p.BuildIDs) > 0 {
		diagnostics.Add(warn.CountersLeftOut.New("the build IDs, which no compiler reads", "the text form"))
	}
	names, lost := namesByHash(p), map[uint64]bool{}
	for _, f := range p.Functions {
		for _, series := range f.Series {
			for _, site := range series.Sites {
				for _, v := range site.Values {
					if series.Kind != memorySizes && v.Value != 0 && names[v.Value] == "" {
						lost[v.Value] = true
					}
				}
			}
		}
	}
	if len(lost) > 0 {
		targets := "the identity of " + words.Count(len(lost), "call target") + " without a record"
		diagnostics.Add(warn.CountersLeftOut.New(targets, "the text form"))
	}
	return diagnostics, checkWritable(p)
}

func namesByHash(p *instrumented.Profile) map[uint64]string {
	names := map[uint64]string{}
	for _, f := range p.Functions {
		names[symname.GUID(f.Name)] = f.Name
	}
	for _, name := range p.VTables {
		names[symname.GUID(name)] = name
	}
	return names
}

// WriteText writes the form that llvm-profdata merge --text does.
func WriteText(w io.Writer, p *instrumented.Profile) error {
	if _, err := CheckText(p); err != nil {
		return err
	}
	out, names := bufio.NewWriter(w), namesByHash(p)
	switch {
	case p.Flags&instrumented.ContextSensitive != 0:
		fmt.Fprintln(out, ":csir")
	case p.Kind == instrumented.IR:
		fmt.Fprintln(out, ":ir")
	default:
		fmt.Fprintln(out, ":fe")
	}
	for _, header := range []string{":entry_first", ":instrument_loop_entries", ":single_byte_coverage", ":temporal_prof_traces"} {
		if p.Flags&headers[header] != 0 {
			fmt.Fprintln(out, header)
		}
	}
	if p.Flags&instrumented.Temporal != 0 {
		fmt.Fprintf(out, "%d\n%d\n", len(p.Traces), p.TracesSeen)
		for _, trace := range p.Traces {
			fmt.Fprintln(out, trace.Weight)
			for _, hash := range trace.Functions {
				fmt.Fprint(out, names[hash], ",")
			}
			fmt.Fprintln(out, ",") // an empty line would be passed over
		}
	}
	for _, f := range sorted(p.Functions) {
		writeFunction(out, f, names)
	}
	return out.Flush()
}

func writeFunction(out io.Writer, f *instrumented.Function, names map[uint64]string) {
	fmt.Fprintf(out, "%s\n%s\n%d\n# Num Counters:\n%d\n# Counter Values:\n", f.Name, hashComment, f.Hash, len(f.Counts))
	for _, count := range f.Counts {
		fmt.Fprintln(out, count)
	}
	if len(f.Bitmap) > 0 {
		fmt.Fprintf(out, "# Num Bitmap Bytes:\n$%d\n", len(f.Bitmap))
	}
	for _, outcomes := range f.Bitmap {
		fmt.Fprintf(out, "%#x\n", outcomes)
	}
	if len(f.Series) > 0 {
		fmt.Fprintf(out, "# Num Value Kinds:\n%d\n", len(f.Series))
	}
	for _, series := range f.Series {
		fmt.Fprintf(out, "# ValueKind:\n%d\n# NumValueSites:\n%d\n", series.Kind, len(series.Sites))
		for _, site := range series.Sites {
			values := site.Commonest(MostValues)
			fmt.Fprintln(out, len(values))
			for _, v := range values {
				if series.Kind == memorySizes {
					fmt.Fprintf(out, "%d:%d\n", v.Value, v.Count)
				} else {
					fmt.Fprintf(out, "%s:%d\n", cmp.Or(names[v.Value], externalSymbol), v.Count)
				}
			}
		}
	}
	fmt.Fprintln(out)
}
