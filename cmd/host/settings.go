package main

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/secrets"
)

// layer holds one source's settings: for each flag's name, the []string to give that flag.
type layer = map[string]any

// load fills in what the command line left out, from BRIDLE_* variables and then the file.
// Policy files add up instead, so that naming one never lifts another.
func (s *settings) load() error {
	path, named := s.configPath()
	file, err := readConfig(path, named)
	if err != nil {
		return err
	}
	merged := koanf.New(".")
	for _, source := range []struct {
		layer    layer
		describe func(key string) string
	}{
		{file, func(key string) string { return key + " in " + path }},
		{s.variables(), variableFor},
	} {
		// Trying each source on spare settings reports a bad value even where another hides it.
		spare := newSettings()
		if err := spare.apply(source.layer, source.describe); err != nil {
			return err
		}
		s.policyFiles = append(s.policyFiles, spare.policyFiles...)
		delete(source.layer, "policy")
		if err := merged.Load(confmap.Provider(source.layer, ""), nil); err != nil {
			return err
		}
	}
	slices.Sort(s.policyFiles)
	s.policyFiles = slices.Compact(s.policyFiles)
	return s.apply(merged.All(), func(key string) string { return key })
}

// loadSecrets is apart from the flag, which is parsed twice, because the file may be a pipe.
func (s *settings) loadSecrets() error {
	if s.secretsFile == "" {
		return nil
	}
	list, err := secrets.LoadFile(s.secretsFile)
	s.options = append(s.options, host.WithSecrets(list...))
	return err
}

// onCommandLine reports whether a flag was given there, and not by a variable or the file.
func (s *settings) onCommandLine(flag string) bool { return s.flags.all.Changed(flag) }

// firstOnCommandLine names a flag of the set that was given there, if any but the exceptions was.
func (s *settings) firstOnCommandLine(set *pflag.FlagSet, except ...string) (name string) {
	set.VisitAll(func(flag *pflag.Flag) {
		if name == "" && flag.Changed && !slices.Contains(except, flag.Name) {
			name = flag.Name
		}
	})
	return name
}

func (s *settings) apply(settings layer, describe func(key string) string) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		flag, values := s.flags.all.Lookup(key), settings[key].([]string)
		switch {
		case flag == nil || key == "config":
			return badUsage("%s is not a setting.", describe(key)).
				WithFix("Use the names of the flags without their dashes, such as max-steps. bridle run --help lists them.")
		case len(values) == 0 && key != "allow-private":
			return badUsage("%s is empty.", describe(key)).WithFix("Give it a value, or remove it to get the default.")
		case len(values) > 1 && !isList(key):
			return badUsage("%s is a list.", describe(key)).WithFix("Give it one value.")
		case flag.Changed:
			continue
		}
		for _, value := range values {
			if err := flag.Value.Set(value); err != nil {
				if flag.NoOptDefVal == "true" {
					err = errors.New("it must be true or false")
				}
				return badUsage("%s cannot be %q: %w.", describe(key), value, err).WithFix("Correct it, or remove it to get the default.")
			}
		}
	}
	return nil
}

func variableFor(flag string) string {
	return "BRIDLE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// variables takes an empty variable as unset, but for those of allowed hosts and policy files, where that would allow everything.
func (s *settings) variables() layer {
	found := layer{}
	s.flags.all.VisitAll(func(flag *pflag.Flag) {
		value, set := os.LookupEnv(variableFor(flag.Name))
		if flag.Name != "config" && (value != "" || set && slices.Contains([]string{"allow", "allowed-origins", "policy"}, flag.Name)) {
			found[flag.Name] = []string{value}
		}
	})
	return found
}

// configPath is empty for a user with no config folder. Only a named file has to exist.
func (s *settings) configPath() (path string, named bool) {
	if path = cmp.Or(s.configFile, os.Getenv(variableFor("config"))); path != "" {
		return path, true
	}
	if folder := configFolder(); folder != "" {
		path = filepath.Join(folder, "config.yaml")
	}
	return path, false
}

// configFolder is bridle's own, or empty for a user with no config folder.
func configFolder() string {
	folder, err := os.UserConfigDir()
	if err != nil || !filepath.IsAbs(folder) {
		return ""
	}
	return filepath.Join(folder, "bridle")
}

func readConfig(path string, mustExist bool) (layer, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && !mustExist {
		return layer{}, nil
	}
	if err != nil {
		return nil, badUsage("The settings cannot be read: %w.", err).WithFix("Name a YAML file that you can read.")
	}
	defer file.Close()

	const fix = `Write one "key: value" a line, such as "max-steps: 30".`
	var nodes map[string]yaml.Node
	switch err := decodeOnlyDocument(file, &nodes); {
	case errors.Is(err, errSecondDocument):
		return nil, badUsage("%s goes on after its first YAML document.", path).WithFix(`Remove the "---" line between the settings.`)
	case err != nil:
		return nil, badUsage("%s does not hold YAML settings: %s.", path, oneLine(err.Error())).WithFix(fix)
	}

	found := layer{}
	for key, node := range nodes {
		var values []string
		if node.Decode(&values) != nil {
			values = make([]string, 1)
			if node.Decode(&values[0]) != nil {
				return nil, badUsage("%s in %s is neither a value nor a list of values.", key, path).WithFix(fix)
			}
		}
		found[key] = values
	}
	return found, nil
}

// decodeOnlyDocument leaves target alone if there is no document.
func decodeOnlyDocument(source io.Reader, target any) error {
	decoder := yaml.NewDecoder(source)
	if err := decoder.Decode(target); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var more any
	if err := decoder.Decode(&more); more != nil || err != nil && !errors.Is(err, io.EOF) {
		return errSecondDocument
	}
	return nil
}

var errSecondDocument = errors.New(`it goes on after a "---" line`)
