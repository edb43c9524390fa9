package lookup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

type postgres struct {
	pool   *pgxpool.Pool
	query  string
	record *value.Type
}

func openPostgres(declared *project.Service) (backend, error) {
	if !strings.Contains(declared.Query, "$1") {
		return nil, errors.New("the query does not use the key; write $1 for it, without quotes")
	}
	dsn, err := project.Expand(declared.DSN)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(strings.TrimSpace(dsn))
	if err != nil {
		// The library's message quotes the DSN.
		return nil, errors.New("the dsn is not like postgres://user:password@host/database, or names a file that cannot be read")
	}
	config.MaxConns = int32(declared.Concurrency)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	// The server writes the JSON, so numerics stay exact. The line break ends a comment.
	query := fmt.Sprintf("SELECT left(row_to_json(weir_answer)::text, %d) FROM (%s\n) AS weir_answer LIMIT 2", httpcall.MaxAnswerBytes+1, strings.TrimRight(declared.Query, "; \t\n"))
	return &postgres{pool, query, declared.Schema.Type}, err
}

func (p *postgres) close() { p.pool.Close() }

func (p *postgres) ask(ctx context.Context, key string) ([]byte, error) {
	// An error comes again from the rows.
	rows, _ := p.pool.Query(ctx, p.query, key)
	answers, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	switch {
	case err != nil:
		return nil, postgresCause(err)
	case len(answers) == 0:
		return nil, nil
	case len(answers) > 1:
		return nil, permanent{errors.New("the query gave several rows; pick one with ORDER BY and LIMIT 1")}
	case len(answers[0]) > httpcall.MaxAnswerBytes:
		return nil, permanent{httpcall.TooLarge(httpcall.MaxAnswerBytes)}
	default:
		return p.withFieldNames(answers[0])
	}
}

// withFieldNames names the columns as the fields are named, since PostgreSQL
// folds case. Of two columns for one field, the one named exactly so stands.
func (p *postgres) withFieldNames(row []byte) ([]byte, error) {
	var columns map[string]json.RawMessage
	if err := json.Unmarshal(row, &columns); err != nil {
		return nil, permanent{err}
	}
	fields := map[string]json.RawMessage{}
	for _, column := range slices.Sorted(maps.Keys(columns)) {
		if slot := schema.MatchColumn(p.record, column); slot >= 0 {
			if name := p.record.Fields[slot].Name; fields[name] == nil || name == column {
				fields[name] = columns[column]
			}
		}
	}
	return json.Marshal(fields)
}

// These start SQLSTATE codes.
var (
	// keyClasses depend on the data: several rows, a value that does not fit, a procedure's own error.
	keyClasses = []string{"21", "22", "P0"}
	// passingClasses are connections, rollbacks, resources and an operator's doing.
	passingClasses = []string{"08", "40", "53", "57"}
)

func hasClass(err *pgconn.PgError, classes []string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(err.Code, class) })
}

func postgresCause(err error) error {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if connect, ok := errors.AsType[*pgconn.ConnectError](err); ok {
			err = connect.Unwrap()
		}
		return httpcall.Cause(err)
	}
	if hasClass(server, keyClasses) {
		return permanent{server}
	}
	return server
}
