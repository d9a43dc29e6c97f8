"""What `Index` does: analysis, storage and ranking, put together."""
