package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"
)

var (
	//go:embed page/view.css
	viewStyle string
	//go:embed page/elements.js
	elementsScript string
	//go:embed page/entries.js
	entriesScript string
	//go:embed page/summary.js
	summaryScript string
	//go:embed page/view.js
	viewScript string
	//go:embed page/report.js
	reportScript string
)

// Page is an HTML document that shows runs. It has the report's own style and runView
// function, and its content security policy lets nothing else run or load.
type Page struct {
	Title string
	// Style and Script follow the report's own.
	Style, Script string
	// Data is for the script, as JSON in the element with the id "data".
	Data any
	// Served lets the script call the server that the page came from.
	Served bool
}

// Write writes the document.
func (p Page) Write(out io.Writer) error {
	// Marshal escapes "<", so no text can end the element.
	data, err := json.Marshal(p.Data)
	if err != nil {
		return err
	}
	style, styleHash := inline(viewStyle, p.Style)
	script, scriptHash := inline("'use strict';", elementsScript, entriesScript, summaryScript, viewScript, p.Script)
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; style-src " + styleHash + "; script-src " + scriptHash + "; img-src data:"
	if p.Served {
		policy += " blob:; connect-src 'self'"
	}
	_, err = fmt.Fprintf(out, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">%s</script>
<script>%s</script>
</html>
`, policy, html.EscapeString(p.Title), style, data, script)
	return err
}

// inline joins the parts of a style or script, and returns the hash that allows it. A browser
// hashes it with plain line ends, whatever a checkout has made of them.
func inline(parts ...string) (text, source string) {
	text = strings.ReplaceAll(strings.Join(parts, "\n"), "\r\n", "\n")
	sum := sha256.Sum256([]byte(text))
	return text, "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// WriteHTML writes the run so far as one file, with its pictures.
func (r *Recorder) WriteHTML(out io.Writer) error {
	view, pictures := r.View(0), map[string][]byte{}
	for _, entry := range view.Entries {
		for _, shot := range []*Shot{entry.Before, entry.After} {
			if shot != nil {
				pictures[shot.Picture] = r.Picture(shot.Picture)
			}
		}
	}
	title := fmt.Sprintf("%.80s · bridle", cmp.Or(view.Task, "A run"))
	return Page{Title: title, Script: reportScript, Data: map[string]any{"view": view, "pictures": pictures}}.Write(out)
}
