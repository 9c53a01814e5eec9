"""Stage 4: concatenates and joins the tags of all sources into one table."""
