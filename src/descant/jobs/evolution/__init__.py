"""The parts of `evolve`: breeding, selection, the work on one song, and the records."""
