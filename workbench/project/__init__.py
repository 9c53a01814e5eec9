"""A study as a recipe: its steps, their results, undo, and the files that hold them."""
