package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/atomicfile"
	"github.com/proflens/proflens/internal/stream/words"
)

// output is where a command's result goes, and in which format.
type output struct {
	format  render.Format
	formats []render.Format
	path    string
}

var formatByExtension = map[string]render.Format{
	".json": render.FormatJSON,
	".md":   render.FormatMarkdown,
	".csv":  render.FormatCSV,
	".html": render.FormatHTML,
}

// formatFlag adds --format alone, for a command whose -o names its product.
func formatFlag(cmd *cobra.Command, extra ...render.Format) *output {
	o := &output{format: render.FormatText}
	o.formats = append([]render.Format{render.FormatText, render.FormatJSON, render.FormatMarkdown, render.FormatCSV}, extra...)
	choiceFlag(cmd, &o.format, "format", "how to write the result", o.formats...)
	return o
}

// outputFlags adds --format and -o.
func outputFlags(cmd *cobra.Command, extra ...render.Format) *output {
	o := formatFlag(cmd, extra...)
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write the result to `FILE`; its extension sets the default format")
	return o
}

// chosen is the format that was asked for, or else the one that -o implies.
func (o *output) chosen(cmd *cobra.Command) render.Format {
	if implied := formatByExtension[filepath.Ext(o.path)]; !cmd.Flags().Changed("format") && slices.Contains(o.formats, implied) {
		return implied
	}
	return o.format
}

// wantsPictures reports whether the format can show them.
func (o *output) wantsPictures(cmd *cobra.Command) bool { return o.chosen(cmd) == render.FormatHTML }

// emit prints the report's warnings and writes its result.
func (o *output) emit(cmd *cobra.Command, report render.Report) error {
	format := o.chosen(cmd)
	if describe := report.Document; format == render.FormatHTML {
		report.Document = func() render.Document { return withCommand(describe(), cmd) }
	}
	return o.write(cmd, report.Diagnostics, func(w io.Writer) error { return render.Write(w, format, report) })
}

// withCommand says what made a page, which travels without its command line.
func withCommand(doc render.Document, cmd *cobra.Command) render.Document {
	doc.Title = cmp.Or(doc.Title, cmd.CommandPath()+" "+words.Shell(cmd.Flags().Args()...))
	var options []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if value != "" && flag.Name != "output" && flag.Name != "format" {
				options = append(options, "--"+flag.Name+"="+words.Shell(value))
			}
		}
	})
	if len(options) > 0 {
		doc.Blocks = slices.Insert(doc.Blocks, 0, render.Block(render.Code{strings.Join(options, " ")}))
	}
	return doc
}

// write is emit for a result that lays itself out.
func (o *output) write(cmd *cobra.Command, diagnostics diagnostic.List, fill func(io.Writer) error) error {
	tell(cmd, diagnostics...)
	if o.path == "" || o.path == "-" {
		return fill(cmd.OutOrStdout())
	}
	return atomicfile.Write(o.path, fill)
}

// tell prints diagnostics on stderr.
func tell(cmd *cobra.Command, diagnostics ...diagnostic.Diagnostic) {
	for _, d := range diagnostics {
		_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s\n", render.Printable(d.Message))
	}
}
