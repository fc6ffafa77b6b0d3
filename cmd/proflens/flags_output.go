package main

import (
	"cmp"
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
	style   render.Style
}

var formatByExtension = map[string]render.Format{
	".json": render.FormatJSON,
	".md":   render.FormatMarkdown,
	".csv":  render.FormatCSV,
	".html": render.FormatHTML,
}

// formatFlag adds --format, --full-names and --verbose, for a command whose -o names its product.
func formatFlag(cmd *cobra.Command, extra ...render.Format) *output {
	o := &output{format: render.FormatText}
	o.formats = append([]render.Format{render.FormatText, render.FormatJSON, render.FormatMarkdown, render.FormatCSV}, extra...)
	choiceFlag(cmd, &o.format, "format", "how to write the result", o.formats...)
	cmd.Flags().BoolVar(&o.style.FullNames, "full-names", false, "in text and Markdown, shorten no name and fit no table")
	cmd.Flags().BoolVar(&o.style.Verbose, "verbose", false, "print every warning, and not only the three that matter most")
	return o
}

// outputFlags adds those and -o.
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
	describe := report.DescribePage()
	report.Page = func() render.Document { return withCommand(describe(), cmd) }
	report = o.styled(report)
	_ = render.Warn(cmd.ErrOrStderr(), report)
	return o.write(cmd, nil, func(w io.Writer) error { return render.Write(w, format, report) })
}

func (o *output) styled(report render.Report) render.Report {
	report.FullNames, report.Verbose = o.style.FullNames, o.style.Verbose
	return report
}

// writeReports keeps a report in each format that can hold it all, as path.json, path.md and path.html.
func (o *output) writeReports(path string, report render.Report) error {
	for _, extension := range []string{".json", ".md", ".html"} {
		err := atomicfile.Write(path+extension, func(w io.Writer) error {
			return render.Write(w, formatByExtension[extension], o.styled(report))
		})
		if err != nil {
			return err
		}
	}
	return nil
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
		doc.Add(render.Heading("Options"), render.Code{strings.Join(options, " ")})
	}
	return doc
}

// write is emit for a result that lays itself out.
func (o *output) write(cmd *cobra.Command, diagnostics diagnostic.List, fill func(io.Writer) error) error {
	o.tell(cmd, diagnostics...)
	if o.path == "" || o.path == "-" {
		return fill(cmd.OutOrStdout())
	}
	return atomicfile.Write(o.path, fill)
}

// tell prints diagnostics on stderr.
func (o *output) tell(cmd *cobra.Command, diagnostics ...diagnostic.Diagnostic) {
	_ = render.Warn(cmd.ErrOrStderr(), render.Report{Style: o.style, Diagnostics: diagnostics})
}

// tell prints at once what is odd about an argument.
func tell(cmd *cobra.Command, d diagnostic.Diagnostic) { new(output).tell(cmd, d) }
