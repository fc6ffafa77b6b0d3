// Package page wraps a report's markup in one file that works offline, with the
// styles and the script that draws its tables and figures.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"strings"
)

//go:embed style/*.css script/*.js third_party/d3/d3.min.js third_party/d3/LICENSE
var assets embed.FS

// Parts are markup, in which all text is escaped already.
type Parts struct {
	Title, Contents, Main string
}

// The policy lets the page run its own style and script, and fetch nothing.
const layout = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '%s'; script-src '%s'; ` +
	`img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
</head>
<body>
<header>%[5]s</header>
<main>
<h1 id="top">%[3]s</h1>
%[6]s</main>
<footer><details><summary>Made by proflens. Figures are drawn with D3, under these licences.</summary>
<pre>%s</pre></details></footer>
<script>%s</script>
</body>
</html>
`

// Write writes the whole page.
func Write(w io.Writer, parts Parts) error {
	style := joined("style/*.css")
	script := "\"use strict\";\n" + joined("third_party/d3/d3.min.js") + joined("script/*.js")
	_, err := fmt.Fprintf(w, layout, digest(style), digest(script), parts.Title, style, parts.Contents, parts.Main,
		html.EscapeString(joined("third_party/d3/LICENSE")), script)
	return err
}

// joined returns the assets that match a pattern. Embedded files cannot fail to read.
func joined(pattern string) string {
	var out strings.Builder
	names, _ := fs.Glob(assets, pattern)
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		out.Write(content)
	}
	// A browser drops carriage returns before it checks the digest.
	return strings.ReplaceAll(out.String(), "\r", "")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
