"""Steps that filter or reshape a study, recording all that they drop."""
