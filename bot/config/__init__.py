"""The config file, its schema and its errors."""
