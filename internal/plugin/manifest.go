package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/sandbox"
	"github.com/bridle/bridle/internal/wasmscan"
)

const (
	// LargestModule is the most that a plugin's file may be.
	LargestModule   = 32 << 20
	largestManifest = 256 << 10
	// Descriptions go into every request to a model.
	mostParts          = 64
	longestDescription = 2000

	mostPrefixes = 16
	largestScale = 100_000
)

// NamePattern is the form of the names of plugins and of what they provide. Every model API takes it for a tool.
var NamePattern = regexp.MustCompile(`^[a-z][a-z0-9-]{0,47}$`)

var (
	versionPattern = regexp.MustCompile(`^[\w.+-]{1,64}$`)
	modelPattern   = regexp.MustCompile(`^[!-~]{0,200}$`)
	prefixPattern  = regexp.MustCompile(`^[a-z][a-z0-9.-]{1,47}$`)
)

// Digest is a module's SHA-256 in hex. It covers the manifest, which is inside it.
func Digest(module []byte) string {
	sum := sha256.Sum256(module)
	return hex.EncodeToString(sum[:])
}

func unloadable(cause error) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidSettings, "The plugin cannot be loaded: %w.", cause).
		WithFix("Build it again with `bridle plugin build`, or get a whole copy that is made for this version of bridle.")
}

var errTooLarge = fmt.Errorf("it is larger than %d MiB", LargestModule>>20)

// ReadModule reads a module, and stops at the size limit.
func ReadModule(r io.Reader) ([]byte, error) {
	module, err := io.ReadAll(io.LimitReader(r, LargestModule+1))
	if err == nil && len(module) > LargestModule {
		err = errTooLarge
	}
	if err != nil {
		return nil, unloadable(err)
	}
	return module, nil
}

func check(module []byte) (sandbox.Checked, error) {
	if len(module) > LargestModule {
		return sandbox.Checked{}, errTooLarge
	}
	return sandbox.Check(module)
}

// Inspect checks a module and returns its manifest, without running any of its code.
func Inspect(module []byte) (actionabi.Manifest, error) {
	_, manifest, err := inspect(module)
	return manifest, err
}

func inspect(module []byte) (checked sandbox.Checked, manifest actionabi.Manifest, err error) {
	var section []byte
	if checked, err = check(module); err == nil {
		section, err = wasmscan.Custom(module, actionabi.ManifestSection)
	}
	if err == nil {
		manifest, err = parseManifest(section)
	}
	if err != nil {
		return checked, manifest, unloadable(err)
	}
	return checked, manifest, nil
}

func parseManifest(section []byte) (m actionabi.Manifest, err error) {
	if section == nil {
		return m, errors.New("it has no manifest")
	}
	if len(section) > largestManifest {
		return m, fmt.Errorf("its manifest is larger than %d KiB", largestManifest>>10)
	}
	if err := json.Unmarshal(section, &m); err != nil {
		return m, fmt.Errorf("its manifest is malformed: %.200w", err)
	}
	names, descriptions := []string{m.Name}, []string{m.Description}
	for _, action := range m.Actions {
		names, descriptions = append(names, action.Name), append(descriptions, action.Description)
	}
	for _, provider := range m.Providers {
		names = append(names, provider.Name)
		if err := checkProvider(provider); err != nil {
			return m, err
		}
	}
	for _, policy := range m.Policies {
		names = append(names, policy.Name)
	}
	parts := len(names) - 1
	for _, credential := range m.Capabilities.Credentials {
		names, descriptions = append(names, credential.Name), append(descriptions, credential.Description)
		if credential.Header != "" && (!httpguts.ValidHeaderFieldName(credential.Header) || isHostsHeader(credential.Header)) {
			return m, fmt.Errorf("its credential %.60q cannot go in the header %.60q", credential.Name, credential.Header)
		}
	}

	switch bad := slices.IndexFunc(names, func(name string) bool { return !NamePattern.MatchString(name) }); {
	case m.ABI != actionabi.Version:
		return m, fmt.Errorf("its manifest is for ABI version %d, and this host speaks version %d", m.ABI, actionabi.Version)
	case bad >= 0:
		return m, fmt.Errorf("the name %.60q is not up to 48 lower-case letters, digits and hyphens, starting with a letter", names[bad])
	case !versionPattern.MatchString(m.Version):
		return m, fmt.Errorf("its version %.60q is not one such as 1.0.0", m.Version)
	case parts == 0 || parts > mostParts:
		return m, fmt.Errorf("it must provide from 1 to %d actions, providers and policies, not %d", mostParts, parts)
	case slices.ContainsFunc(descriptions, func(text string) bool { return len(text) > longestDescription }):
		return m, fmt.Errorf("a description in its manifest is longer than %d bytes", longestDescription)
	}
	return m, checkReserved(m)
}

func checkProvider(spec actionabi.ProviderSpec) error {
	switch bad := slices.IndexFunc(spec.ModelPrefixes, func(prefix string) bool { return !prefixPattern.MatchString(prefix) }); {
	case !modelPattern.MatchString(spec.DefaultModel):
		return fmt.Errorf("the default model %.60q is not up to 200 visible ASCII characters", spec.DefaultModel)
	case len(spec.ModelPrefixes) > mostPrefixes:
		return fmt.Errorf("its provider %.60q has more than %d model prefixes", spec.Name, mostPrefixes)
	case bad >= 0:
		return fmt.Errorf("the model prefix %.60q is not 2 to 48 lower-case letters, digits, dots and hyphens, starting with a letter", spec.ModelPrefixes[bad])
	case spec.Coordinates.Scale < 0 || spec.Coordinates.Scale > largestScale:
		return fmt.Errorf("its provider %.60q has coordinates whose scale is not from 0 to %d", spec.Name, largestScale)
	case spec.TextOnly && spec.ComputerUse:
		return fmt.Errorf("its provider %.60q is text-only, and so cannot offer computer use", spec.Name)
	}
	return nil
}

// Seal asks a module to describe itself, in the sandbox and with no capability, and returns
// it with that as its manifest.
func Seal(ctx context.Context, module []byte) ([]byte, error) {
	sealed, err := seal(ctx, module)
	if err != nil && ctx.Err() == nil {
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "The module is not a usable plugin: %w.", err).WithFix("Correct its source, and build it again.")
	}
	return sealed, err
}

func seal(ctx context.Context, module []byte) ([]byte, error) {
	checked, err := check(module)
	if err != nil {
		return nil, err
	}
	compiled, err := sandbox.Compile(ctx, checked, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer compiled.Close()
	instance, err := compiled.Instantiate(ctx)
	if err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	response, err := exchange(ctx, instance, actionabi.Request{Method: actionabi.Describe}, withoutCapabilities)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it %w", err)
	case response.Error != nil:
		return nil, fmt.Errorf("it would not describe itself: %.300q", response.Error.Message)
	}
	section, err := json.Marshal(response.Manifest)
	if err == nil {
		_, err = parseManifest(section)
	}
	if err != nil {
		return nil, err
	}
	return wasmscan.WithCustom(module, actionabi.ManifestSection, section)
}
