"""What a registry offers."""
