package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// reportNamedBy returns the file that a run named on stderr, and its text.
func reportNamedBy(t *testing.T, p *process) (path, text string) {
	t.Helper()
	found := regexp.MustCompile(`(?m)^Report: (.+)$`).FindStringSubmatch(p.stderr.String())
	if found == nil {
		t.Fatalf("no report is named in:\n%s", &p.stderr)
	}
	return found[1], string(readFile(t, found[1]))
}

func TestEveryRunLeavesAReportThatCanBeOpened(t *testing.T) {
	site, output := serve(t, map[string]string{"/": `<h1>Hello</h1>`}), filepath.Join(t.TempDir(), "out #1")
	run := func(steps string, more ...string) *process {
		return prepare(t, append([]string{"run", "--url", site.URL, "--output-dir", output, "--flow", flowFile(t, "steps: ["+steps+"]")}, more...)...).start()
	}
	contains(t, bridle(t, 1, "report", "--output-dir", output).stderr.String(), "There is no report in")
	_, failed := reportNamedBy(t, run("click: Missing").expect(1))
	contains(t, failed, `"success":false`, "target_not_found", `"picture":"`)

	waiting := run("fill: [Missing, x]", "--report", "off").expect(1)
	if files, _ := os.ReadDir(filepath.Join(output, "reports")); len(files) != 1 || strings.Contains(waiting.stderr.String(), "Report:") {
		t.Errorf("with --report off there are %d reports", len(files))
	}
	waiting = run("wait: 30, wait: 30")
	if !eventually(func() bool { return strings.Contains(waiting.stderr.String(), "✓ goto") }) {
		t.Fatalf("the run did not start:\n%s", &waiting.stderr)
	}
	waiting.signal(os.Interrupt)
	latest, cancelled := reportNamedBy(t, waiting.expect(1))
	contains(t, cancelled, `"stopReason":"cancelled"`)

	named := filepath.Join(t.TempDir(), "new", "run.HTML")
	if path, text := reportNamedBy(t, run("answer: h1", "--report", named).expect(0)); path != named || !strings.Contains(text, `"message":"Hello"`) {
		t.Errorf("the report is at %s, or lacks the answer", path)
	}

	programs := t.TempDir()
	t.Setenv("PATH", programs)
	opening := bridle(t, 0, "report", named)
	if contains(t, opening.stderr.String(), "No browser"); opening.stdout.String() != named+"\n" {
		t.Errorf("stdout is %q", &opening.stdout)
	}
	if err := os.WriteFile(filepath.Join(programs, "xdg-open"), []byte("#!/bin/sh\necho opened \"$1\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	opening = bridle(t, 0, "report", "--output-dir", output)
	if contains(t, opening.stderr.String(), "opened file:///", "out%20%231/reports/"+filepath.Base(latest)); opening.stdout.String() != latest+"\n" {
		t.Errorf("stdout is %q", &opening.stdout)
	}
}

func TestAReportReplacesOnlyAnHTMLFile(t *testing.T) {
	script := flowFile(t, "steps: [answer: h1]")
	contains(t, bridle(t, 2, "run", "--flow", script, "--report", script).stderr.String(), "ends in .html")
	contains(t, bridle(t, 2, "run", "--flow", script, "--report", filepath.Join(script, "run.html")).stderr.String(), "The report could not be written")
	contains(t, bridle(t, 2, "report", script).stderr.String(), "There is no HTML file")
}
