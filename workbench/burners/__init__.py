"""Burner pattern guidance for boilers that fire several fuels."""
