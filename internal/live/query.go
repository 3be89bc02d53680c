package live

// This file is the user's own query, which makes each read of a run cost the database what theirs does.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
)

var selects = regexp.MustCompile(`(?i)^[\s(]*(select|with)\b`)

// UseQuery has every read run a statement as well. It must follow UseDB.
func (s *Stores) UseQuery(statement string) error {
	switch {
	case s.db == nil:
		return errors.New("it needs a database to run on: give --db too")
	case !selects.MatchString(statement):
		return errors.New("expected one statement that begins with SELECT or WITH")
	}
	s.query = statement
	return nil
}

// checkQuery runs the user's query once, in a transaction that may change nothing.
func (t *table) checkQuery(ctx context.Context) error {
	if t.query == "" {
		return nil
	}
	tx, err := t.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// Only one statement can be prepared, so no second one can end the transaction.
	prepared, err := tx.PrepareContext(ctx, t.query)
	if err == nil {
		defer prepared.Close()
		err = drain(prepared.QueryContext(ctx))
	}
	if err != nil {
		return fmt.Errorf("--query must be one statement that only reads, and has no parameters: %w", err)
	}
	return nil
}

func drain(selected *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	defer selected.Close()
	for selected.Next() { //nolint:revive // the rows cost their transfer, and are of no other use
	}
	return selected.Err()
}
