package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
)

func (a *app) exportCommand() *cobra.Command {
	var output, address string
	command := a.withSettings(cobra.Command{
		Use: "export FLOW", Short: "Write a flow as a Playwright test", Args: cobra.ExactArgs(1),
		Example: "  bridle export purchase.yaml --output tests/purchase.spec.ts",
	}, func(_ context.Context, args []string) error {
		script, err := flow.Load(args[0])
		if err != nil {
			return err
		}
		source, _ := os.Stat(args[0])
		if target, err := os.Stat(output); err == nil && os.SameFile(source, target) {
			return badUsage("The test would replace its own flow, %s.", output).WithFix("Name another file, such as flow.spec.ts.")
		}
		if address != "" {
			start, err := parseAddress(address)
			if script.StartURL = start.Href; err != nil {
				return err
			}
		}
		bridle, err := host.New()
		if err != nil {
			return err
		}
		defer bridle.Close()
		test, err := bridle.Export(script)
		if err != nil {
			return err
		}
		return a.save(output, test)
	})
	command.Flags().FuncP("output", "o", "write the test to this `FILE` (default: standard output)", into(&output, text))
	command.Flags().Func("url", "the `URL` to start at (default: the flow's, or else Playwright's baseURL)", into(&address, text))
	return command
}
