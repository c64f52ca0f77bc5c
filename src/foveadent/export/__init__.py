"""Results out: markups, tables, pictures and reports."""
