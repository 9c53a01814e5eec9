"""State and background work that the widgets share: the session, jobs and autosave."""
