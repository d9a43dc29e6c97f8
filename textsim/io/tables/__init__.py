"""Tables of any format: their header, their columns, and their rows as documents."""
