"""The SQLite store. Each function is one transaction, and only plain records come out."""
