"""What is handed to the plant: the set-points to run, and the readings of the tune-up."""
