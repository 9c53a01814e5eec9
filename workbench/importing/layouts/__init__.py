"""Stage 2: infers the header and the role of each column from a sample of rows."""
