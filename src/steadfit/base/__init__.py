"""What every method shares: errors, input checks, results, compilation and parallel blocks."""
