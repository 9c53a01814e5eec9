"""Cross-validated selection of one output's model. The entry point is `model_selection`."""
