package main

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const repository = "../.."

// A page is a file of the manual, with its code set apart from its prose.
type page struct {
	path, prose string
	blocks      []codeBlock
}

type codeBlock struct{ place, language, text string }

var fenced = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")

func readPage(t *testing.T, path string) page {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	p := page{path: path, prose: fenced.ReplaceAllString(text, "")}
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		place := filepath.Base(path) + ":" + strconv.Itoa(1+strings.Count(text[:at[0]], "\n"))
		code := strings.ReplaceAll("\n"+text[at[6]:at[7]], "\n"+text[at[2]:at[3]], "\n")[1:]
		p.blocks = append(p.blocks, codeBlock{place, text[at[4]:at[5]], code})
	}
	return p
}

func manual(t *testing.T) (pages []page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "cmd/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repository, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page is %s: %v", pattern, err)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, path))
		}
	}
	return pages
}

var (
	invocation = regexp.MustCompile(`(?:^\s*(?:\$ )?|&& |\| )(?:\w+=\S* )*(?:(?:bin/|\./)?weir|go run \./cmd/weir) ([^#|>&]*)`)
	shellWord  = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// weirCalls returns the arguments of each call of weir in a line of shell.
func weirCalls(line string) (calls [][]string) {
	for _, match := range invocation.FindAllStringSubmatch(line, -1) {
		var args []string
		for _, word := range shellWord.FindAllString(match[1], -1) {
			args = append(args, strings.Trim(word, `"'[]`))
		}
		calls = append(calls, args)
	}
	return calls
}

// checkCommandLine parses a line with the real commands and flags, and runs nothing.
func checkCommandLine(t *testing.T, place, line string) (calls int) {
	for _, args := range weirCalls(line) {
		root := rootCommand()
		eachCommand(root, func(cmd *cobra.Command) {
			if cmd.RunE = nil; !cmd.HasSubCommands() {
				cmd.RunE = func(*cobra.Command, []string) error { return nil }
			}
		})
		var out strings.Builder
		root.SetArgs(args)
		root.SetOut(&out)
		if cmd, err := root.ExecuteC(); err != nil || cmd.HasSubCommands() && !slices.Contains(args, "--help") {
			t.Errorf("%s: weir %s is no whole command: %v", place, strings.Join(args, " "), err)
		}
		calls++
	}
	return calls
}

var makeTarget = regexp.MustCompile(`(?m)^(?:\$ )?make ([a-z-]+)`)

func TestTheManualsCommandsExist(t *testing.T) {
	calls, makefile := 0, readPage(t, filepath.Join(repository, "Makefile")).prose
	for _, p := range manual(t) {
		for _, block := range p.blocks {
			for line := range strings.Lines(strings.ReplaceAll(block.text, "\\\n", " ")) {
				if block.language != "text" {
					calls += checkCommandLine(t, block.place, line)
				}
			}
			for _, target := range makeTarget.FindAllStringSubmatch(block.text, -1) {
				mustHave(t, makefile, "\n"+target[1]+":")
			}
		}
	}
	if calls < 20 {
		t.Errorf("only %d commands were found", calls)
	}
}

// The quick start is the README's first blocks, until both test and up have run.
func TestTheQuickStartRuns(t *testing.T) {
	readme := readPage(t, filepath.Join(repository, "README.md"))
	t.Chdir(t.TempDir())
	var ran []string
	for _, block := range readme.blocks {
		if slices.Contains(ran, "test") && slices.Contains(ran, "up") {
			return
		}
		for line := range strings.Lines(strings.ReplaceAll(block.text, " && ", "\n")) {
			if dir, isCD := strings.CutPrefix(line, "cd "); isCD && len(ran) > 0 {
				t.Chdir(strings.Fields(dir)[0])
			}
			for _, args := range weirCalls(line) {
				if ran = append(ran, args[0]); args[0] == "up" {
					_, answer := startUp(t, args[1:]...).call(t, "GET", "/readyz", "")
					mustHave(t, answer, "ready")
				} else if out, err := execute(t, args...); err != nil {
					t.Fatalf("%s: %s: %v\n%s", block.place, line, err, out)
				}
			}
		}
	}
	t.Errorf("the README starts with %v, and not with both test and up", ran)
}

var (
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p page) anchors() (anchors []string) {
	for _, title := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(p.prose, ""), -1) {
			address, err := url.Parse(match[1])
			if err == nil && address.IsAbs() {
				continue
			}
			target := p.path
			if err == nil && address.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), address.Path)
				_, err = os.Stat(target)
			}
			if err != nil || address.Fragment != "" && !slices.Contains(readPage(t, target).anchors(), address.Fragment) {
				t.Errorf("%s links to %s, which is not there", p.path, match[1])
			}
		}
	}
}
