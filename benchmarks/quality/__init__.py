"""How good the edits are, measured through the jobs on footage with known answers."""
