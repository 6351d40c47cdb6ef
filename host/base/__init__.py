"""What every other package may use: errors, input types, escaping, files and projects."""
