"""DuckDB, Parquet, spreadsheets and users' files."""
