"""A place for scripts that belong to no module. A file that is added here is found by itself."""
