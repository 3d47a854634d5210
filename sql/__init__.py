"""DuckDB SQL, one named output a file."""
