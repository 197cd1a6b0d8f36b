"""The parts of `evolve`: selection, crossover, the workers that score songs, and the records."""
