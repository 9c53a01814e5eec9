"""Values a gain: from an output's change to fuel, annual savings and investment returns."""
