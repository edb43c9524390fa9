package diag

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestProblemsAreSortedAndToldOnce(t *testing.T) {
	var ps Problems
	if ps.Include(Place{}, nil); ps.Err() != nil {
		t.Fatalf("no problem gave %v", ps.Err())
	}
	ps.Add(Place{"b", 10, 1}, "third")
	ps.Include(Place{"b", 2, 7}, errors.New("second"))
	ps.Include(Place{"unused", 1, 1}, fmt.Errorf("wrapped: %w", Problems{{Place{"a", 3, 0}, "first"}}))
	ps.Add(Place{"b", 10, 1}, "third")
	if got, want := ps.Err().Error(), "a:3: first\nb:2:7: second\nb:10:1: third"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"amount", "at", "key", "customerId"}
	const choices = "; use one of amount, at, key, customerId"
	for word, want := range map[string]string{
		"amout": `; did you mean "amount"?`, "AMOUNT": `; did you mean "amount"?`, "amuont": `; did you mean "amount"?`,
		"customer_id": `; did you mean "customerId"?`, "kez": `; did you mean "key"?`, "by": choices, "": choices, "price": choices,
	} {
		if got := Suggest(word, known); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestReadText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for saved, want := range map[string]string{
		"ż\nb": "ż\nb", "\ufeffż\r\nb": "ż\nb", "ż\rb": "ż\nb",
		"\xff\xfe\x7c\x01\r\x00\n\x00b\x00": "ż\nb",
		"a\ncaf\xe9":                        path + ":2: " + NotUTF8,
		"a\x00b\x00":                        path + ":1: " + NotUTF8,
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := ReadText(path)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", saved, got, want)
		}
	}
}
