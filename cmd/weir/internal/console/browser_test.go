//go:build servers

package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/chromedp/chromedp/remote"

	"github.com/weirlab/weir/fakes/servers"
)

// A tab shows a site in Chromium. A script error or a breach of the content
// policy fails the test.
type tab struct {
	site
	ctx context.Context
}

func browse(t *testing.T, dir string) tab {
	address := servers.Address(t, "chromium")
	s := open(t, dir)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, disconnect := remote.NewAllocator(ctx, address)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security") {
				t.Errorf("the page reported %s", m)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		disconnect()
		cancel()
		<-done
	})
	b := tab{s, ctx}
	b.do(chromedp.EmulateViewport(1280, 2000))
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) evaluate(script string) string {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatal(err)
	}
	return result
}

func (b tab) visit(page string) {
	b.Helper()
	b.do(chromedp.Navigate(b.url + "/#/" + page))
	b.sees("aside", "Weir")
}

// turnTo changes the page without loading the console again.
func (b tab) turnTo(page string) {
	b.evaluate(fmt.Sprintf(`new Promise((done) => { addEventListener('hashchange', () => done('')); location.hash = %q; })`, "#/"+page))
}

func (b tab) sees(selector, want string) {
	b.Helper()
	eventually(b.TB, selector, want, func() string { return b.evaluate(first(selector) + "?.innerText ?? ''") })
}

// actScript finds an element and acts on it in one turn of the page's event loop,
// so no redraw comes between. After a link it waits until the old page is gone.
const actScript = `(async () => {
	const element = %s;
	if (!element?.checkVisibility() || element.disabled) return 'no usable element';
	const hash = location.hash;
	element.focus();
	element.%s;
	if (location.hash !== hash) await new Promise((done) => addEventListener('hashchange', done));
	return 'acted';
})()`

func (b tab) act(find, call string) {
	b.Helper()
	eventually(b.TB, find, "acted", func() string { return b.evaluate(fmt.Sprintf(actScript, find, call)) })
}

func first(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (b tab) click(selector string) {
	b.Helper()
	b.act(first(selector), "click()")
}

func (b tab) press(label string) {
	b.Helper()
	b.act(fmt.Sprintf("[...document.querySelectorAll('a, button, label')].find((each) => each.textContent === %q)", label), "click()")
}

// enter types over what a control holds.
func (b tab) enter(selector, keys string) {
	b.Helper()
	b.act(first(selector), "select?.()")
	b.do(chromedp.KeyEvent(keys))
}

// at selects a part of one field of the form.
func at(path, part string) string { return fmt.Sprintf(`[data-path=%q] %s`, path, part) }

func (b tab) hasNoForeignElement() {
	b.Helper()
	if found := b.evaluate(`document.querySelector('main :is(img, script, u), main small b')?.outerHTML ?? ''`); found != "" {
		b.Errorf("text became the element %s", found)
	}
}

func TestChangeAThresholdPushAnEventAndSeeWhy(t *testing.T) {
	const key, note = `"><img src=x> a/b&c#d`, `<u>now</u><script>throw 1</script>`
	b := browse(t, "testdata/shop")
	push := func(amount, at string) {
		b.press("Push an event")
		b.enter("[name=user]", key)
		b.enter("[name=note]", note)
		b.enter("[name=at]", at)
		b.enter("[name=amount]", amount+kb.Enter)
		b.sees("main", "Pushed at")
	}
	b.visit("triggers")
	b.sees("main", "Thanks for <b>big</b> orders <img src=x>")
	b.hasNoForeignElement()
	push("60.50", "now")
	b.sees("main", "amount > 100 is false: 60.50 > 100")

	b.press("Triggers")
	b.press("big-order")
	b.press("Edit")
	b.enter(at("steps.0.filter", "[aria-label=Value]"), "fifty")
	b.sees(at("steps.0.filter", ".problems"), `no field "fifty"`)
	b.enter(at("steps.0.filter", "[aria-label=Value]"), "50")
	b.sees(".editor pre", "- filter: amount > 50")
	b.sees(".editor pre", "# The threshold is marketing's.")
	b.press("Submit")
	b.sees("main", "Version 2 was accepted")
	b.sees("mark", "amount > 50")
	b.hasNoForeignElement()

	push("60.50", "now")
	b.press("Notifications")
	b.sees("tbody", "Thanks for 60.50: "+note)
	b.hasNoForeignElement()
	b.click("tbody a")
	b.sees(".story", "amount > 50 is true: 60.50 > 50")
	b.sees(".story", "notified")
	b.press("Watch this key")
	b.sees("main", "This key is watched")
	b.hasNoForeignElement()
	b.expect("GET why?key="+url.QueryEscape(key), "", 200, `"watched":true`)

	push("1", "-1h")
	b.press("Late and failed")
	b.click("tbody summary")
	b.sees("tbody", key)
	b.sees("tbody pre", "throw 1")
	b.hasNoForeignElement()
}

func TestAnOpenRowStaysWithItsEventAsNewOnesCome(t *testing.T) {
	b := browse(t, "testdata/shop")
	b.expect("POST triggers", `{"yaml": "{id: ratio, source: orders, steps: [filter: 1 / amount > 1], notify: {channel: push}}"}`, 200, "")
	b.expect("POST events/orders", `{"user": "first", "amount": 0}`, 200, "")
	b.visit("rejects")
	b.click("tbody summary")
	b.evaluate(`getSelection().selectAllChildren(document.querySelector('tbody a')), ''`)
	b.expect("POST events/orders", `{"user": "second", "amount": 0}`, 200, "")
	b.sees("tbody tr", "second")
	b.sees("tr:has([open] :focus)", "first")
	if selected := b.evaluate("String(getSelection())"); selected != "first" {
		t.Errorf("the selection became %q", selected)
	}
}

func TestBuildATriggerWithoutYAML(t *testing.T) {
	b := browse(t, "testdata/shop")
	b.visit("edit")
	b.press("Submit")
	b.sees(at("notify.channel", ".problems"), "This is needed")
	b.enter(at("id", "input"), "big-order")
	b.press("orders")
	b.press("Filter")
	b.enter(at("steps.0.filter", "[aria-label=Field]"), "no"+kb.Enter)
	b.enter(at("steps.0.filter", "[aria-label=Value]"), `say "hi"`)
	b.press("Delay")
	b.press("Window")
	b.enter(at("steps.2.window.sliding", "input"), "1h")
	b.enter(at("steps.2.window.set", "input"), "total")
	b.enter(at("steps.2.window.set", "textarea"), "su"+kb.Enter+"am"+kb.Enter)
	b.click(`.step:nth-of-type(4) [aria-label="Move up"]`)
	b.click(`.step:nth-of-type(4) [aria-label="Remove this step"]`)
	b.enter(at("notify.channel", "select"), "p")
	b.enter(at("notify.text", "textarea"), "Spent {{to"+kb.Enter)
	b.press("Submit")
	b.sees(".editor", `Version 1 of "big-order" is in force`)
	b.enter(at("id", "input"), "spender")
	b.press("Submit")
	b.sees("main", "Version 1 was accepted")
	want := `id: spender
source: orders
steps:
  - filter: note == "say \"hi\""
  - window: {sliding: 1h, set: {total: sum(amount)}}
notify:
  channel: push
  text: Spent {{ total }}
`
	if got := get[triggerDetail](b.site, "triggers/spender").Versions[0].YAML; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheFormKeepsAllOfATrigger(t *testing.T) {
	b, text := browse(t, "testdata/shop"), string(must(os.ReadFile("testdata/everything.yaml")))
	b.expect("POST triggers", string(must(json.Marshal(draft{YAML: &text}))), 200, "")
	b.visit("edit/everything")
	b.sees(".step:nth-of-type(5)", "A comment on a step.")
	b.press("Submit")
	b.sees("main", "version 1 stays in force")

	// Every control writes back what it shows.
	b.press("Edit")
	b.sees(".editor", "It fits")
	b.evaluate(`document.querySelectorAll('.field :is(input, textarea)').forEach((each) => each.dispatchEvent(new Event('input'))), ''`)
	b.press("Submit")
	b.sees("main", "Version 2 was accepted")
	versions := get[triggerDetail](b.site, "triggers/everything").Versions
	// A list of one key comes back as that key, which means the same.
	if want := meaning(strings.Replace(text, "by: [user]", "by: user", 1)); versions[1].YAML != text || versions[0].YAML == text || meaning(versions[0].YAML) != want {
		t.Errorf("unchanged it became\n%s\nand written back\n%s", versions[1].YAML, versions[0].YAML)
	}

	b.turnTo("edit")
	b.press("Edit as YAML")
	b.enter("textarea.yaml", "{id: a, steps: [limit: {cuont: 1}], colour: red}")
	b.press("Edit in the form")
	b.sees(".editor", "The form has no place for “cuont” in step 1, “colour” in the trigger")
}

func TestTheEditorDropsStateOnlyWhenItIsAskedTo(t *testing.T) {
	b := browse(t, "testdata/shop")
	b.expect("POST triggers", `{"yaml": "{id: t, source: orders, steps: [delay: 1h], notify: {channel: push}}"}`, 200, "")
	b.visit("edit/t")
	b.press("Edit as YAML")
	b.enter("textarea.yaml", "{id: t, source: orders, notify: {channel: push}}")
	b.press("Submit")
	b.sees(".editor", "would lose the state")
	b.evaluate(`document.querySelector('option[value=drop]').selected = true, ''`)
	b.press("Submit")
	b.sees("main", "Version 2 was accepted")
}

func TestEveryPageOfTheExampleOpens(t *testing.T) {
	b := browse(t, "../../../../features/telco")
	b.visit("triggers")
	for _, trigger := range get[[]triggerSummary](b.site, "triggers") {
		b.turnTo("edit/" + trigger.ID)
		b.sees(".step", "1")
	}
	for page, want := range map[string]string{
		"": "Incoming events", "dashboards/event-time": "How late", "trigger/allowance": "Funnel", "alerts": "EngineDown",
		"notifications": "No notification yet", "rejects": "No event is late", "why": "No key is watched",
		"trigger/nope": `No trigger "nope"`, "nope": "There is no such page",
	} {
		b.turnTo(page)
		b.sees("main", want)
	}

	b.turnTo("push/registrations")
	b.sees("main", "device.kind")
	b.turnTo("faults")
	b.enter("[name=calls]", "7"+kb.Enter)
	b.await("GET rates", `{"source":"calls","per_second":7}`)
	b.press("Inject")
	b.sees("tbody", "CheckpointsFailing")
	b.press("End")
	b.sees("main", "No fault is active")
}

func TestWhoElseMayUseTheConsole(t *testing.T) {
	b := browse(t, "testdata/shop")
	foreign := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>another site") }))
	defer foreign.Close()
	submit := fmt.Sprintf(`fetch(%q, {method: 'POST', mode: 'no-cors', body: '{"yaml": "{id: t, source: orders, notify: {channel: push}}"}'}).then(() => '', () => '')`, b.url+"/api/triggers")
	b.do(chromedp.Navigate(foreign.URL))
	b.evaluate(submit)
	b.expect("GET triggers/t", "", 404, "")
	b.visit("triggers")
	b.evaluate(submit)
	b.expect("GET triggers/t", "", 200, "")

	const token = "0123456789abcdef"
	b.url = strings.Replace(serve(t, must(ForWorker(b.env.Project, "w1", b.env.Daemon())), token), "//", "//me:"+token+"@", 1)
	b.visit("triggers")
	b.sees("main", "big-order")
}
