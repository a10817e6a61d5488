"""The row store: Parquet files that a run writes, and read-only SQL on them."""
