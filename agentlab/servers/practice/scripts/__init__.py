"""The scripts, one file a topic. A file that is added here is found without being listed."""
