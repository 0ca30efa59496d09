"""Numbers of samples at which the defaults change."""

# Above this many samples, an ordination holds its leading axes only, and costly extras run on request.
MANY_SAMPLES = 2000
LEADING_AXES = 10
# Above this many, a distance matrix is written as text only on request.
MOST_SAMPLES_WRITTEN = 1000
# Above this many, distances are refused: the matrix alone would pass 18 GiB.
MOST_SAMPLES_COMPARED = 50_000
