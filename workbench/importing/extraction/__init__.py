"""Stage 3: applies a read plan to every row of a grid, giving the tags of one source."""
