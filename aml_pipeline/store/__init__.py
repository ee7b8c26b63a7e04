"""Parquet partitions, DuckDB connections, SQL loading and the catalog."""
