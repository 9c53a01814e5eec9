"""Tables, charts and messages as values, for the window and `export`. Views make no decisions."""
