"""The main window and its menus, start page, step list and status bar."""
