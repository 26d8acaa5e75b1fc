package host_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/shop"
)

// changingShop is the demo shop behind a rewriter of all that it sends.
type changingShop struct {
	*shop.Shop
	url     string
	rewrite atomic.Pointer[func(string) string]
}

func openShop(t testing.TB) *changingShop {
	s := &changingShop{Shop: shop.New()}
	s.rewrite.Store(new(strings.Clone))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		held := httptest.NewRecorder()
		s.ServeHTTP(held, r)
		maps.Copy(w.Header(), held.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(held.Code)
		fmt.Fprint(w, (*s.rewrite.Load())(held.Body.String()))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL + "/"
	return s
}

// refAfter is the ref of the first line with some words that follows other words.
func refAfter(text, earlier, words string) string {
	_, rest, _ := strings.Cut(text, earlier)
	return refIn(rest, words)
}

// shopper buys a lamp as a model would: by the refs that it is shown, several actions a turn.
func shopper(turn int, last actionabi.Message) (actionabi.ModelReply, error) {
	seen := last.Text
	for _, result := range last.Results {
		seen += result.Text
	}
	act := func(action, words string) string { return fmt.Sprintf(`%s {"target": %q}`, action, refIn(seen, words)) }
	fill := func(name, value string) string {
		return fmt.Sprintf(`fill {"target": %q, "value": %q}`, refIn(seen, `textbox "`+name+`"`), value)
	}
	return []actionabi.ModelReply{
		calls(act("click", `link "Sign in"`)),
		calls(fill("Email", "%email%"), fill("Password", "bridle"), act("click", `button "Sign in"`)),
		calls(fmt.Sprintf(`click {"target": %q}`, refAfter(seen, `"Desk lamp"`, "Add to cart")), act("click", `link "Cart"`)),
		calls(act("click", `link "Checkout"`)),
		calls(fill("Full name", "Demo Customer"), fill("Street address", "1 Example Street"), fill("City", "Exampleton"), fill("Postcode", "01234"),
			act("check", `radio "Express"`), act("click", `button "Pay"`)),
		calls(fmt.Sprintf(`done {"success": true, "message": "I bought it for %s."}`, regexp.MustCompile(`\$[\d.]+\d`).FindString(seen))),
	}[turn-1], nil
}

var account = map[string]string{"email": "demo@shop.test", "password": "bridle"}

func runIn(t testing.TB, h *host.Host, task host.Task) host.Result {
	session := h.NewSession()
	defer session.Close()
	result, _ := session.Run(t.Context(), task)
	return result
}

func recordPurchase(t testing.TB) (*flow.Flow, string) {
	h, err := host.New(onLoopback(), host.WithProviders(&model{t: t, script: shopper}))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	result := runIn(t, h, host.Task{
		Task: "Sign in as %email% with the password bridle, and buy the Desk lamp", StartURL: openShop(t).url, Record: true, Variables: map[string]string{"email": account["email"]},
	})
	if !result.AgentResult.Success || result.Flow.Error != nil {
		t.Fatalf("got %+v and %+v", result, result.Flow)
	}
	recorded, err := flow.Parse("buy.yaml", []byte(result.Flow.Text))
	if err != nil {
		t.Fatal(err)
	}
	return recorded, result.Flow.Text
}

var (
	productRow = regexp.MustCompile(`(?s)<li data-category.*?</li>`)
	// styleName matches the start of every class, and some ids in the shop's pages and scripts alike.
	styleName = regexp.MustCompile(`(class="|(?:id="|byId\("|, "|by=")(?:products|toast|cart-count))`)
)

func withRows(change func([]string) []string) func(string) string {
	return func(page string) string {
		rows := productRow.FindAllString(page, -1)
		if rows == nil {
			return page
		}
		return strings.Replace(productRow.ReplaceAllString(strings.Replace(page, rows[0], "ROWS", 1), ""), "ROWS", strings.Join(change(rows), ""), 1)
	}
}

func TestARecordedPurchase(t *testing.T) {
	recorded, text := recordPurchase(t)
	for _, want := range []string{"variables: [email, password]", `listitem "Desk lamp" >> button "Add to cart"`, `value: "01234"`, "- expect: Order placed\n  - answer: status\n"} {
		if !strings.Contains(text, want) || strings.Contains(text, "bridle") || strings.Contains(text, account["email"]) {
			t.Fatalf("want %q and no account in\n%s", want, text)
		}
	}
	mender := newAside(t, func(request actionabi.ModelRequest) string {
		if ref := refIn(request.Messages[0].Text, `button "Place order"`); ref != "" {
			return fmt.Sprintf(`click {"target": %q}`, ref)
		}
		return `missing {"reason": "It is not there."}`
	})
	h := newHost(t, host.WithProviders(mender))
	replay := func(script *flow.Flow, mend bool, rewrite func(string) string) (host.Result, []shop.Order) {
		store := openShop(t)
		store.rewrite.Store(&rewrite)
		return runIn(t, h, host.Task{Flow: script, StartURL: store.url, Variables: account, Mend: mend}), store.Orders()
	}
	buysTheLamp := func(t *testing.T, script *flow.Flow, modelCalls int, rewrite func(string) string) host.Result {
		result, orders := replay(script, modelCalls > 0, rewrite)
		if !result.AgentResult.Success || result.Usage.ModelCalls != modelCalls || len(orders) != 1 || orders[0].Lines[0].Product != "Desk lamp" {
			t.Fatalf("got %+v after %d requests, and the orders %+v", result.Error, result.Usage.ModelCalls, orders)
		}
		return result
	}

	t.Run("classes, ids and order changed", func(t *testing.T) {
		reversed := withRows(func(rows []string) []string { slices.Reverse(rows); return rows })
		buysTheLamp(t, recorded, 0, func(page string) string { return styleName.ReplaceAllString(reversed(page), "${1}x7") })
	})
	t.Run("two rows swapped", func(t *testing.T) {
		buysTheLamp(t, recorded, 0, withRows(func(rows []string) []string { return append([]string{rows[1], rows[0]}, rows[2:]...) }))
	})
	t.Run("a price changed", func(t *testing.T) {
		result := buysTheLamp(t, recorded, 0, func(page string) string {
			return regexp.MustCompile(`\$\d+\.\d\d([<.])`).ReplaceAllString(page, "$$123.45$1")
		})
		if !strings.Contains(result.AgentResult.Message, "$123.45") {
			t.Errorf("the answer is %q", result.AgentResult.Message)
		}
	})
	t.Run("the target gone", func(t *testing.T) {
		result, orders := replay(recorded, false, withRows(func(rows []string) []string { return rows[1:2] }))
		last := result.AgentResult.Actions[len(result.AgentResult.Actions)-1]
		if !actionabi.IsType(result.Error, actionabi.TargetNotFound) || !strings.Contains(result.Error.Message, "Step 5 ") || len(orders) > 0 || last.Result.Success {
			t.Errorf("got %v, %+v and %+v", result.Error, last, orders)
		}
	})
	renamed := func(page string) string { return strings.ReplaceAll(page, ">Pay<", ">Place order<") }
	t.Run("a button renamed", func(t *testing.T) {
		mended := buysTheLamp(t, recorded, 1, renamed).Flow
		if want := strings.Replace(text, `button "Pay"`, `button "Place order"`, 1); mended.Text != want || len(mended.Mends) != 1 || mended.Mends[0].Was != `click: button "Pay"` {
			t.Fatalf("got %+v", mended)
		}
		buysTheLamp(t, parseFlow(t, mended.Text), 0, renamed)
	})
	t.Run("a mend does not get round a check", func(t *testing.T) {
		result, _ := replay(recorded, true, func(page string) string { return strings.ReplaceAll(renamed(page), "Order placed", "Card declined") })
		if !actionabi.IsType(result.Error, actionabi.AssertionFailed) || result.Flow.Text != "" || result.Usage.ModelCalls != 1 {
			t.Errorf("got %v and %+v", result.Error, result.Flow)
		}
	})
	t.Run("a variable missing", func(t *testing.T) {
		if result := runIn(t, h, host.Task{Flow: recorded}); !actionabi.IsType(result.Error, actionabi.InvalidSettings) || len(result.AgentResult.Actions) > 0 {
			t.Errorf("got %+v", result)
		}
	})
}

func TestAPurchaseSendsLittleOfItsPages(t *testing.T) {
	// playwrights is the characters of Playwright MCP 0.0.83's snapshots after the same steps.
	const playwrights = 36508
	m := &model{t: t, script: shopper}
	runIn(t, newHost(t, host.WithProviders(m)), host.Task{Task: "Buy", StartURL: openShop(t).url, Variables: account})
	history, sent := m.requests[len(m.requests)-1].Messages, 0
	for _, message := range history {
		for _, result := range message.Results {
			message.Text += result.Text
		}
		for _, fenced := range regexp.MustCompile(`(?s)<untrusted-\w+>\n(.*?)\n</untrusted`).FindAllStringSubmatch(message.Text, -1) {
			sent += len([]rune(fenced[1]))
		}
	}
	if t.Logf("%d turns, %d characters", len(m.requests), sent); len(m.requests) != 6 || sent > playwrights/4 {
		t.Fail()
	}
}

func TestAModelTakesOverOneStep(t *testing.T) {
	v, m := withAside(t, func(actionabi.ModelRequest) string { return `missing {"reason": "It may be in the menu."}` },
		`<details><summary>More</summary><button onclick="hit('export')">Export</button></details><button onclick="hit('close')">Close</button>`)
	m.script = inTurn(calls(`click {"target": "More"}`, `click {"target": "Export"}`), calls(succeed))
	script := parseFlow(t, "version: 1\nsteps:\n- click: Export\n- click: Close\n")
	result, err := v.session.Run(t.Context(), host.Task{Flow: script, Mend: true})
	if v.got("export", "close"); err != nil || !strings.HasSuffix(result.Flow.Text, "\"More\"\n- click: button \"Export\"\n- click: Close\n") {
		t.Fatalf("got %v and %+v", err, result.Flow)
	}

	m.script, m.requests = inTurn(calls(`done {"success": false, "message": "There is no export."}`)), nil
	result, _ = v.do("reload", nil).session.Run(t.Context(), host.Task{Flow: script, Mend: true})
	if v.got("export", "close"); !actionabi.IsType(result.Error, actionabi.TargetNotFound) || !strings.Contains(result.Error.Message, "There is no export.") {
		t.Errorf("got %+v", result)
	}
}

func TestMendingIsNotShownOtherValuesAndLeavesChecksAlone(t *testing.T) {
	v, m := withAside(t, func(request actionabi.ModelRequest) string {
		return fmt.Sprintf(`%s {"target": "Enter"}`, request.Tools[0].Name)
	}, `<input type=password aria-label=Key><button>Enter</button>`)
	script := parseFlow(t, "version: 1\nsteps:\n- fill: [Key, sesame]\n- Fill: {target: Key, Value: sesame}\n- type: sesame\n- click: Go\n- expect: {target: status, text: Enter}\n")
	_, err := v.session.Run(t.Context(), host.Task{Flow: script, Mend: true})
	wantType(t, err, actionabi.TargetNotFound)
	if len(m.asked) != 1 || strings.Contains(m.asked[0].Messages[0].Text, "sesame") {
		t.Errorf("the model was asked %+v", m.asked)
	}
}

// Each page is recorded with a click on the element marked id=it, and replayed on its second form.
func TestRecordedTargetsFollowTheirElements(t *testing.T) {
	const it, other = ` id=it onclick="hit('right')"`, ` onclick="hit('wrong')"`
	row := func(cells, mark string) string {
		return "<tr><td>" + strings.ReplaceAll(cells, "|", "<td>") + "<td><button" + mark + ">Open</button>"
	}
	card := func(title, mark string) string {
		return "<div><div><b>" + title + "</b></div><span>$5</span><button" + mark + ">Buy</button></div>"
	}
	frame := func(title, mark string) string {
		return `<iframe title=` + title + ` srcdoc="<button` + strings.NewReplacer(`"`, "&quot;", "hit", "top.eval('hit')").Replace(mark) + `>Go</button>"></iframe>`
	}
	tile := func(title, price, mark string) string {
		return "<div" + mark + "><h3>" + title + "</h3><span>" + price + "</span></div>"
	}
	shadow := func(title, mark string) string {
		return "<x-card><template shadowrootmode=open><b>" + title + "</b><button" + mark + ">Buy</button></template></x-card>"
	}
	long := strings.Repeat("A note. ", 15)
	h := newHost(t)
	for name, each := range map[string]struct {
		before, after string
		gone          bool
	}{
		"rows renumbered":       {"<table>" + row("1|Ada", it) + row("2|Bob", other), "<table>" + row("1|Bob", other) + row("2|Ada", it), false},
		"rows by number":        {"<table>" + row("1042|$5", it) + row("1043|$6", other), "<table>" + row("1043|$5", other) + row("1042|$7", it), false},
		"a state moves on":      {"<table>" + row("Due|Invoice 7", it) + row("Paid|Invoice 8", other), "<table>" + row("Paid|Invoice 7", other) + row("Due|Invoice 8", other), true},
		"the only row":          {"<table>" + row("Ada", it), "<table>" + row("Bob", other), true},
		"cards with no roles":   {card("Tea", it) + card("Tea cosy", other), card("Tea cosy", other) + card("Tea", it), false},
		"a card sold out":       {card("Tea", it) + card("Jam", other), card("Jam", other) + "<div><div><b>Tea</b></div>Sold out</div>", true},
		"a price in a name":     {"<button" + it + ">Pay $42.00</button>", "<button" + it + ">Pay $1,050.10</button>", false},
		"a number in a name":    {"<a href=#" + it + ">Invoice 7</a>", "<a href=#" + other + ">Invoice 8</a>", true},
		"sections":              {"<nav><a href=#" + other + ">Help</a></nav><footer><a href=#" + it + ">Help</a></footer>", "<footer><a href=#" + it + ">Help</a></footer><nav><a href=#" + other + ">Help</a></nav>", false},
		"frames":                {frame("One", other) + frame("Two", it), frame("Two", it) + frame("One", other), false},
		"quotes and arrows":     {"<p" + it + `>Say "a" >> b / c</p>`, "<h2>New</h2><p" + it + `>Say "a" >> b / c</p>`, false},
		"a longer number":       {"<table>" + row("Due|Invoice 7", it), "<table>" + row("Due|Invoice 70", other), true},
		"a div for a button":    {"<div" + it + "><span>Save</span></div>", "<div></div><div" + it + "><span>Save</span></div>", false},
		"a tile":                {tile("Tea", "$5", it) + tile("Jam", "$5", other), tile("Jam", "$5", other) + tile("Tea", "$6", it), false},
		"a row that is clicked": {"<table><tr" + it + "><td>Ada<td>$5<tr" + other + "><td>Bob<td>$5", "<table><tr" + other + "><td>Bob<td>$5<tr" + it + "><td>Ada<td>$6", false},
		"one card has it":       {card("Tea", it) + "<div><div><b>Jam</b></div>Sold out</div>", "<div><div><b>Tea</b></div>Sold out</div>" + card("Jam", other), true},
		"the only card":         {"<div class=product-card><b>Tea</b><button" + it + ">Buy</button></div>", "<div class=product-card><b>Jam</b><button" + other + ">Buy</button></div>", true},
		"told by a price":       {card("Voucher $25", it) + card("Voucher $50", other), card("Voucher $50", other) + card("Voucher $25", it), false},
		"told by a picture":     {card("<img alt=Tea>", it) + card("<img alt=Jam>", other), card("<img alt=Jam>", other) + card("<img alt=Tea>", it), false},
		"told by a late cell":   {"<table>" + row("Due|EU|Post|Retail|Ada", it) + row("Due|EU|Post|Retail|Bob", other), "<table>" + row("Due|EU|Post|Retail|Bob", other) + row("Due|EU|Post|Retail|Ada", it), false},
		"told by a long text":   {"<table>" + row(long+"Ada", it) + row(long+"Bob", other), "<table>" + row(long+"Bob", other) + row(long+"Ada", it), false},
		"the only entry":        {"<ul><li>Ada <a href=#" + it + ">Edit</a></ul>", "<ul><li>Bob <a href=#" + other + ">Edit</a></ul>", true},
		"a shadow root":         {shadow("Tea", it) + shadow("Jam", other), shadow("Jam", other) + shadow("Tea", it), false},
		"told by a field":       {"<table>" + row("<input value=Ada>", it) + row("<input value=Bob>", other), "<table>" + row("<input value=Bob>", other) + row("<input value=Ada>", it), false},
		"told by a label":       {"<table>" + row("<label>Ada</label>", it) + row("<label>Bob</label>", other), "<table>" + row("<label>Bob</label>", other) + row("<label>Ada</label>", it), false},
		"a long paragraph":      {"<p" + it + ">Ada. " + long + "<p" + other + ">Bob. " + long, "<p" + other + ">Bob. " + long + "<p" + it + ">Ada. " + long, false},
		"an icon":               {"<button data-testid=x" + it + "></button><button" + other + "></button>", "<button" + other + "></button><button data-testid=x" + it + "></button>", false},
	} {
		t.Run(name, func(t *testing.T) {
			v := visit(t, h)
			recording, err := v.session.Run(t.Context(), host.Task{StartURL: v.site.Page("/before", each.before), Flow: parseFlow(t, "version: 1\nsteps: [click: '#it']"), Record: true})
			if err != nil || recording.Flow.Error != nil {
				t.Fatal(err, recording.Flow)
			}
			_, err = v.session.Run(t.Context(), host.Task{StartURL: v.site.Page("/after", strings.ReplaceAll(each.after, "id=it", "")), Flow: parseFlow(t, recording.Flow.Text)})
			if want := map[bool]string{false: "[right right]", true: "[right]"}[each.gone]; fmt.Sprint(v.site.Hits()) != want || (err != nil) != each.gone {
				t.Errorf("got %v and %v from\n%s", v.site.Hits(), err, recording.Flow.Text)
			}
		})
	}
}

func TestARecordedAnswerIsReadAfresh(t *testing.T) {
	for _, page := range []string{
		`<h1>Kettle</h1><p>Price: $%s</p><p>Ships in 3 days`,
		`<table><tr><th>Delivery<td>$4.00<tr><th>Total<td>$%s</table>`,
		`<dl><div><dt>Total</dt><dd>$%s</dd></div><div><dt>Tax</dt><dd>$4.00</dd></div></dl>`,
		`<ul><li><h2>Mug</h2><b>$4.00</b><li><h2>Kettle</h2><b>$%s</b></ul>`,
		`<span>$%s</span>`,
		`<p>Was: $148.50</p><p>Now: $%s</p>`,
		`<ul><li><h2>Mug</h2><b>$48.50</b><li><h2>Kettle</h2><b>$%s</b></ul>`,
		`<div class=card><h2>Mug</h2><p>$4.00</p></div><div class=card><h2>Kettle</h2><p>$%s</p></div>`,
	} {
		r := newTrial(t, inTurn(calls(`done {"success": true, "message": "The kettle costs $48.50."}`))).run(t.Context(), fmt.Sprintf(page, "48.50"), host.Task{Record: true}, host.StopDone)
		replayed, err := r.session.Run(t.Context(), host.Task{StartURL: r.site.Page("/later", fmt.Sprintf(page, "52.00")), Flow: parseFlow(t, r.result.Flow.Text)})
		if got := replayed.AgentResult.Message; err != nil || !strings.Contains(got, "$52.00") || strings.Contains(got, "$4.00") {
			t.Errorf("got %q and %v from\n%s", got, err, r.result.Flow.Text)
		}
	}
}

func TestARecordedCheckTellsSuccessFromFailure(t *testing.T) {
	for _, each := range [][3]string{
		{"Order #12 placed. Thanks, Ada!", "Order #13 placed. Thanks, Bob!", "Order #12 failed"},
		{"3 items saved", "4 items saved", "3 items lost"},
		{"Saved", "Saved", "It went wrong"},
		{"Booked for 3 May", "Booked for 1 June", "Full"},
	} {
		page := func(says string) string {
			return `<a href=#>Saved items</a><button onclick="o.textContent = '` + says + `'">Go</button><p id=o role=status></p>`
		}
		r := newTrial(t, inTurn(calls(clickGo), calls(succeed))).run(t.Context(), page(each[0]), host.Task{Record: true}, host.StopDone)
		for index, says := range each[1:] {
			_, err := r.session.Run(t.Context(), host.Task{StartURL: r.site.Page(fmt.Sprint("/later", index), page(says)), Flow: parseFlow(t, r.result.Flow.Text)})
			if (index == 0 && err != nil) || (index == 1 && !actionabi.IsType(err, actionabi.AssertionFailed)) {
				t.Errorf("%q gave %v from\n%s", says, err, r.result.Flow.Text)
			}
		}
	}
}

func TestARecordedTargetFollowsItsVariables(t *testing.T) {
	v := visit(t, newHost(t))
	page := v.site.Page("/shop", `<a href=# id=tea onclick="hit('tea')"><h3>Tea</h3> $5</a><a href=# onclick="hit('jam')"><h3>Jam</h3> $6</a>
		<button id=ada onclick="hit('ada')">Call Ada Byron</button><button onclick="hit('bob')">Call Bob Kahn</button>`)
	recording, _ := v.session.Run(t.Context(), host.Task{StartURL: page, Record: true, Flow: parseFlow(t, "version: 1\nsteps: [click: '#tea', click: '#ada']"),
		Variables: map[string]string{"product": "Tea", "first": "Ada", "last": "Byron", "other": "first"}})
	v.ok(v.session.Run(t.Context(), host.Task{Flow: parseFlow(t, recording.Flow.Text), Variables: map[string]string{"product": "Jam", "first": "Bob", "last": "Kahn"}}))
	v.got("tea", "ada", "jam", "bob")
}

// BenchmarkReplay fails unless every replay makes its own order with no model.
func BenchmarkReplay(b *testing.B) {
	recorded, _ := recordPurchase(b)
	h, err := host.New(onLoopback())
	if err != nil {
		b.Fatal(err)
	}
	defer h.Close()
	for b.Loop() {
		store := openShop(b)
		if result := runIn(b, h, host.Task{Flow: recorded, StartURL: store.url, Variables: account}); !result.AgentResult.Success || len(store.Orders()) != 1 {
			b.Fatalf("got %+v", result)
		}
	}
}
