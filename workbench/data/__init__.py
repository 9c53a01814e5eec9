"""Plant data: tags, the time axis, cleaning, derived tags and combustion formulas."""
