"""Set-point curves against load, for the control system's function generators."""
