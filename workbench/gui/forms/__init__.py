"""Forms generated from `Settings` classes."""
