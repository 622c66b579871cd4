"""The peers. Each script runs in the peers' own environment, checks its work, and prints a rate for each round."""
