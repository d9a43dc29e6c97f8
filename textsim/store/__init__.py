"""An index's SQLite file: schema, transactions and segments. All SQL is here."""
