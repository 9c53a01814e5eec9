"""Stage 1: opens a text file, workbook or Parquet file as grids of uninterpreted cells."""
