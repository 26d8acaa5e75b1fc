package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/shop"
)

const demoAccount = "Sign in as demo@shop.test with the password bridle."

func (a *app) demo(ctx context.Context, _ []string) error {
	s := a.settings
	if s.onCommandLine("model") && !s.buy {
		return badUsage("Without --buy the demo only serves the shop, so it has no use for a model.").WithFix("Add --buy.")
	}
	if flag := s.firstOnCommandLine(s.flags.plugins); flag != "" && !s.buy {
		return badUsage("Without --buy the demo only serves the shop, so it has no use for --%s.", flag).WithFix("Add --buy.")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(max(s.port, 0))))
	if err != nil {
		return badUsage("The shop cannot be served: %w.", err).WithFix("Choose another --port, or leave it out to get a free one.")
	}
	store := shop.New()
	server := &http.Server{Handler: store, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()

	if s.buy {
		return a.buy(ctx, store, listener.Addr().String())
	}
	fmt.Fprintf(a.stdout, "The shop is at http://%s/\n%s\n", listener.Addr(), demoAccount)
	fmt.Fprintln(a.console, "Press Ctrl-C to stop.")
	select {
	case <-ctx.Done():
		return nil
	case err := <-stopped:
		return actionabi.Errorf(actionabi.ActionFailed, "The shop stopped: %w.", err)
	}
}

func (a *app) buy(ctx context.Context, store *shop.Shop, address string) error {
	s := a.settings
	script, err := flow.Parse("the demo's flow", shop.PurchaseFlow())
	if err != nil {
		return err
	}
	plugins, err := s.choosePlugins()
	if err != nil {
		return err
	}
	job, how := s.flowJob(script, plugins), "No model is used: this replays a bundled flow."
	// A model in the settings does not count, so that trying the demo never costs money unasked.
	if s.onCommandLine("model") {
		if job, err = s.modelJob(script.Task+". "+demoAccount+" Make up a name and an address.", plugins); err != nil {
			return err
		}
		how = "The model " + s.task.Model + " decides each step."
	}
	s.allow = append(s.allow, address)
	job.task.StartURL = "http://" + address + "/"
	job.verify = func(result *host.Result) {
		if result.AgentResult.Success && len(store.Orders()) == 0 {
			result.AgentResult.Success = false
			result.Error = actionabi.Errorf(actionabi.ActionFailed, "The run claims success, but the shop has no order.").
				WithFix("Try again, or try a more capable model.")
		}
	}

	fmt.Fprintf(a.console, "Task: %s\nShop: %s\n%s\n\n", job.task.Task, job.task.StartURL, how)
	err = a.perform(ctx, job)
	if a.printedResult {
		var out io.Writer = a.stdout
		if s.json {
			out = a.console
		}
		fmt.Fprint(out, printable(describeOrders(store.Orders())))
	}
	return err
}

func describeOrders(orders []shop.Order) string {
	text := fmt.Sprintf("The shop's own records show %s.\n", counted(len(orders), "order"))
	for _, order := range orders {
		var items []string
		for _, line := range order.Lines {
			items = append(items, fmt.Sprintf("%d × %s", line.Quantity, line.Product))
		}
		text += fmt.Sprintf("  %s: %s, %s delivery to %s, %s in all\n", order.Number, strings.Join(items, ", "), order.Delivery, order.Address, order.Total)
	}
	return text
}
