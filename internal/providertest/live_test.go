package providertest

import (
	"os"
	"slices"
	"testing"

	"github.com/bridle/bridle/builtin/providers/vendors"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

// TestLive spends a little on each vendor whose key is set.
func TestLive(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		if !vendors.HasKey(os.Getenv, v.name) {
			t.Skip("its key is not set")
		}
		provider, _ := vendors.New(v.name, "", "", os.Getenv)
		h, err := host.New(host.WithProviders(provider), host.WithPrivateHosts("127.0.0.1:*"), host.WithOutputDir(t.TempDir()))
		if err != nil {
			t.Fatal(err)
		}
		defer h.Close()
		site := testsite.Start(t)
		page := site.Page("/form", `<label>Word <input id=word></label> <button onclick="hit(word.value); out.textContent = 'Your code is 4417.'">Send</button><p id=out>`)
		for _, mode := range v.modes() {
			session := h.NewSession()
			result, err := session.Run(t.Context(), host.Task{
				Task: "Send the word " + string(mode) + ", and report the code.", StartURL: page, Mode: mode, MaxSteps: 10,
			})
			_ = session.Close()
			t.Logf("%s: %+v", mode, result.Usage)
			if err != nil || !slices.Contains(site.Hits(), string(mode)) || result.Usage.InputTokens == 0 {
				t.Errorf("%s: got %v, and the page was sent %q", mode, err, site.Hits())
			}
			contains(t, result.AgentResult.Message, "4417")
		}
	})
}
