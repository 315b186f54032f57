"""What can answer a chat request on this computer."""
