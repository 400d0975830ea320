"""A throwaway Forge on loopback for the live benchmarks, with one more route: an empty view."""
