"""The parts of an ordination's checks. Each gives its conclusions, and the evidence for them."""
