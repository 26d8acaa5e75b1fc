package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	desktop "github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/report"
	"github.com/bridle/bridle/internal/wholefile"
)

const (
	// reportFolder lies within the output folder, where no page's download can pass for a report.
	reportFolder = "reports"
	noReport     = "off"
)

func isHTML(path string) bool {
	return slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path)))
}

// reportChoice takes only the name of an HTML file, so that a slip replaces nothing else.
func reportChoice(value string) (string, error) {
	switch value = strings.TrimSpace(value); {
	case slices.Contains([]string{noReport, "false", "no", "0"}, strings.ToLower(value)):
		return noReport, nil
	case slices.Contains([]string{"on", "true", "yes", "1"}, strings.ToLower(value)):
		return "", nil
	case !isHTML(value):
		return "", errors.New("it must be off, or a file whose name ends in .html")
	}
	return value, nil
}

// checkReportFile finds, before a model is paid for, what would keep a named report from being saved.
func (s *settings) checkReportFile() error {
	if s.reportFile == "" || s.reportFile == noReport {
		return nil
	}
	err := checkWritable(s.reportFile)
	if info, missing := os.Stat(s.reportFile); missing == nil && info.IsDir() {
		err = errors.New("it is a folder")
	}
	if err != nil {
		return badUsage("The report could not be written to %s: %w.", s.reportFile, err).WithFix("Name a file in a folder that you can write.")
	}
	return nil
}

// keepReport only warns of a failure: the task has been done, and must not look as if it had not.
func (a *app) keepReport(recorder *report.Recorder, result host.Result, outputDir string) {
	path := a.settings.reportFile
	if refused := result.Error != nil && result.Error.Type == actionabi.InvalidSettings && len(result.AgentResult.Actions) == 0; refused || path == noReport {
		return
	}
	if path == "" {
		// In UTC, names sort as their runs did.
		path = filepath.Join(outputDir, reportFolder, time.Now().UTC().Format("2006-01-02T150405.000Z-")+strings.ToLower(rand.Text()[:4])+".html")
	}
	recorder.Conclude(result)
	var page bytes.Buffer
	err := errors.Join(recorder.WriteHTML(&page), os.MkdirAll(filepath.Dir(path), 0o700))
	if err == nil {
		err = wholefile.Write(path, page.Bytes())
	}
	if err != nil {
		a.console.line(span{yellow, fmt.Sprintf("The report could not be written: %s. Name another place with --report or --output-dir.", err)})
		return
	}
	a.console.line(span{dim, "Report: " + path})
}

func (a *app) reportCommand() *cobra.Command {
	return a.withSettings(cobra.Command{Use: "report [FILE]", Short: "Open the report of the latest run", Args: cobra.MaximumNArgs(1)}, a.openReport)
}

func (a *app) openReport(_ context.Context, args []string) (err error) {
	var path string
	if len(args) > 0 {
		path, err = filepath.Abs(args[0])
	} else {
		path, err = a.latestReport()
	}
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() || !isHTML(path) {
		return badUsage("There is no HTML file %s.", path).WithFix("Give the path that the run printed, or none for the latest.")
	}
	if err := a.print(path + "\n"); err != nil {
		return err
	}
	desktop.Stdout = os.Stderr // Standard output holds the path alone.
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	if desktop.OpenURL(address.String()) != nil {
		fmt.Fprintln(a.console, "No browser could be started here. Open that file in one.")
	}
	return nil
}

func (a *app) latestReport() (string, error) {
	if named := a.settings.reportFile; isHTML(named) {
		return filepath.Abs(named)
	}
	options, err := a.hostOptions()
	if err != nil {
		return "", err
	}
	bridle, err := host.New(options...)
	if err != nil {
		return "", err
	}
	defer bridle.Close()
	folder := filepath.Join(bridle.OutputDir(), reportFolder)
	files, _ := os.ReadDir(folder) // a folder that cannot be read has none
	for _, file := range slices.Backward(files) {
		if isHTML(file.Name()) {
			return filepath.Join(folder, file.Name()), nil
		}
	}
	return "", actionabi.Errorf(actionabi.ActionFailed, "There is no report in %s.", folder).WithFix("Run a task first, or give the --output-dir that the run had.")
}
