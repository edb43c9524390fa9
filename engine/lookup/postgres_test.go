//go:build servers

package lookup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirlab/weir/fakes/servers"
)

func TestPostgres(t *testing.T) {
	const customers = `select * from (values (7::bigint, 'o''hara', 12.50, 'gold'), (8, 'twin', 1, null), (9, 'twin', 2, null)) as c(id, name, credit_limit, segment) `
	const found = `{"creditLimit":12.50,"segment":"gold"}`
	dsn := servers.Address(t, "postgres")
	for _, c := range []struct{ query, key, want string }{
		{customers + "where id = $1;", "7", found},
		{customers + "where name = $1 -- by name", "o'hara", found},
		{customers + "where name = $1", "x' or id = 7 --", "miss"},
		{customers + "where name = $1", "twin", "several rows"},
		{customers + "where id = $1", "seven", "invalid input syntax"},
		{"select * from absent where id = $1", "7", `"absent" does not exist`},
		{"select repeat($1, 5000000) as segment", "x", "larger than the limit"},
	} {
		if got := asker(t, fmt.Sprintf("sql: {dsn: %q, query: %q}", dsn, c.query))(c.key); !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: got %.200s, want %s", c.query, c.key, got, c.want)
		}
	}
	locked := asker(t, fmt.Sprintf(`timeout: 100ms, sql: {dsn: %q, query: "select pg_sleep($1)"}`, dsn))
	if got := locked("5"); got != "no answer in time" {
		t.Errorf("got %s", got)
	}
}
