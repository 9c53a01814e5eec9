"""General-purpose widgets, layouts, dialogs and themes."""
