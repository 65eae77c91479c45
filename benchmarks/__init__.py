"""Speed, quality and memory beside the peers. Run `make bench`."""
