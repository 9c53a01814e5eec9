"""The import actions and their preview dialog."""
